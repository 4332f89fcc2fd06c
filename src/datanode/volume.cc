#include "datanode/volume.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "common/log.h"
#include "common/system.h"
#include "transfer/protocol.h"

namespace tusk::datanode {
namespace {

constexpr std::string_view kRole = "datanode";
constexpr std::string_view kBlocksFolder = "blocks";

// Completes `expected` from the first folder that is formatted, and holds all the others to it.
// Returns those that are not formatted.
absl::StatusOr<std::vector<Volume::Path>> MatchIdentities(Disk& disk,
                                                          const std::vector<Volume::Path>& folders,
                                                          StorageIdentity& expected) {
  std::vector<Volume::Path> unformatted;
  for (const Volume::Path& folder : folders) {
    ASSIGN_OR_RETURN(const std::optional<StorageIdentity> found,
                     ReadStorageIdentity(disk, folder, kRole));
    if (!found) {
      unformatted.push_back(folder);
      continue;
    }
    if (expected.cluster_id.empty()) expected = *found;
    if (expected.uuid.empty()) expected.uuid = found->uuid;
    RETURN_IF_ERROR(CheckStorageIdentity(folder, *found, expected));
  }
  return unformatted;
}

absl::Status RemoveIfPresent(Disk& disk, const Volume::Path& path) {
  const absl::Status status = disk.Remove(path);
  return Is(status, ErrorKind::kNotFound) ? absl::OkStatus() : status;
}

}  // namespace

Volume::Path Volume::FolderOf(const Replica& replica) const {
  // Runs of ids share a folder, so that a new one is seldom needed.
  return root_ / kBlocksFolder / fmt::format("{:02x}", (replica.block_id >> 10) & 0xff);
}

Volume::Path Volume::DataPath(const Replica& replica) const {
  return FolderOf(replica) / transfer::BlockName(replica.block_id);
}

Volume::Path Volume::SumsPath(const Replica& replica) const {
  return FolderOf(replica) / SumsFileName(replica);
}

absl::Status Volume::MakeFolderFor(const Replica& replica) {
  const Path folder = FolderOf(replica);
  const std::lock_guard lock(mutex_);
  if (made_folders_.contains(folder)) return absl::OkStatus();
  // Never the root: if that has gone, so has the disk.
  for (const Path& level : {folder.parent_path(), folder}) {
    const absl::Status made = disk_.MakeDirectory(level, 0700);
    if (!Is(made, ErrorKind::kAlreadyExists)) RETURN_IF_ERROR(made);
    RETURN_IF_ERROR(disk_.SyncDirectory(level.parent_path()));
  }
  made_folders_.insert(folder);
  return absl::OkStatus();
}

absl::Status Volume::RemoveFiles(const Replica& replica) {
  RETURN_IF_ERROR(RemoveIfPresent(disk_, DataPath(replica)));
  return RemoveIfPresent(disk_, SumsPath(replica));
}

absl::StatusOr<std::vector<Replica>> Volume::Scan() {
  std::vector<Replica> found;
  const absl::StatusOr<std::vector<DirectoryEntry>> folders = disk_.List(root_ / kBlocksFolder);
  if (Is(folders.status(), ErrorKind::kNotFound)) return found;
  RETURN_IF_ERROR(folders.status());
  for (const DirectoryEntry& entry : *folders) {
    if (entry.is_directory) RETURN_IF_ERROR(ScanFolder(root_ / kBlocksFolder / entry.name, found));
  }
  return found;
}

absl::Status Volume::ScanFolder(const Path& folder, std::vector<Replica>& found) {
  // A killed process may have finalized a replica without syncing its name.
  RETURN_IF_ERROR(disk_.SyncDirectory(folder));
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries, disk_.List(folder));
  std::map<int64_t, Replica> replicas;
  std::set<std::string> other_names;
  for (const DirectoryEntry& entry : entries) {
    std::optional<Replica> replica = ParseSumsFileName(entry.name);
    if (!replica || FolderOf(*replica) != folder) {
      other_names.insert(entry.name);
      continue;
    }
    const auto [kept, is_only] = replicas.try_emplace(replica->block_id, *replica);
    if (is_only) continue;
    if (Supersedes(*replica, kept->second)) std::swap(*replica, kept->second);
    RETURN_IF_ERROR(disk_.Remove(SumsPath(*replica)));
  }
  for (auto& [block_id, replica] : replicas) {
    // The checksum file is made first and removed last.
    if (other_names.erase(transfer::BlockName(block_id)) == 0) {
      RETURN_IF_ERROR(disk_.Remove(SumsPath(replica)));
      continue;
    }
    replica.volume = this;
    const absl::StatusOr<int64_t> length = LengthOnDisk(replica);
    if (!length.ok()) {
      LogWarning("{} counts as empty: {}", DataPath(replica).native(), length.status());
    }
    replica.length = replica.visible_length = length.value_or(0);
    found.push_back(replica);
  }
  for (const std::string& name : other_names) {
    LogWarning("{} is no part of a replica; remove it to free its space", (folder / name).native());
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Volume::LengthOnDisk(const Replica& replica) const {
  if (replica.finalized()) {
    ASSIGN_OR_RETURN(const FileInfo info, disk_.Stat(DataPath(replica)));
    return info.size;
  }
  ASSIGN_OR_RETURN(const ReplicaFiles files, ReplicaFiles::OpenToRead(replica));
  return files.IntactLength();
}

absl::StatusOr<DiskSpace> Volume::Space() const {
  ASSIGN_OR_RETURN(DiskSpace space, disk_.Space(root_));
  space.available = std::max<int64_t>(space.available - reserved_, 0);
  return space;
}

bool Supersedes(const Replica& a, const Replica& b) {
  return std::tuple(a.generation_stamp, a.finalized(), a.length) >
         std::tuple(b.generation_stamp, b.finalized(), b.length);
}

absl::StatusOr<std::vector<Volume::Path>> CheckDataFolders(
    Disk& disk, const std::vector<std::string>& entries) {
  if (entries.empty()) {
    return Error(ErrorKind::kInvalidArgument,
                 "dfs.datanode.data.dir is not set; list the folders for replicas in "
                 "hdfs-site.xml, one on each disk");
  }
  std::vector<Volume::Path> folders;
  for (std::string_view entry : entries) {
    // Hadoop's storage types, such as [SSD], are all treated alike.
    if (entry.starts_with('[')) entry.remove_prefix(entry.find(']') + 1);
    ASSIGN_OR_RETURN(const Volume::Path folder, ParseStorageFolder(entry));
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  StorageIdentity identity;
  RETURN_IF_ERROR(MatchIdentities(disk, folders, identity).status());
  return folders;
}

absl::StatusOr<Storage> OpenStorage(Disk& disk, const std::vector<Volume::Path>& folders,
                                    const std::string& cluster_id, const std::string& block_pool) {
  Storage storage{
      .identity = {.role = std::string(kRole), .cluster_id = cluster_id, .block_pool = block_pool}};
  RETURN_IF_ERROR(MatchIdentities(disk, folders, storage.identity).status());
  for (const Volume::Path& folder : folders) {
    RETURN_IF_ERROR(disk.MakeDirectories(folder));
    ASSIGN_OR_RETURN(UniqueFd lock, LockDirectory(folder));
    ASSIGN_OR_RETURN(const FileInfo info, disk.Stat(folder));
    storage.volumes.push_back(std::make_unique<Volume>(disk, folder, std::move(lock), info.device));
  }
  // Again, now that no other process can be formatting them.
  ASSIGN_OR_RETURN(const std::vector<Volume::Path> unformatted,
                   MatchIdentities(disk, folders, storage.identity));
  if (storage.identity.uuid.empty()) storage.identity.uuid = RandomUuid();
  for (const Volume::Path& folder : unformatted) {
    RETURN_IF_ERROR(WriteStorageIdentity(disk, folder, storage.identity));
  }
  return storage;
}

}  // namespace tusk::datanode
