#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "common/bytes.h"
#include "fs/file_system.h"
#include "io/datum.h"

namespace tusk::io {

// Writes records as lines: the key, the separator and the value. A Null is left out, with the
// separator. After an error it writes nothing more. Not thread-safe.
class TextWriter {
 public:
  TextWriter(fs::Writer& file, std::string separator)
      : file_(file), separator_(std::move(separator)) {}

  template <typename Key, typename Value>
  void Write(View<Key> key, View<Value> value) {
    constexpr bool kHasKey = !std::is_same_v<Key, Null>;
    constexpr bool kHasValue = !std::is_same_v<Value, Null>;
    Scratch scratch;
    if constexpr (kHasKey) Append(Datum<Key>::Text(key, scratch));
    if constexpr (kHasKey && kHasValue) Append(separator_);
    if constexpr (kHasValue) Append(Datum<Value>::Text(value, scratch));
    if constexpr (kHasKey || kHasValue) Append("\n");
    ++records_;
  }

  // Hands the buffered lines to the file, and returns the first error so far.
  absl::Status Flush() {
    Put({buffer_.get(), std::exchange(filled_, 0)});
    return status_;
  }

  bool ok() const { return status_.ok(); }
  int64_t records() const { return records_; }
  int64_t bytes_flushed() const { return bytes_; }

 private:
  static constexpr size_t kBufferBytes = 64 * kKiB;

  void Append(std::string_view text) {
    if (text.size() > kBufferBytes - filled_) [[unlikely]] {
      Flush().IgnoreError();  // It is kept for the last Flush.
      if (text.size() > kBufferBytes) return Put(text);
    }
    std::copy(text.begin(), text.end(), buffer_.get() + filled_);
    filled_ += text.size();
  }

  void Put(std::string_view text) {
    if (status_.ok() && !text.empty()) status_ = file_.Write(text);
    bytes_ += std::ssize(text);
  }

  fs::Writer& file_;
  const std::string separator_;
  const std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kBufferBytes);
  size_t filled_ = 0;
  int64_t records_ = 0;
  int64_t bytes_ = 0;
  absl::Status status_;
};

}  // namespace tusk::io
