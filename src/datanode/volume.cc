#include "datanode/volume.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "common/log.h"

namespace tusk::datanode {
namespace {

constexpr std::string_view kBlocksFolder = "blocks";
constexpr std::string_view kIncomingFolder = "incoming";
constexpr std::string_view kStateFolder = "state";
constexpr std::array kSubfolders = {kBlocksFolder, kIncomingFolder, kStateFolder};

absl::Status RemoveIfPresent(Disk& disk, const Volume::Path& path) {
  const absl::Status status = disk.Remove(path);
  return Is(status, ErrorKind::kNotFound) ? absl::OkStatus() : status;
}

}  // namespace

absl::Status Volume::Attach(const StorageIdentity& identity) {
  RETURN_IF_ERROR(disk_.MakeDirectories(root_));
  ASSIGN_OR_RETURN(UniqueFd folder_lock, LockDirectory(root_));
  ASSIGN_OR_RETURN(const std::optional<StorageIdentity> found,
                   ReadStorageIdentity(disk_, root_, kStorageRole));
  RETURN_IF_ERROR(found ? CheckStorageIdentity(root_, *found, identity)
                        : WriteStorageIdentity(disk_, root_, identity));
  for (const std::string_view name : kSubfolders) RETURN_IF_ERROR(MakeSubfolder(root_ / name));
  RETURN_IF_ERROR(TryWriting());
  ASSIGN_OR_RETURN(const FileInfo info, disk_.Stat(root_));
  device_ = info.device;
  const std::lock_guard lock(mutex_);
  lock_ = std::move(folder_lock);
  made_folders_.clear();
  return absl::OkStatus();
}

void Volume::PutInService() {
  const std::lock_guard lock(mutex_);
  in_service_ = true;
  if (!std::exchange(last_failure_, {}).ok()) LogInfo("{} is back in service", root_.native());
}

void Volume::Detach(const absl::Status& cause) {
  const std::lock_guard lock(mutex_);
  in_service_ = false;
  lock_.Reset();
  if (std::exchange(last_failure_, cause) == cause) return;
  LogError("{} is out of service until its disk is mended or replaced: {}", root_.native(), cause);
}

bool Volume::attached() const {
  const std::lock_guard lock(mutex_);
  return lock_.valid();
}

absl::Status Volume::Check(const StorageIdentity& identity) {
  ASSIGN_OR_RETURN(const std::optional<StorageIdentity> found,
                   ReadStorageIdentity(disk_, root_, kStorageRole));
  if (!found) return Error(ErrorKind::kNotFound, "its contents have gone");
  RETURN_IF_ERROR(CheckStorageIdentity(root_, *found, identity));
  for (const std::string_view name : kSubfolders) {
    RETURN_IF_ERROR(disk_.Stat(root_ / name).status());
  }
  return in_doubt_.exchange(false) ? TryWriting() : absl::OkStatus();
}

absl::Status Volume::TryWriting() {
  const std::lock_guard lock(probe_mutex_);
  const absl::Status written = WriteFileAtomically(disk_, StatePath("probe"), "probe");
  return Is(written, ErrorKind::kNoSpace) ? absl::OkStatus() : written;
}

Volume::Path Volume::FolderOf(const Replica& replica) const {
  if (replica.state == ReplicaState::kTemporary) return root_ / kIncomingFolder;
  // Runs of ids share a folder, so that a new one is seldom needed.
  return root_ / kBlocksFolder / fmt::format("{:02x}", (replica.block_id >> 10) & 0xff);
}

Volume::Path Volume::DataPath(const Replica& replica) const {
  return FolderOf(replica) / (replica.state == ReplicaState::kTemporary
                                  ? fmt::format("copy_{}", replica.owner)
                                  : transfer::BlockName(replica.block_id));
}

Volume::Path Volume::SumsPath(const Replica& replica) const {
  if (replica.state == ReplicaState::kTemporary) return DataPath(replica).concat(".meta");
  return FolderOf(replica) / SumsFileName(replica);
}

Volume::Path Volume::StatePath(std::string_view name) const { return root_ / kStateFolder / name; }

bool Volume::HasBlocksFolder(Disk& disk, const Path& root) {
  return disk.Exists(root / kBlocksFolder);
}

absl::Status Volume::MakeFolderFor(const Replica& replica) {
  if (replica.state == ReplicaState::kTemporary) return absl::OkStatus();
  const Path folder = FolderOf(replica);
  const std::lock_guard lock(mutex_);
  if (made_folders_.contains(folder) && disk_.Exists(folder)) return absl::OkStatus();
  RETURN_IF_ERROR(MakeSubfolder(folder));
  made_folders_.insert(folder);
  return absl::OkStatus();
}

absl::Status Volume::MakeSubfolder(const Path& folder) {
  const absl::Status made = disk_.MakeDirectory(folder, 0700);
  if (!Is(made, ErrorKind::kAlreadyExists)) RETURN_IF_ERROR(made);
  return disk_.SyncDirectory(folder.parent_path());
}

absl::Status Volume::RemoveFiles(const Replica& replica) {
  RETURN_IF_ERROR(RemoveIfPresent(disk_, DataPath(replica)));
  return RemoveIfPresent(disk_, SumsPath(replica));
}

absl::StatusOr<std::vector<Replica>> Volume::Scan() {
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> copies, disk_.List(root_ / kIncomingFolder));
  for (const DirectoryEntry& entry : copies) {
    RETURN_IF_ERROR(disk_.RemoveTree(root_ / kIncomingFolder / entry.name));
  }
  std::vector<Replica> found;
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> folders, disk_.List(root_ / kBlocksFolder));
  for (const DirectoryEntry& entry : folders) {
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
    const absl::StatusOr<Prefix> contents = ContentsOnDisk(replica);
    if (!contents.ok()) {
      LogWarning("{} counts as empty: {}", DataPath(replica).native(), contents.status());
    }
    replica.EndAt(contents.value_or(Prefix()));
    found.push_back(replica);
  }
  for (const std::string& name : other_names) {
    LogWarning("{} is no part of a replica; remove it to free its space", (folder / name).native());
  }
  return absl::OkStatus();
}

absl::StatusOr<Prefix> Volume::ContentsOnDisk(const Replica& replica) const {
  if (replica.finalized()) {
    ASSIGN_OR_RETURN(const FileInfo info, disk_.Stat(DataPath(replica)));
    return Prefix{.length = info.size};
  }
  ASSIGN_OR_RETURN(const ReplicaFiles files, ReplicaFiles::Open(replica, OpenMode::kRead));
  return files.UntornPrefix();
}

absl::StatusOr<DiskSpace> Volume::Space() const {
  ASSIGN_OR_RETURN(DiskSpace space, disk_.Space(root_));
  space.capacity = std::max<int64_t>(space.capacity - reserved_bytes_, 0);
  space.available = std::max<int64_t>(space.available - reserved_bytes_, 0);
  space.available = std::max<int64_t>(space.available - held_bytes_, 0);
  return space;
}

bool Volume::TryHold(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const absl::StatusOr<DiskSpace> space = Watch(Space());
  if (!space.ok() || space->available < std::max<int64_t>(bytes, 1)) return false;
  Hold(bytes);
  return true;
}

void Volume::AddSuspect(int64_t block_id) {
  const std::lock_guard lock(mutex_);
  suspects_.insert(block_id);
}

std::optional<int64_t> Volume::TakeSuspect() {
  const std::lock_guard lock(mutex_);
  if (suspects_.empty()) return std::nullopt;
  return suspects_.extract(suspects_.begin()).value();
}

}  // namespace tusk::datanode
