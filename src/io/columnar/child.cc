#include "io/columnar/child.h"

#include <csignal>

#include "common/bytes.h"
#include "common/executables.h"
#include "common/process.h"

namespace tusk::io::columnar {
namespace {

// Room for a few batches, so that both processes can work at once. The kernel may grant less.
constexpr int kSocketBufferBytes = 2 * kMiB;

ErrorKind KindOfFault(Fault fault) {
  switch (fault) {
    case Fault::kDamage:
      return ErrorKind::kCorrupt;
    case Fault::kBadRequest:
      return ErrorKind::kInvalidArgument;
    case Fault::kUnsupported:
      return ErrorKind::kUnsupported;
    case Fault::kOther:
      break;
  }
  return ErrorKind::kIo;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Start() {
  const std::optional<std::filesystem::path> program = FindExecutable(kExecutable);
  if (!program) {
    return Error(ErrorKind::kUnsupported,
                 "Parquet and ORC need {}, which is not beside this program, in ${} or on PATH; "
                 "to build it, run scripts/install-arrow and then scripts/build",
                 kExecutable, kBinDirVariable);
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return ErrnoError("cannot make a socket for {}", kExecutable);
  }
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  for (const int end : ends) {
    setsockopt(end, SOL_SOCKET, SO_SNDBUF, &kSocketBufferBytes, sizeof(kSocketBufferBytes));
  }
  Environment environment = CurrentEnvironment();
  // Arrow's own allocator reserves gigabytes at once, which the child's memory limit would count.
  environment["ARROW_DEFAULT_MEMORY_POOL"] = "system";
  ASSIGN_OR_RETURN(const pid_t pid, Spawn({.argv = {*program, kProtocolArgument},
                                           .environment = std::move(environment),
                                           .descriptors = {theirs.get(), -1, STDERR_FILENO}}));
  return std::unique_ptr<Child>(new Child(pid, std::move(ours)));
}

Child::Child(pid_t pid, UniqueFd socket)
    : pid_(pid), socket_(std::move(socket)), channel_(socket_.get()) {}

Child::~Child() {
  if (pid_ != 0) Stop().IgnoreError();
}

absl::StatusOr<int> Child::Stop() {
  kill(pid_, SIGKILL);  // One that is already exiting keeps its own exit code.
  return Reap(std::exchange(pid_, 0));
}

absl::StatusOr<Message> Child::Receive(std::string& payload) {
  TUSK_CHECK(pid_ != 0);
  const std::optional<Message> message = channel_.Receive(payload);
  if (!message) {
    ASSIGN_OR_RETURN(const int code, Stop());
    if (code > 128) return Error(ErrorKind::kIo, "{} died of signal {}", kExecutable, code - 128);
    return Error(ErrorKind::kIo, "{} stopped early, with exit code {}", kExecutable, code);
  }
  if (message != Message::kFailure) return *message;
  Unpacker fields(payload);
  const ErrorKind kind = KindOfFault(fields.Number<Fault>());
  return MakeError(kind, fields.Text());
}

absl::Status ProtocolError() {
  return Error(ErrorKind::kIo, "{} sent a malformed message; rebuild it", kExecutable);
}

}  // namespace tusk::io::columnar
