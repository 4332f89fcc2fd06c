// Errors are absl::Status values that carry a kind. The kind tells a program what to do, and
// crosses both RPC transports; the message tells a person the object, the cause and the remedy.
#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/format.h>

namespace tusk {

// errors.cc gives each kind its status code and the Java exception that stock clients act on.
enum class ErrorKind {
  kIo,  // Anything that has no better kind.
  kInvalidArgument,
  kInvalidPath,
  kUnsupported,
  kNotFound,
  kAlreadyExists,
  kNotDirectory,  // A parent in the path is a file.
  kIsDirectory,
  kDirectoryNotEmpty,
  kPathComponentTooLong,
  kAccessDenied,
  kInvalidToken,
  kNoSpace,
  kNameQuotaExceeded,
  kSpaceQuotaExceeded,
  kChecksum,
  kCorrupt,  // Stored or received bytes do not follow their format.
  kEndOfFile,
  kUnreachable,  // No connection could be made or kept. The call may have taken effect.
  kTimedOut,
  kAddressInUse,
  kCancelled,
  kRetriable,
  kStandby,  // Also a writer that a newer epoch has deposed.
  kSafeMode,
  kNotReplicatedYet,
  kAlreadyBeingCreated,
  kRecoveryInProgress,
  kLeaseExpired,
  kReplicaNotFound,
  kReplicaAlreadyExists,
  kBlockMissing,
  kNoSuchMethod,
  kNoSuchProtocol,
  kApplicationNotFound,
  kAttemptNotFound,
  kInvalidResourceRequest,
};

absl::Status MakeError(ErrorKind kind, std::string_view message);

template <typename... Args>
absl::Status Error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return MakeError(kind, fmt::format(format, std::forward<Args>(args)...));
}

absl::Status MakeErrnoError(int error_number, std::string_view context);

// "<context>: <errno's text>", of the kind that errno implies.
template <typename... Args>
absl::Status ErrnoError(fmt::format_string<Args...> format, Args&&... args) {
  const int error_number = errno;
  return MakeErrnoError(error_number, fmt::format(format, std::forward<Args>(args)...));
}

// The kind of a failed status.
ErrorKind KindOf(const absl::Status& status);
inline bool Is(const absl::Status& status, ErrorKind kind) {
  return !status.ok() && KindOf(status) == kind;
}

inline std::string_view MessageOf(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

// Puts "<context>: " before the message and keeps the kind. OK stays OK.
template <typename... Args>
absl::Status WithContext(const absl::Status& status, fmt::format_string<Args...> format,
                         Args&&... args) {
  if (status.ok()) return status;
  return Error(KindOf(status), "{}: {}", fmt::format(format, std::forward<Args>(args)...),
               MessageOf(status));
}

std::string_view JavaClassOf(const absl::Status& status);
// Drops any stack trace from `message`. An unknown class becomes kIo.
absl::Status FromJavaException(std::string_view java_class, std::string_view message);

inline absl::Status StatusOf(absl::Status status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

[[noreturn]] void CheckFailed(const char* condition, const char* file, int line);

}  // namespace tusk

// A status formats as its message.
template <>
struct fmt::formatter<absl::Status> : fmt::formatter<std::string_view> {
  auto format(const absl::Status& status, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(tusk::MessageOf(status), context);
  }
};

// Aborts on a broken invariant, in every build. Never for bad input.
#define TUSK_CHECK(condition) \
  ((condition) ? static_cast<void>(0) : ::tusk::CheckFailed(#condition, __FILE__, __LINE__))

#define TUSK_JOIN_TOKENS(a, b) a##b
#define TUSK_JOIN(a, b) TUSK_JOIN_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names and declarations.
#define TUSK_RETURN_IF_ERROR_AS(name, ...)                          \
  do {                                                              \
    if (absl::Status name = (__VA_ARGS__); !name.ok()) return name; \
  } while (false)
#define TUSK_ASSIGN_OR_RETURN_AS(name, target, ...) \
  auto name = (__VA_ARGS__);                        \
  if (!name.ok()) return std::move(name).status();  \
  target = *std::move(name)
// NOLINTEND(bugprone-macro-parentheses)

#define RETURN_IF_ERROR(...) TUSK_RETURN_IF_ERROR_AS(TUSK_JOIN(status_, __COUNTER__), __VA_ARGS__)
#define ASSIGN_OR_RETURN(target, ...) \
  TUSK_ASSIGN_OR_RETURN_AS(TUSK_JOIN(result_, __COUNTER__), target, __VA_ARGS__)
