// Input that has no delimiters.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "mapreduce/api/files.h"

namespace tusk {

// The key is a record's offset, and the value is its bytes.
class FixedLengthInput {
 public:
  static bool IsSplittable(const InputFile& file) { return io::CodecOfPath(file.uri) == nullptr; }
  explicit FixedLengthInput(const InputFile& file);

  bool Next() {
    offset_ += std::ssize(record_);
    if (unread_.empty() && !Refill()) return false;
    record_ = unread_.substr(0, size_);
    unread_.remove_prefix(size_);
    return true;
  }
  int64_t key() const { return offset_; }
  std::string_view value() const { return record_; }
  int64_t offset() const { return offset_; }

 private:
  bool Refill();

  const int64_t size_;
  std::unique_ptr<fs::Reader> decompressed_;
  fs::Reader* reader_;
  int64_t offset_ = 0;
  int64_t end_ = INT64_MAX;
  std::string buffer_;
  std::string_view unread_;  // Whole records.
  std::string_view record_;
};

// Each file is one record: the key is its URI, and the value is its bytes as they are stored.
class WholeFileInput {
 public:
  explicit WholeFileInput(const InputFile& file) : file_(file) {}

  bool Next();
  std::string_view key() const { return file_.uri; }
  std::string_view value() const { return contents_; }

 private:
  const InputFile& file_;
  std::string contents_;
  bool was_read_ = false;
};

// No file: the values are the numbers that Submission::Generate asks for.
class NumberInput {
 public:
  static constexpr bool kIsGenerated = true;
  explicit NumberInput(const InputFile& range)
      : number_(range.start - 1), end_(range.start + range.length) {}

  bool Next() { return ++number_ < end_; }
  int64_t value() const { return number_; }

 private:
  int64_t number_;
  const int64_t end_;
};

}  // namespace tusk
