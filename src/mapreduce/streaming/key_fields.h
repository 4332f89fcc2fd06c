#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tusk::streaming {

// Parts of a key, chosen as by sort's options: -k F[.C][nr][,F[.C][nr]], -n and -r.
class KeyFields {
 public:
  // Throws for options that it cannot read.
  KeyFields(std::string_view options, std::string separator);

  bool empty() const { return ranges_.empty(); }
  // As Hadoop's KeyFieldBasedPartitioner.
  uint32_t Hash(std::string_view key) const;
  // Appends bytes that order as Hadoop's KeyFieldBasedComparator orders keys.
  void AppendSortKey(std::string_view key, std::string& out) const;

 private:
  // Counted from 1. An end of 0 is that of the key, or of the field.
  struct Range {
    size_t first_field = 1;
    size_t first_byte = 1;
    size_t last_field = 0;
    size_t last_byte = 0;
    bool is_numeric = false;
    bool is_reversed = false;
  };

  // Where the field starts, if the key has that many.
  std::optional<size_t> StartOf(std::string_view key, size_t field) const;
  std::optional<std::string_view> Select(std::string_view key, const Range& range) const;

  const std::string separator_;
  std::vector<Range> ranges_;
};

}  // namespace tusk::streaming
