#include "mrapp/finished_work.h"

#include <set>

#include "common/log.h"
#include "fs/file_util.h"

namespace tusk::mrapp {

// The latest first. A file that was being written when its master died is empty or does not parse.
std::vector<pb::FinishedTask> FinishedWork::NotesOf(int master_attempt) const {
  const fs::Location folder = committer_.NotesFolder(master_attempt);
  std::vector<pb::FinishedTask> tasks;
  for (const fs::FileStatus& file :
       folder.fs->List(folder.path).value_or(std::vector<fs::FileStatus>())) {
    pb::FinishedTasks batch;
    if (batch.ParseFromString(fs::ReadAll({folder.fs, file.path}).value_or(""))) {
      tasks.insert(tasks.end(), batch.tasks().begin(), batch.tasks().end());
    }
  }
  std::ranges::reverse(tasks);
  return tasks;
}

absl::StatusOr<std::vector<pb::FinishedTask>> FinishedWork::Adopt() {
  std::vector<pb::FinishedTask> adopted;
  std::set<std::pair<bool, int>> seen;
  for (int earlier = master_attempt_ - 1; earlier > 0; --earlier) {
    for (pb::FinishedTask& task : NotesOf(earlier)) {
      const std::pair id(task.record().is_map(), task.record().index());
      if (seen.contains(id)) continue;
      const std::vector<std::string> files(task.files().begin(), task.files().end());
      ASSIGN_OR_RETURN(const bool is_whole, committer_.AdoptTask(earlier, files));
      if (!is_whole) continue;
      seen.insert(id);
      Add(task);
      adopted.push_back(std::move(task));
    }
  }
  Write();
  return adopted;
}

void FinishedWork::Write() {
  if (unwritten_.tasks().empty()) return;
  const fs::Location file =
      committer_.NotesFolder(master_attempt_).Child(fmt::format("{:09}", files_++));
  const absl::Status written =
      fs::WriteAll(file, unwritten_.SerializeAsString(), {.make_parents = false});
  if (written.ok()) return unwritten_.Clear();
  LogWarning("cannot note the finished tasks: {}", written);
}

}  // namespace tusk::mrapp
