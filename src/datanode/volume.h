#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "common/disk.h"
#include "common/storage_identity.h"
#include "datanode/replica.h"

namespace tusk::datanode {

// One of the DataNode's folders: where its replicas' files go, and how much room it has.
// Thread-safe.
class Volume {
 public:
  using Path = std::filesystem::path;

  Volume(Disk& disk, Path root, UniqueFd lock, uint64_t device)
      : disk_(disk), root_(std::move(root)), lock_(std::move(lock)), device_(device) {}

  Disk& disk() const { return disk_; }
  const Path& root() const { return root_; }
  uint64_t device() const { return device_; }

  Path FolderOf(const Replica& replica) const;
  Path DataPath(const Replica& replica) const;
  Path SumsPath(const Replica& replica) const;
  // Durably.
  absl::Status MakeFolderFor(const Replica& replica);
  // Missing files are success. A crash may bring the replica back, to be reported again.
  absl::Status RemoveFiles(const Replica& replica);

  // Finds the replicas, makes their names durable, and clears away what a crash left half made.
  absl::StatusOr<std::vector<Replica>> Scan();

  // Less the room promised to blocks that are being written.
  absl::StatusOr<DiskSpace> Space() const;
  // Negative to give the room back.
  void Reserve(int64_t bytes) { reserved_ += bytes; }

 private:
  absl::Status ScanFolder(const Path& folder, std::vector<Replica>& found);
  absl::StatusOr<int64_t> LengthOnDisk(const Replica& replica) const;

  Disk& disk_;
  const Path root_;
  const UniqueFd lock_;
  const uint64_t device_;
  std::atomic<int64_t> reserved_ = 0;
  std::mutex mutex_;
  std::set<Path> made_folders_;
};

// Whether a replica found on disk supersedes another of the same block.
bool Supersedes(const Replica& a, const Replica& b);

// A DataNode's folders, locked and formatted.
struct Storage {
  StorageIdentity identity;
  std::vector<std::unique_ptr<Volume>> volumes;
};

// The folders that dfs.datanode.data.dir lists. Refuses those that no DataNode could use together.
// Writes nothing.
absl::StatusOr<std::vector<Volume::Path>> CheckDataFolders(Disk& disk,
                                                           const std::vector<std::string>& entries);
// Formats the empty folders, unless one of the others belongs to another cluster.
absl::StatusOr<Storage> OpenStorage(Disk& disk, const std::vector<Volume::Path>& folders,
                                    const std::string& cluster_id, const std::string& block_pool);

}  // namespace tusk::datanode
