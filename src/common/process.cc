#include "common/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "common/text.h"

namespace tusk {
namespace {

// The arguments of posix_spawn that need freeing.
struct SpawnPlan {
  SpawnPlan() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
  }
  ~SpawnPlan() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

std::vector<char*> PointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool AwaitReadable(int fd, MonoTime deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(
        std::clamp<Duration>(deadline - RealClock().Now(), 0s, 1h));
    pollfd watched{.fd = fd, .events = POLLIN};
    if (poll(&watched, 1, static_cast<int>(left.count())) > 0) return true;
    if (RealClock().Now() >= deadline) return false;
  }
}

// Empty if it cannot be read.
std::string ReadProcFile(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.valid() ? ReadToEnd(file.get()).value_or("") : "";
}

}  // namespace

Environment CurrentEnvironment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

absl::StatusOr<pid_t> Spawn(const SpawnOptions& options) {
  TUSK_CHECK(!options.argv.empty());
  SpawnPlan plan;
  const int count = std::max(3, static_cast<int>(options.descriptors.size()));
  std::vector<UniqueFd> copies;  // Above the targets, so that placing one clobbers no other.
  for (int target = 0; target < count; ++target) {
    int source = target < std::ssize(options.descriptors) ? options.descriptors[target] : -1;
    if (source < 0) {
      posix_spawn_file_actions_addopen(&plan.actions, target, "/dev/null", O_RDWR, 0);
      continue;
    }
    if (source < count) source = copies.emplace_back(fcntl(source, F_DUPFD_CLOEXEC, count)).get();
    if (posix_spawn_file_actions_adddup2(&plan.actions, source, target) != 0) {
      return ErrnoError("cannot pass a descriptor to {}", options.argv[0]);
    }
  }
  posix_spawn_file_actions_addclosefrom_np(&plan.actions, count);
  if (!options.folder.empty()) {
    posix_spawn_file_actions_addchdir_np(&plan.actions, options.folder.c_str());
  }

  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&plan.attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&plan.attributes, &signals);
  posix_spawnattr_setflags(&plan.attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                                 (options.new_session ? POSIX_SPAWN_SETSID : 0));

  std::vector<std::string> variables;
  for (const auto& [name, value] : options.environment.value_or(Environment())) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, options.argv[0].c_str(), &plan.actions, &plan.attributes,
                                 PointersTo(options.argv).data(),
                                 options.environment ? PointersTo(variables).data() : environ);
  if (error != 0) return MakeErrnoError(error, "cannot run " + options.argv[0]);
  return child;
}

absl::StatusOr<int> Reap(pid_t child) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) {
    return ErrnoError("cannot wait for process {}", child);
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

absl::StatusOr<Pipe> Pipe::Make() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return ErrnoError("cannot make a pipe");
  return Pipe{UniqueFd(ends[0]), UniqueFd(ends[1])};
}

absl::StatusOr<UniqueFd> OpenForAppend(const std::filesystem::path& path) {
  UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0640));
  if (!file.valid()) return ErrnoError("cannot open {}", path.string());
  return file;
}

absl::StatusOr<std::string> ReadToEnd(int fd, MonoTime deadline) {
  std::string text;
  std::array<char, 16384> buffer{};
  while (AwaitReadable(fd, deadline)) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size()));
    if (count < 0) return ErrnoError("cannot read a process's output");
    if (count == 0) return text;
    text.append(buffer.data(), count);
  }
  return Error(ErrorKind::kTimedOut, "no answer came in time");
}

std::optional<ProcessHandle> ProcessHandle::Open(pid_t pid) {
  UniqueFd fd(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!fd.valid()) return std::nullopt;

  // The start time is the twentieth field after the name, which may itself hold anything.
  constexpr size_t kStartTimeField = 20;
  const std::string stat = ReadProcFile(fmt::format("/proc/{}/stat", pid));
  const auto fields = Split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= kStartTimeField) return std::nullopt;
  ProcessHandle handle(pid, std::move(fd),
                       fmt::format("{} {} {}", pid, fields[kStartTimeField],
                                   Trim(ReadProcFile("/proc/sys/kernel/random/boot_id"))));
  // If it is still alive, then what was read was about it.
  if (handle.AwaitExit(0s)) return std::nullopt;
  return handle;
}

std::optional<ProcessHandle> ProcessHandle::Find(const std::string& identity) {
  const std::optional<int64_t> pid = ParseInt(identity.substr(0, identity.find(' ')));
  std::optional<ProcessHandle> handle = pid ? Open(static_cast<pid_t>(*pid)) : std::nullopt;
  if (!handle || handle->identity() != Trim(identity)) return std::nullopt;
  return handle;
}

absl::Status ProcessHandle::Signal(int signal) const {
  if (syscall(SYS_pidfd_send_signal, fd_.get(), signal, nullptr, 0) != 0 && errno != ESRCH) {
    return ErrnoError("cannot signal process {}", pid_);
  }
  return absl::OkStatus();
}

bool ProcessHandle::AwaitExit(Duration limit) const {
  return AwaitReadable(fd_.get(), RealClock().Now() + limit);
}

}  // namespace tusk
