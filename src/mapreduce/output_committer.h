#pragma once

#include <string>

#include "fs/file_system.h"
#include "mapreduce/job_spec.h"

namespace tusk::mapreduce {

// Makes a job's output appear all at once or not at all. Each master attempt works in a hidden
// sibling of the output folder:
//
//   .tusk-<job>-<master attempt>/attempts/<attempt>   what task attempts write
//   .tusk-<job>-<master attempt>/output/part-*        what the master has accepted
//
// Only the master moves files, so a task attempt that it has given up on can spoil nothing.
// Thread-safe.
class OutputCommitter {
 public:
  OutputCommitter(fs::Location output, std::string job, int master_attempt)
      : output_(std::move(output)), job_(std::move(job)), master_attempt_(master_attempt) {}

  // kAlreadyExists, with the remedy, if something has the output's name.
  static absl::Status CheckAbsent(const fs::Location& output);

  // Stops earlier master attempts from committing, and returns whether one of them already has.
  absl::StatusOr<bool> FenceEarlierMasters() const;
  absl::Status SetUp() const;

  std::string AttemptUri(const std::string& attempt) const;
  absl::Status CommitTask(const TaskId& task, const std::string& attempt,
                          const std::string& suffix = "") const;
  // Adds _SUCCESS, and renames the folder into place without replacing anything.
  absl::Status CommitJob() const;

  // Removes the hidden folders of this master attempt and the earlier ones. A failure is logged.
  void CleanUp() const;

 private:
  std::string WorkPath(int master_attempt, std::string_view name) const;

  const fs::Location output_;
  const std::string job_;
  const int master_attempt_;
};

}  // namespace tusk::mapreduce
