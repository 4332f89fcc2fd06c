#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "common/disk.h"
#include "common/storage_identity.h"
#include "datanode/replica.h"

namespace tusk::datanode {

inline constexpr std::string_view kStorageRole = "datanode";

// One of the DataNode's folders: where its replicas' files go, how much room it has, and whether it
// works. The disk under it may fail and be replaced. Thread-safe.
//
// Only Attach makes anything in the folder itself. So when the disk is unmounted, every write fails
// for want of its subfolder, and none lands on the disk that holds the mount point.
class Volume {
 public:
  using Path = std::filesystem::path;

  // `reserved_bytes` of the disk are left for other uses.
  Volume(Disk& disk, Path root, int64_t reserved_bytes)
      : disk_(disk), root_(std::move(root)), reserved_bytes_(reserved_bytes) {}

  Disk& disk() const { return disk_; }
  const Path& root() const { return root_; }
  uint64_t device() const { return device_; }

  // Locks the folder, and formats it if it is empty or missing.
  absl::Status Attach(const StorageIdentity& identity);
  // Finds the replicas, makes their names durable, and clears away what a crash left half made.
  absl::StatusOr<std::vector<Replica>> Scan();
  void PutInService();
  // Lets go of the folder, and logs why unless that is no news.
  void Detach(const absl::Status& cause);
  bool attached() const;
  bool in_service() const { return in_service_; }

  // Whether the folder is still the one that was attached and, after an error that Watch saw,
  // whether it can be written. A full disk passes.
  absl::Status Check(const StorageIdentity& identity);
  // Passes on the result of work on this volume's files.
  template <typename Result>
  Result Watch(Result result) {
    if (!result.ok()) in_doubt_ = true;
    return result;
  }

  Path FolderOf(const Replica& replica) const;
  Path DataPath(const Replica& replica) const;
  Path SumsPath(const Replica& replica) const;
  // For the DataNode's own records.
  Path StatePath(std::string_view name) const;
  static bool HasBlocksFolder(Disk& disk, const Path& root);
  // Durably.
  absl::Status MakeFolderFor(const Replica& replica);
  // Missing files are success. A crash may bring the replica back, to be reported again.
  absl::Status RemoveFiles(const Replica& replica);

  // Less the reserved bytes, and the room that is held.
  absl::StatusOr<DiskSpace> Space() const;
  // Holds room for bytes that are yet to be written, if there is that much.
  bool TryHold(int64_t bytes);
  // Negative to give the room back.
  void Hold(int64_t bytes) { held_bytes_ += bytes; }
  int64_t held_bytes() const { return held_bytes_; }

  // Blocks for the scanner to verify before any others.
  void AddSuspect(int64_t block_id);
  std::optional<int64_t> TakeSuspect();

 private:
  absl::Status MakeSubfolder(const Path& folder);
  absl::Status TryWriting();
  absl::Status ScanFolder(const Path& folder, std::vector<Replica>& found);
  absl::StatusOr<Prefix> ContentsOnDisk(const Replica& replica) const;

  Disk& disk_;
  const Path root_;
  const int64_t reserved_bytes_;
  std::atomic<uint64_t> device_ = 0;
  std::atomic<bool> in_service_ = false;
  std::atomic<bool> in_doubt_ = false;
  std::atomic<int64_t> held_bytes_ = 0;

  std::mutex probe_mutex_;
  mutable std::mutex mutex_;
  UniqueFd lock_;
  absl::Status last_failure_;
  std::set<Path> made_folders_;
  std::set<int64_t> suspects_;
};

}  // namespace tusk::datanode
