#include "fs/trash.h"

#include "common/keys/namenode.h"
#include "common/text.h"
#include "fs/paths.h"

namespace tusk::fs {
namespace {

constexpr int kMaxNameAttempts = 100;

// Makes the trash's counterpart of `folder`. A removed file may have taken the name of one of its
// levels, which then gets a suffix.
absl::StatusOr<std::string> MakeTrashFolder(FileSystem& fs, std::string current,
                                            const std::string& folder, int64_t suffix) {
  for (const std::string_view name : Split(folder, '/')) {
    current = JoinPath(current, name);
    const absl::StatusOr<FileStatus> found = fs.Stat(current);
    if (found.ok() && !found->is_directory) current += std::to_string(suffix);
  }
  RETURN_IF_ERROR(fs.MakeDirectories(current, 0700));
  return current;
}

}  // namespace

absl::StatusOr<std::optional<Location>> MoveToTrash(const Location& item,
                                                    const Configuration& configuration,
                                                    const Clock& clock) {
  FileSystem& fs = *item.fs;
  ASSIGN_OR_RETURN(Duration interval, fs.TrashInterval());
  if (interval == Duration::zero() && configuration.IsSet(keys::kTrashInterval)) {
    interval = configuration.Get(keys::kTrashInterval);
  }
  const std::string trash = JoinPath(fs.HomeDirectory(), ".Trash");
  if (interval == Duration::zero() || IsWithin(item.path, trash)) return std::nullopt;
  if (IsWithin(trash, item.path)) {
    return Error(ErrorKind::kInvalidArgument,
                 "Cannot move \"{}\" to the trash, as it contains the trash", item.Uri());
  }

  const int64_t now = clock.WallMillis();
  ASSIGN_OR_RETURN(const std::string folder,
                   MakeTrashFolder(fs, JoinPath(trash, "Current"), ParentPath(item.path), now));
  const std::string name = JoinPath(folder, BaseName(item.path));
  for (int attempt = 0;; ++attempt) {
    const std::string target = attempt == 0 ? name : name + std::to_string(now + attempt - 1);
    absl::Status moved = fs.Rename(item.path, target, /*overwrite=*/false);
    if (moved.ok()) return Location{item.fs, target};
    if (!Is(moved, ErrorKind::kAlreadyExists) || attempt == kMaxNameAttempts) return moved;
  }
}

}  // namespace tusk::fs
