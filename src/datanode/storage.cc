#include "datanode/storage.h"

#include <algorithm>

#include "common/system.h"

namespace tusk::datanode {
namespace {

using Path = Volume::Path;

constexpr std::string_view kPoolPrefix = "pool-";

bool HoldsOnlyPools(Disk& disk, const Path& folder) {
  const auto entries = disk.List(folder).value_or(std::vector<DirectoryEntry>());
  return !HasStorageIdentity(disk, folder) && std::ranges::any_of(entries, [](const auto& entry) {
    return entry.name.starts_with(kPoolPrefix);
  });
}

// Tells a folder that is not this DataNode's to use from a disk that has failed.
bool IsMisconfigured(const absl::Status& status) {
  return Is(status, ErrorKind::kInvalidArgument) || Is(status, ErrorKind::kAlreadyExists);
}

absl::StatusOr<std::optional<StorageIdentity>> ReadIdentity(Disk& disk, const Path& folder) {
  if (Volume::HasBlocksFolder(disk, folder) && !disk.Exists(folder / "identity")) {
    return Error(ErrorKind::kCorrupt,
                 "it has blocks but no identity file; copy that of another of this DataNode's "
                 "folders, or empty it");
  }
  return ReadStorageIdentity(disk, folder, kStorageRole);
}

// Completes `expected` from the first folder that is formatted, and holds all the others to it.
// Returns those that are formatted and can be read.
absl::StatusOr<std::vector<Path>> MatchIdentities(Disk& disk, const std::vector<Path>& folders,
                                                  StorageIdentity& expected) {
  std::vector<Path> formatted;
  for (const Path& folder : folders) {
    const absl::StatusOr<std::optional<StorageIdentity>> read = ReadIdentity(disk, folder);
    if (IsMisconfigured(read.status())) return read.status();
    const std::optional<StorageIdentity> found = read.value_or(std::nullopt);
    if (!found) continue;
    if (expected.cluster_id.empty()) expected = *found;
    if (expected.uuid.empty()) expected.uuid = found->uuid;
    RETURN_IF_ERROR(CheckStorageIdentity(folder, *found, expected));
    formatted.push_back(folder);
  }
  return formatted;
}

}  // namespace

absl::Status Storage::Attach(Volume& volume) {
  ASSIGN_OR_RETURN(const std::optional<StorageIdentity> found,
                   ReadIdentity(volume.disk(), volume.root()));
  if (!found) RETURN_IF_ERROR(mounts.CheckMounted(volume));
  RETURN_IF_ERROR(volume.Attach(identity));
  mounts.Learn(volume);
  for (const std::unique_ptr<Volume>& each : volumes) {
    if (each->attached()) mounts.Save(*each).IgnoreError();  // The others have it too.
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Path>> CheckDataFolders(Disk& disk,
                                                   const std::vector<std::string>& entries) {
  if (entries.empty()) {
    return Error(ErrorKind::kInvalidArgument,
                 "dfs.datanode.data.dir is not set; list the folders for replicas in "
                 "hdfs-site.xml, one on each disk");
  }
  std::vector<Path> folders;
  for (std::string_view entry : entries) {
    // Hadoop's storage types, such as [SSD], are all treated alike.
    if (entry.starts_with('[')) entry.remove_prefix(entry.find(']') + 1);
    ASSIGN_OR_RETURN(const Path folder, ParseStorageFolder(entry));
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  std::vector<Path> plain = folders;
  std::erase_if(plain, [&](const Path& folder) { return HoldsOnlyPools(disk, folder); });
  StorageIdentity identity;
  RETURN_IF_ERROR(MatchIdentities(disk, plain, identity).status());
  return folders;
}

std::vector<Path> FoldersOfPool(Disk& disk, std::vector<Path> folders,
                                const std::string& nameservice, const std::string& block_pool,
                                bool is_alone) {
  for (Path& folder : folders) {
    const Path own = folder / fmt::format("{}{}", kPoolPrefix, nameservice);
    const auto found = ReadStorageIdentity(disk, folder, kStorageRole).value_or(std::nullopt);
    if (found && found->block_pool == block_pool) continue;
    if (!is_alone || disk.Exists(own)) folder = own;
  }
  return folders;
}

absl::StatusOr<Storage> OpenStorage(Disk& disk, const std::vector<Path>& folders,
                                    const std::string& cluster_id, const std::string& block_pool,
                                    int64_t reserved_bytes) {
  Storage storage{.identity = {.role = std::string(kStorageRole),
                               .cluster_id = cluster_id,
                               .block_pool = block_pool}};
  ASSIGN_OR_RETURN(const std::vector<Path> formatted,
                   MatchIdentities(disk, folders, storage.identity));
  if (storage.identity.uuid.empty()) storage.identity.uuid = RandomUuid();

  std::vector<Volume*> order;
  for (const Path& folder : folders) {
    storage.volumes.push_back(std::make_unique<Volume>(disk, folder, reserved_bytes));
    order.push_back(storage.volumes.back().get());
    storage.mounts.Recall(*order.back());
  }
  // So that nothing is formatted if another process is using the others.
  std::ranges::stable_partition(
      order, [&](const Volume* volume) { return std::ranges::count(formatted, volume->root()); });
  absl::Status failure;
  for (Volume* volume : order) {
    absl::Status attached = storage.Attach(*volume);
    if (IsMisconfigured(attached)) return attached;
    if (!attached.ok()) volume->Detach(attached);
    failure.Update(attached);
  }
  if (std::ranges::any_of(order, &Volume::attached)) return storage;
  return WithContext(failure, "no folder of dfs.datanode.data.dir can be used");
}

}  // namespace tusk::datanode
