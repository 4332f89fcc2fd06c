#include "nodemanager/local_storage.h"

#include <algorithm>

#include "common/disk.h"
#include "common/keys/yarn.h"
#include "common/log.h"
#include "common/storage_identity.h"
#include "common/system.h"

namespace tusk::nodemanager {
namespace {

constexpr char kRole[] = "nodemanager";

absl::StatusOr<std::vector<Path>> FoldersOf(const Configuration& configuration,
                                            const ListKey& key) {
  std::vector<Path> folders;
  for (const std::string& entry : configuration.Get(key)) {
    absl::StatusOr<Path> folder = ParseStorageFolder(entry);
    RETURN_IF_ERROR(WithContext(folder.status(), "{}", key.name()));
    folders.push_back(*std::move(folder));
  }
  return folders;
}

std::vector<Path> Entries(const Path& folder) {
  std::vector<Path> paths;
  for (const auto& entry : RealDisk().List(folder).value_or(std::vector<DirectoryEntry>())) {
    paths.push_back(folder / entry.name);
  }
  return paths;
}

// A container may leave folders that their owner can neither list nor empty.
void OpenUpFolders(const Path& path) {
  namespace stdfs = std::filesystem;
  std::error_code ignored;
  if (!stdfs::is_directory(stdfs::symlink_status(path, ignored))) return;
  stdfs::permissions(path, stdfs::perms::owner_all, ignored);
  std::ranges::for_each(Entries(path), OpenUpFolders);
}

const Path& Choose(const std::vector<Path>& folders, const yarn::ContainerId& id) {
  return folders[static_cast<uint64_t>(id.application().number + id.number) % folders.size()];
}

}  // namespace

absl::StatusOr<std::unique_ptr<LocalStorage>> LocalStorage::Open(
    const Configuration& configuration) {
  auto storage = std::make_unique<LocalStorage>();
  ASSIGN_OR_RETURN(storage->roots_, FoldersOf(configuration, keys::kNodeManagerLocalDirs));
  ASSIGN_OR_RETURN(storage->log_roots_, FoldersOf(configuration, keys::kNodeManagerLogDirs));
  if (storage->roots_.empty()) {
    return Error(ErrorKind::kInvalidArgument,
                 "{} is not set; name a folder for containers' files in yarn-site.xml",
                 keys::kNodeManagerLocalDirs.name());
  }
  if (storage->log_roots_.empty()) storage->log_roots_ = {storage->roots_[0] / "userlogs"};

  Disk& disk = RealDisk();
  std::vector<Path> unformatted;
  for (const Path& root : storage->roots_) {
    ASSIGN_OR_RETURN(const auto identity, ReadStorageIdentity(disk, root, kRole));
    if (!identity) unformatted.push_back(root);
    if (identity && storage->uuid_.empty()) storage->uuid_ = identity->uuid;
  }
  if (storage->uuid_.empty()) storage->uuid_ = RandomUuid();
  for (const Path& root : storage->roots_) {
    RETURN_IF_ERROR(disk.MakeDirectories(root));
    ASSIGN_OR_RETURN(storage->locks_.emplace_back(), LockDirectory(root));
  }
  for (const Path& root : unformatted) {
    RETURN_IF_ERROR(WriteStorageIdentity(disk, root, {.role = kRole, .uuid = storage->uuid_}));
  }
  for (const Path& root : storage->roots_) {
    RETURN_IF_ERROR(MakeFolders(root / "trash"));
    for (const Path& left : Entries(root / "trash")) storage->RemoveLater(left);
    for (const Path& user : Entries(root / "usercache")) storage->Discard(user / "appcache");
  }
  for (const Path& root : storage->log_roots_) RETURN_IF_ERROR(disk.MakeDirectories(root));
  return storage;
}

std::vector<Path> LocalStorage::ApplicationFolders(const std::string& user,
                                                   const yarn::ApplicationId& id) const {
  std::vector<Path> folders;
  folders.reserve(roots_.size());
  for (const Path& root : roots_) {
    folders.push_back(root / "usercache" / user / "appcache" / id.ToString());
  }
  return folders;
}

Path LocalStorage::WorkingFolder(const std::string& user, const yarn::ContainerId& id) const {
  return Choose(ApplicationFolders(user, id.application()), id) / id.ToString();
}

Path LocalStorage::LogFolder(const yarn::ContainerId& id) const {
  return Choose(log_roots_, id) / id.application().ToString() / id.ToString();
}

Path LocalStorage::CacheFolder(const std::string& user) const {
  return roots_[0] / "usercache" / user / "filecache";
}

void LocalStorage::Discard(const Path& path) {
  const auto root = std::ranges::find_if(roots_, [&](const Path& candidate) {
    return path.native().starts_with((candidate / "").native());
  });
  TUSK_CHECK(root != roots_.end());
  const Path trash = *root / "trash" / RandomUuid();
  const absl::Status moved = RealDisk().Rename(path, trash);
  if (moved.ok()) return RemoveLater(trash);
  if (!Is(moved, ErrorKind::kNotFound)) LogWarning("{}", moved);
}

void LocalStorage::RemoveLater(const Path& path) {
  remover_.Post([path] {
    if (RealDisk().RemoveTree(path).ok()) return;
    OpenUpFolders(path);
    if (const absl::Status removed = RealDisk().RemoveTree(path); !removed.ok()) {
      LogWarning("{}", removed);
    }
  });
}

absl::Status MakeFolders(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  return error ? MakeErrnoError(error.value(), "cannot make " + path.string()) : absl::OkStatus();
}

}  // namespace tusk::nodemanager
