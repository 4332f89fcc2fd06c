// Starting, watching and signalling other processes.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/errors.h"
#include "common/unique_fd.h"

namespace tusk {

using Environment = std::map<std::string, std::string>;

Environment CurrentEnvironment();

struct SpawnOptions {
  std::vector<std::string> argv;           // A program without a slash is sought in our PATH.
  std::optional<Environment> environment;  // By default, ours.
  std::filesystem::path folder;            // Likewise.
  // The child's descriptors 0, 1, 2 and so on, as ours. -1, or a missing one under 3, is /dev/null.
  // It inherits no others.
  std::vector<int> descriptors;
  bool new_session = false;  // Out of reach of our terminal and our process group's signals.
};

// Starts a child with every signal unblocked and at its default. The caller must reap it.
// Thread-safe, and as quick from a large process as from a small one.
absl::StatusOr<pid_t> Spawn(const SpawnOptions& options);

// Waits for a child to end. Returns its exit code, or 128 plus the signal that ended it.
absl::StatusOr<int> Reap(pid_t child);

struct Pipe {
  static absl::StatusOr<Pipe> Make();

  UniqueFd read_end;
  UniqueFd write_end;
};

// Creates the file if need be, for a child's output.
absl::StatusOr<UniqueFd> OpenForAppend(const std::filesystem::path& path);

// Reads until every writer has closed. kTimedOut at the deadline.
absl::StatusOr<std::string> ReadToEnd(int fd, MonoTime deadline = MonoTime::max());

// One process, ours or not, and never another that is later given its pid.
class ProcessHandle {
 public:
  // Empty if there is no such process, or it has ended.
  static std::optional<ProcessHandle> Open(pid_t pid);
  // Takes an identity(), perhaps from before a reboot. Empty if that process has ended.
  static std::optional<ProcessHandle> Find(const std::string& identity);

  pid_t pid() const { return pid_; }
  // One line: the pid, the process's start time and the machine's boot id.
  const std::string& identity() const { return identity_; }

  // Succeeds, doing nothing, once the process has ended.
  absl::Status Signal(int signal) const;
  // Whether it ended in time.
  bool AwaitExit(Duration limit) const;

 private:
  ProcessHandle(pid_t pid, UniqueFd fd, std::string identity)
      : pid_(pid), fd_(std::move(fd)), identity_(std::move(identity)) {}

  pid_t pid_;
  UniqueFd fd_;
  std::string identity_;
};

}  // namespace tusk
