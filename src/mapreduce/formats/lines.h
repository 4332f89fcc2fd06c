// Other ways to read lines of text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mapreduce/formats/text.h"

namespace tusk {

// The key is a line up to its first separator, or all of it, and the value is the rest.
class KeyValueInput : public TextInput {
 public:
  explicit KeyValueInput(const InputFile& file);

  bool Next() {
    if (!TextInput::Next()) return false;
    const std::string_view line = TextInput::value();
    const size_t at = line.find(separator_);
    key_ = line.substr(0, at);
    value_ = at == std::string_view::npos ? "" : line.substr(at + separator_.size());
    return true;
  }
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

 private:
  const std::string separator_;
  std::string_view key_;
  std::string_view value_;
};

// Text, with a map for each so many lines.
class NLineInput : public TextInput {
 public:
  static std::vector<int64_t> SplitPoints(const InputFile& file, int64_t split_bytes);
  using TextInput::TextInput;
};

}  // namespace tusk
