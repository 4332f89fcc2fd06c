#pragma once

#include <string_view>

#include "fs/file_system.h"

namespace tusk::io {

class StringReader final : public fs::Reader {
 public:
  explicit StringReader(std::string_view text) : text_(text) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    const size_t count = text_.copy(buffer.data(), buffer.size(), position_);
    position_ += static_cast<int64_t>(count);
    return count;
  }
  absl::Status Seek(int64_t position) override {
    position_ = position;
    return absl::OkStatus();
  }
  int64_t position() const override { return position_; }
  int64_t length() const override { return std::ssize(text_); }

 private:
  std::string_view text_;
  int64_t position_ = 0;
};

}  // namespace tusk::io
