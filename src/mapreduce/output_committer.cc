#include "mapreduce/output_committer.h"

#include "common/log.h"
#include "common/system.h"
#include "fs/file_util.h"
#include "fs/paths.h"

namespace tusk::mapreduce {
namespace {

constexpr unsigned kFolderMode = 0777;

absl::Status OutputExists(const fs::Location& output) {
  return Error(ErrorKind::kAlreadyExists,
               "Output directory {} already exists; remove it, or choose another", output.Uri());
}

}  // namespace

absl::Status OutputCommitter::CheckAbsent(const fs::Location& output) {
  ASSIGN_OR_RETURN(const bool exists, fs::Exists(output));
  return exists ? OutputExists(output) : absl::OkStatus();
}

std::string OutputCommitter::WorkPath(int master_attempt, std::string_view name) const {
  return fs::NormalizePath(
      fmt::format("{}/.tusk-{}-{}/{}", fs::ParentPath(output_.path), job_, master_attempt, name));
}

// SetUp makes "output" before "attempts". So where "attempts" stands alone, "output" has been
// renamed: into place by its own master, or to "fenced" by a later one.
absl::StatusOr<bool> OutputCommitter::FenceEarlierMasters() const {
  for (int earlier = 1; earlier < master_attempt_; ++earlier) {
    ASSIGN_OR_RETURN(const bool began, fs::Exists({output_.fs, WorkPath(earlier, "attempts")}));
    if (!began) continue;
    const std::string fenced = WorkPath(earlier, "fenced");
    absl::Status renamed = output_.fs->Rename(WorkPath(earlier, "output"), fenced, false);
    if (renamed.ok()) continue;
    ASSIGN_OR_RETURN(const bool was_fenced, fs::Exists({output_.fs, fenced}));
    if (was_fenced) continue;
    if (!Is(renamed, ErrorKind::kNotFound)) return renamed;
    return true;
  }
  return false;
}

absl::Status OutputCommitter::SetUp() const {
  for (const std::string_view name : {"output", "attempts", "notes"}) {
    RETURN_IF_ERROR(
        WithContext(output_.fs->MakeDirectories(WorkPath(master_attempt_, name), kFolderMode),
                    "cannot prepare the output {}", output_.Uri()));
  }
  return absl::OkStatus();
}

std::string OutputCommitter::AttemptUri(const std::string& attempt) const {
  return output_.fs->uri() + WorkPath(master_attempt_, "attempts/" + attempt);
}

// By a rename, since making it in place would bring back a fenced master's "output", empty.
absl::Status OutputCommitter::AddFolder(const std::string& name) const {
  const std::string folder = WorkPath(master_attempt_, "output/" + name);
  ASSIGN_OR_RETURN(const bool exists, fs::Exists({output_.fs, folder}));
  if (exists) return absl::OkStatus();
  const std::string empty = WorkPath(master_attempt_, "attempts/" + RandomUuid());
  RETURN_IF_ERROR(output_.fs->MakeDirectories(empty, kFolderMode));
  const absl::Status renamed = output_.fs->Rename(empty, folder, false);
  return Is(renamed, ErrorKind::kAlreadyExists) ? absl::OkStatus() : renamed;
}

absl::Status OutputCommitter::MoveIn(const std::string& from, const std::string& name) const {
  for (size_t end = 0; (end = name.find('/', end + 1)) != std::string::npos;) {
    RETURN_IF_ERROR(AddFolder(name.substr(0, end)));
  }
  return output_.fs->Rename(from, WorkPath(master_attempt_, "output/" + name), false);
}

absl::Status OutputCommitter::CommitTask(const std::string& attempt,
                                         std::span<const std::string> names) const {
  for (size_t number = 0; const std::string& name : names) {
    RETURN_IF_ERROR(
        MoveIn(WorkPath(master_attempt_, fmt::format("attempts/{}.{}", attempt, number++)), name));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> OutputCommitter::AdoptTask(int earlier_master,
                                                std::span<const std::string> names) const {
  const auto path_of = [&](const std::string& name) {
    return WorkPath(earlier_master, "fenced/" + name);
  };
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const bool exists, fs::Exists({output_.fs, path_of(name)}));
    if (!exists) return false;
  }
  for (const std::string& name : names) RETURN_IF_ERROR(MoveIn(path_of(name), name));
  return true;
}

absl::Status OutputCommitter::CommitJob() const {
  // Without making parents: a fenced master must not bring its folder back, empty.
  RETURN_IF_ERROR(fs::WriteAll({output_.fs, WorkPath(master_attempt_, "output/_SUCCESS")}, "",
                               {.make_parents = false}));
  const absl::Status renamed =
      output_.fs->Rename(WorkPath(master_attempt_, "output"), output_.path, false);
  return Is(renamed, ErrorKind::kAlreadyExists) ? OutputExists(output_) : renamed;
}

void OutputCommitter::CleanUp() const {
  for (int attempt = 1; attempt <= master_attempt_; ++attempt) {
    const std::string folder = WorkPath(attempt, "");
    const absl::Status removed = output_.fs->Delete(folder, /*recursive=*/true);
    if (!removed.ok() && !Is(removed, ErrorKind::kNotFound) &&
        !Is(removed, ErrorKind::kNotDirectory)) {
      LogWarning("cannot remove the job's work folder {}: {}", folder, removed);
    }
  }
}

}  // namespace tusk::mapreduce
