#pragma once

#include <span>
#include <string>

#include "fs/file_system.h"
#include "fs/paths.h"

namespace tusk::mapreduce {

// Makes a job's output appear all at once or not at all. Each master attempt works in a hidden
// sibling of the output folder:
//
//   .tusk-<job>-<master attempt>/attempts/<attempt>.<n>   what task attempts write
//   .tusk-<job>-<master attempt>/output/part-*            what the master has accepted
//   .tusk-<job>-<master attempt>/notes/                   what it leaves for a later master
//
// Only the master moves files, so a task attempt that it has given up on can spoil nothing.
// Thread-safe.
class OutputCommitter {
 public:
  OutputCommitter(fs::Location output, std::string job, int master_attempt)
      : output_(std::move(output)), job_(std::move(job)), master_attempt_(master_attempt) {}

  // kAlreadyExists, with the remedy, if something has the output's name.
  static absl::Status CheckAbsent(const fs::Location& output);

  // Each master attempt's folder is this and its number.
  std::string WorkStem() const {
    return output_.fs->uri() + fs::JoinPath(fs::ParentPath(output_.path), ".tusk-" + job_ + "-");
  }

  // Stops earlier master attempts from committing, and returns whether one of them already has.
  absl::StatusOr<bool> FenceEarlierMasters() const;
  absl::Status SetUp() const;

  // The attempt's files are this, a dot and their number from 0.
  std::string AttemptUri(const std::string& attempt) const;
  // Gives them these names, which may lead through folders.
  absl::Status CommitTask(const std::string& attempt, std::span<const std::string> names) const;
  // Takes over a task's committed files from a fenced master. False, with nothing moved, unless all
  // are there.
  absl::StatusOr<bool> AdoptTask(int earlier_master, std::span<const std::string> names) const;
  fs::Location NotesFolder(int master_attempt) const {
    return {output_.fs, WorkPath(master_attempt, "notes")};
  }
  // Adds _SUCCESS, and renames the folder into place without replacing anything.
  absl::Status CommitJob() const;

  // Removes the hidden folders of this master attempt and the earlier ones. A failure is logged.
  void CleanUp() const;

 private:
  std::string WorkPath(int master_attempt, std::string_view name) const;
  absl::Status AddFolder(const std::string& name) const;
  absl::Status MoveIn(const std::string& from, const std::string& name) const;

  const fs::Location output_;
  const std::string job_;
  const int master_attempt_;
};

}  // namespace tusk::mapreduce
