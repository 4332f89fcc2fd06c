#pragma once

#include <memory>
#include <string>
#include <vector>

#include "datanode/mount_guard.h"
#include "datanode/volume.h"

namespace tusk::datanode {

// A DataNode's folders. Those that work are attached.
struct Storage {
  // Refuses to format a folder whose disk is not mounted. Not thread-safe.
  absl::Status Attach(Volume& volume);

  StorageIdentity identity;
  std::vector<std::unique_ptr<Volume>> volumes;
  MountGuard mounts;
};

// The folders that dfs.datanode.data.dir lists. Refuses those that no DataNode could use together.
// Writes nothing.
absl::StatusOr<std::vector<Volume::Path>> CheckDataFolders(Disk& disk,
                                                           const std::vector<std::string>& entries);
// Where in each of `folders` a nameservice keeps its replicas. That is the folder itself if the
// pool has been there since before federation, or if there is no other. Otherwise it is a
// subfolder.
std::vector<Volume::Path> FoldersOfPool(Disk& disk, std::vector<Volume::Path> folders,
                                        const std::string& nameservice,
                                        const std::string& block_pool, bool is_alone);
// Formats the empty folders, unless one of the others belongs to another cluster or process. Fails
// for a bad disk only if there is no good one.
absl::StatusOr<Storage> OpenStorage(Disk& disk, const std::vector<Volume::Path>& folders,
                                    const std::string& cluster_id, const std::string& block_pool,
                                    int64_t reserved_bytes = 0);

}  // namespace tusk::datanode
