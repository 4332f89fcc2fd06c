#include "namenode/storage.h"

#include <algorithm>

#include "common/keys/metadata.h"
#include "common/keys/namenode.h"
#include "common/log.h"
#include "common/system.h"
#include "journal/log_folder.h"
#include "journal/timed_disk.h"

namespace tusk::namenode {
namespace {

using Path = std::filesystem::path;

absl::Status WithRemedy(const absl::Status& failure) {
  if (!Is(failure, ErrorKind::kCorrupt) && !Is(failure, ErrorKind::kNotFound)) return failure;
  return Error(ErrorKind::kCorrupt,
               "{}; bring back a folder that has more, salvage what is there with `hdfs namenode "
               "-recover`, or restore from a backup",
               failure);
}

// Whether `failure` to read the identity is damage to a NameNode's folder, which another can mend.
bool HasLostIdentity(Disk& disk, const Path& folder, const absl::Status& failure) {
  const bool is_missing =
      Is(failure, ErrorKind::kInvalidArgument) && !HasStorageIdentity(disk, folder);
  return (is_missing || Is(failure, ErrorKind::kCorrupt)) && disk.Exists(folder / kLogName);
}

// Gives `folder` the identity, unless it is another's.
absl::Status Claim(const StorageIdentity& identity, Disk& disk, const Path& folder) {
  const auto found = ReadStorageIdentity(disk, folder, kRole);
  if (!found.ok()) {
    if (!HasLostIdentity(disk, folder, found.status())) return found.status();
    LogWarning("{} has lost its identity file, which is restored from another", folder.native());
  } else if (*found && !(*found)->formatting) {
    RETURN_IF_ERROR(CheckStorageIdentity(folder, **found, identity));
    // Or a power loss could bring back an identity that says the format is unfinished.
    return disk.SyncDirectory(folder);
  } else {
    RETURN_IF_ERROR(disk.MakeDirectories(folder));
    // An interrupted start may have made the folder without syncing its name.
    RETURN_IF_ERROR(disk.SyncDirectory(folder.parent_path()));
    RETURN_IF_ERROR(disk.RemoveTree(folder / kLogName));
    RETURN_IF_ERROR(disk.SyncDirectory(folder));
  }
  return WriteStorageIdentity(disk, folder, identity);
}

// Only the first folder: opening the log fills the others.
absl::StatusOr<StorageIdentity> Format(const NameFolders& folders,
                                       const journal::BackupLabel& label,
                                       const journal::RecordSource& image) {
  const pb::LogOwner& owner = label.owner;
  StorageIdentity identity{
      .role = std::string(kRole),
      .cluster_id = owner.has_cluster_id() ? owner.cluster_id() : "CID-" + RandomUuid(),
      .block_pool = owner.has_block_pool() ? owner.block_pool() : "BP-" + RandomUuid(),
      .uuid = RandomUuid(),
      .formatting = true};
  const Path& folder = folders.paths.front();
  RETURN_IF_ERROR(Claim(identity, *folders.disk, folder));
  RETURN_IF_ERROR(
      journal::LogFolder(*folders.disk, folder / kLogName).Format(label.epoch, label.id, image));
  identity.formatting = false;
  RETURN_IF_ERROR(WriteStorageIdentity(*folders.disk, folder, identity));
  LogInfo("formatted {} for the cluster {}", folder.native(), identity.cluster_id);
  return identity;
}

// Gives up on a folder that hangs only if there are others.
journal::TimedDisk DiskFor(const NameFolders& folders, const Path& folder) {
  return {*folders.disk, folder, folders.options.patience,
          [has_others = folders.paths.size() > 1](const absl::Status&) { return has_others; }};
}

absl::StatusOr<Storage> OpenLog(const NameFolders& folders, LockedFolders locked) {
  Storage storage{.locks = std::move(locked.locks), .identity = *locked.identity};
  std::vector<absl::Status> failures;
  for (const Path& folder : locked.reachable) {
    journal::TimedDisk disk = DiskFor(folders, folder);
    absl::Status claimed = Claim(storage.identity, disk, folder);
    if (!claimed.ok()) failures.push_back(std::move(claimed));
  }
  if (failures.size() == locked.reachable.size()) return failures.front();

  journal::LocalJournalOptions options = folders.options;
  options.claim = std::bind_front(Claim, storage.identity);
  auto log = journal::MakeMirroredJournal(*folders.disk, folders.paths, options)->Open(kLogName);
  RETURN_IF_ERROR(WithRemedy(log.status()));
  storage.log = *std::move(log);
  return storage;
}

}  // namespace

absl::StatusOr<std::vector<Path>> FoldersOf(const Configuration& configuration,
                                            const ListKey& key) {
  std::vector<Path> folders;
  for (const std::string& entry : configuration.Get(key)) {
    ASSIGN_OR_RETURN(Path folder, ParseStorageFolder(entry));
    if (std::ranges::count(folders, folder) > 0) {
      return Error(ErrorKind::kInvalidArgument, "{} names {} twice; list each folder once",
                   key.name(), folder.native());
    }
    folders.push_back(std::move(folder));
  }
  if (!folders.empty()) return folders;
  return Error(ErrorKind::kInvalidArgument, "{} is not set; list one or more folders there",
               key.name());
}

absl::StatusOr<NameFolders> NameFolders::From(const Configuration& configuration, Disk& disk) {
  ASSIGN_OR_RETURN(std::vector<Path> paths, FoldersOf(configuration, keys::kNameNodeDirs));
  return NameFolders{
      &disk, std::move(paths), {.patience = configuration.Get(keys::kNameFolderTimeout)}};
}

absl::StatusOr<LockedFolders> LockFolders(const NameFolders& folders) {
  LockedFolders locked;
  absl::Status doubt;
  for (const Path& folder : folders.paths) {
    journal::TimedDisk disk = DiskFor(folders, folder);
    const auto found = [&]() -> absl::StatusOr<std::optional<StorageIdentity>> {
      RETURN_IF_ERROR(disk.MakeDirectories(folder));
      ASSIGN_OR_RETURN(UniqueFd lock, disk.Lock(folder));
      locked.locks.push_back(std::move(lock));
      return ReadStorageIdentity(disk, folder, kRole);
    }();
    const absl::Status& status = found.status();
    doubt.Update(status);
    if (found.ok() || HasLostIdentity(disk, folder, status)) {
      locked.reachable.push_back(folder);
    } else if (Is(status, ErrorKind::kInvalidArgument) || Is(status, ErrorKind::kAlreadyExists)) {
      return status;
    }
    if (!found.ok() || !*found || (*found)->formatting) continue;
    if (!locked.identity) locked.identity = *found;
    RETURN_IF_ERROR(CheckStorageIdentity(folder, **found, *locked.identity));
  }
  if (!locked.identity) RETURN_IF_ERROR(doubt);
  return locked;
}

absl::StatusOr<Storage> OpenStorage(const NameFolders& folders, const Metadata& initial) {
  ASSIGN_OR_RETURN(LockedFolders locked, LockFolders(folders));
  if (!locked.identity) {
    ASSIGN_OR_RETURN(locked.identity, Format(folders, {}, RecordsOf(initial)));
  }
  return OpenLog(folders, std::move(locked));
}

absl::StatusOr<Storage> FormatStorage(const NameFolders& folders, const journal::BackupLabel& label,
                                      const journal::RecordSource& image) {
  ASSIGN_OR_RETURN(LockedFolders locked, LockFolders(folders));
  if (locked.identity) {
    return Error(ErrorKind::kAlreadyExists,
                 "the metadata of cluster {} is in {}, and was left as it is; move it away, or "
                 "name empty folders",
                 locked.identity->cluster_id, keys::kNameNodeDirs.name());
  }
  ASSIGN_OR_RETURN(locked.identity, Format(folders, label, image));
  return OpenLog(folders, std::move(locked));
}

absl::StatusOr<LoadedMetadata> LoadStorage(const Storage& storage) {
  absl::StatusOr<LoadedMetadata> loaded = LoadMetadata(*storage.log, storage.log->committed());
  RETURN_IF_ERROR(WithRemedy(loaded.status()));
  return loaded;
}

std::unique_ptr<Metadata> EmptyMetadata(const Configuration& configuration, const Clock& clock) {
  return std::make_unique<Metadata>(CurrentUser(), configuration.Get(keys::kSuperuserGroup),
                                    clock.WallMillis());
}

}  // namespace tusk::namenode
