#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tusk::streaming {

// The reducer called `aggregate`, for one key such as "LongValueSum:apples". It fails by throwing.
class Aggregator {
 public:
  explicit Aggregator(std::string_view key);

  void Add(std::string_view value);
  // The key without its function.
  std::string_view id() const { return id_; }
  std::string Report() const;
  // Whether the report may stand for the values, as a combiner's output does.
  bool is_combinable() const { return function_ < Function::kUniqueCount; }

 private:
  enum class Function {
    kLongSum,
    kLongMax,
    kLongMin,
    kDoubleSum,
    kStringMax,
    kStringMin,
    kUniqueCount,
    kHistogram
  };

  int64_t LongOf(std::string_view value) const;
  std::string HistogramReport() const;

  const std::string_view key_;
  std::string_view id_;
  Function function_;
  bool is_empty_ = true;
  int64_t whole_ = 0;
  double real_ = 0;
  std::string text_;
  std::map<std::string, int64_t, std::less<>> counts_;
};

}  // namespace tusk::streaming
