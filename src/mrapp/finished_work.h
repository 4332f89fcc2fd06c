#pragma once

#include <vector>

#include "mapreduce/output_committer.h"
#include "proto/job_history.pb.h"

namespace tusk::mrapp {

// Notes which tasks have finished, in the master's work folder, so that a later master need not run
// them again. A task that was not noted only runs again. Not thread-safe.
class FinishedWork {
 public:
  FinishedWork(const mapreduce::OutputCommitter& committer, int master_attempt)
      : committer_(committer), master_attempt_(master_attempt) {}

  // Moves the files of the tasks that fenced masters noted into this master's output, notes them
  // afresh, and returns them.
  absl::StatusOr<std::vector<pb::FinishedTask>> Adopt();

  // For a task whose files are committed.
  void Add(pb::FinishedTask task) { *unwritten_.add_tasks() = std::move(task); }
  // Writes what has been added since it last succeeded. A failure is logged.
  void Write();

 private:
  std::vector<pb::FinishedTask> NotesOf(int master_attempt) const;

  const mapreduce::OutputCommitter& committer_;
  const int master_attempt_;
  pb::FinishedTasks unwritten_;
  int files_ = 0;
};

}  // namespace tusk::mrapp
