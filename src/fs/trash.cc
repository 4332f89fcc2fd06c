#include "fs/trash.h"

#include <ctime>
#include <functional>

#include <fmt/chrono.h>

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

// When a checkpoint was made, in milliseconds, from a name such as 270102065059 or 270102065059-1.
std::optional<int64_t> CheckpointTime(const std::string& name) {
  const std::string digits = name.substr(0, name.find('-'));
  std::tm time{.tm_isdst = -1};
  const char* const end = strptime(digits.c_str(), "%y%m%d%H%M%S", &time);
  if (digits.size() != 12 || end == nullptr || *end != '\0') return std::nullopt;
  return int64_t{std::mktime(&time)} * 1000;
}

// Renames `from` to the first free name among `name_for(0)`, `name_for(1)` and so on.
absl::StatusOr<std::string> RenameToFreeName(FileSystem& fs, const std::string& from,
                                             const std::function<std::string(int)>& name_for) {
  for (int attempt = 0;; ++attempt) {
    std::string target = name_for(attempt);
    absl::Status moved = fs.Rename(from, target, /*overwrite=*/false);
    if (moved.ok()) return target;
    if (!Is(moved, ErrorKind::kAlreadyExists) || attempt == kMaxNameAttempts) return moved;
  }
}

// The NameNode and the user may be emptying the same trash.
absl::Status UnlessGone(const absl::Status& status) {
  const bool gone = Is(status, ErrorKind::kNotFound) || Is(status, ErrorKind::kNotDirectory);
  return gone ? absl::OkStatus() : status;
}

}  // namespace

absl::StatusOr<Duration> TrashIntervalOf(FileSystem& fs, const Configuration& configuration) {
  ASSIGN_OR_RETURN(const Duration interval, fs.TrashInterval());
  const bool own = interval == Duration::zero() && configuration.IsSet(keys::kTrashInterval);
  return own ? configuration.Get(keys::kTrashInterval) : interval;
}

absl::StatusOr<std::optional<Location>> MoveToTrash(const Location& item,
                                                    const Configuration& configuration,
                                                    const Clock& clock) {
  FileSystem& fs = *item.fs;
  ASSIGN_OR_RETURN(const Duration interval, TrashIntervalOf(fs, configuration));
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
  const auto name_for = [&](int attempt) {
    return attempt == 0 ? name : name + std::to_string(now + attempt - 1);
  };
  ASSIGN_OR_RETURN(std::string target, RenameToFreeName(fs, item.path, name_for));
  return Location{item.fs, std::move(target)};
}

absl::Status ExpireTrash(FileSystem& fs, const std::string& home, Duration interval,
                         const Clock& clock) {
  const std::string trash = JoinPath(home, ".Trash");
  const absl::StatusOr<std::vector<FileStatus>> entries = fs.List(trash);
  if (!entries.ok()) return UnlessGone(entries.status());
  const int64_t now = clock.WallMillis();
  const std::string stamp = fmt::format("{:%y%m%d%H%M%S}", fmt::localtime(now / 1000));
  const auto checkpoint_for = [&](int attempt) {
    return JoinPath(trash, attempt == 0 ? stamp : fmt::format("{}-{}", stamp, attempt));
  };
  absl::Status status;
  for (const FileStatus& entry : *entries) {
    const std::string name = BaseName(entry.path);
    const std::optional<int64_t> made = CheckpointTime(name);
    if (!entry.is_directory || (!made && name != "Current")) continue;
    if (interval == Duration::zero() || (made && now - *made > ToMillis(interval))) {
      status.Update(UnlessGone(fs.Delete(entry.path, /*recursive=*/true)));
    } else if (!made) {
      status.Update(UnlessGone(RenameToFreeName(fs, entry.path, checkpoint_for).status()));
    }
  }
  return status;
}

absl::Status ExpireAllTrash(FileSystem& fs, Duration interval, const Clock& clock) {
  const absl::StatusOr<std::vector<FileStatus>> homes = fs.List("/user");
  if (!homes.ok()) return UnlessGone(homes.status());
  absl::Status status;
  for (const FileStatus& home : *homes) {
    if (home.is_directory) status.Update(ExpireTrash(fs, home.path, interval, clock));
  }
  return status;
}

}  // namespace tusk::fs
