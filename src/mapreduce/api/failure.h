// A job's own code, and the formats and drivers beside it, fail by throwing.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

#include "common/errors.h"

namespace tusk {

// A failed status, thrown.
class Failure : public std::runtime_error {
 public:
  explicit Failure(absl::Status status)
      : std::runtime_error(std::string(MessageOf(status))), status_(std::move(status)) {}

  const absl::Status& status() const { return status_; }

 private:
  absl::Status status_;
};

inline void OrThrow(const absl::Status& status) {
  if (!status.ok()) [[unlikely]] {
    throw Failure(status);
  }
}

template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

template <typename... Args>
[[noreturn]] void ThrowInvalid(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(Error(ErrorKind::kInvalidArgument, format, std::forward<Args>(args)...));
}

// Turns whatever `run` throws back into a status.
absl::Status Catching(const std::function<void()>& run);

}  // namespace tusk
