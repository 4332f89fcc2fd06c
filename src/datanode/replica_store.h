#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "datanode/replica.h"
#include "datanode/volume.h"
#include "proto/datanode_namenode.pb.h"

namespace tusk::datanode {

class ReplicaWriter;

// A replica as it was when opened. It stays readable if the replica grows or is deleted.
struct OpenReplica {
  Replica replica;
  ReplicaFiles files;
};

// All of a DataNode's replicas, at most one of each block. Thread-safe; a slow disk delays only
// the calls that touch it. It must outlive its writers.
class ReplicaStore {
 public:
  // Told the id of a block whose replica was finalized, deleted or left unfinished. Must not block.
  using ChangeListener = std::function<void(int64_t block_id)>;

  static absl::StatusOr<std::unique_ptr<ReplicaStore>> Load(Storage storage,
                                                            ChangeListener on_change);

  const StorageIdentity& identity() const { return storage_.identity; }

  // Starts a replica on the next volume in turn that has room for `block.num_bytes()`.
  absl::StatusOr<std::unique_ptr<ReplicaWriter>> Create(const pb::ExtendedBlock& block,
                                                        const transfer::ChunkChecksum& checksum);
  // kReplicaNotFound unless the replica has the block's generation stamp or a newer one.
  absl::StatusOr<Replica> FindCurrent(const pb::ExtendedBlock& block) const;
  absl::StatusOr<OpenReplica> Open(const pb::ExtendedBlock& block);
  // Fails any write in progress. A missing replica is success.
  absl::Status Delete(int64_t block_id);

  std::optional<Replica> Find(int64_t block_id) const;
  std::vector<int64_t> BlockIds() const;
  pb::DataNodeUsage Usage() const;

 private:
  friend class ReplicaWriter;

  ReplicaStore(Storage storage, ChangeListener on_change)
      : storage_(std::move(storage)), on_change_(std::move(on_change)) {}

  absl::Status CheckPool(const pb::ExtendedBlock& block) const;
  absl::StatusOr<Volume*> ChooseVolume(int64_t bytes);
  // Held while a replica's files are made, opened, renamed or removed. Taken before `mutex_`.
  std::mutex& NameLock(int64_t block_id) { return name_locks_[block_id & 0xff]; }
  // Records a writer's progress, unless the replica is no longer that writer's.
  absl::Status Publish(const Replica& replica);

  const Storage storage_;
  const ChangeListener on_change_;
  std::atomic<size_t> next_volume_ = 0;
  std::atomic<uint64_t> last_writer_ = 0;
  std::array<std::mutex, 0x100> name_locks_;

  mutable std::mutex mutex_;
  absl::flat_hash_map<int64_t, Replica> replicas_;
  int64_t used_bytes_ = 0;
};

// Writes one replica. Not thread-safe. After an error it can only be destroyed. Destroying it
// without Finalize leaves the replica unfinished, for the NameNode to recover or delete.
class ReplicaWriter {
 public:
  ReplicaWriter(ReplicaStore& store, const Replica& replica, ReplicaFiles files,
                int64_t reserved_bytes);
  ~ReplicaWriter();
  ReplicaWriter(const ReplicaWriter&) = delete;
  ReplicaWriter& operator=(const ReplicaWriter&) = delete;

  // Stores a packet's data and checksums, without verifying them. It may repeat stored bytes from
  // the start of a chunk, as after a flush. One that starts inside a chunk must end in that chunk.
  absl::Status Write(int64_t offset, std::string_view data, std::string_view sums);
  // Lets readers see that much.
  absl::Status Acknowledge(int64_t length);
  // Makes all that was written survive power loss.
  absl::Status Sync();
  // Likewise, and marks the replica as whole.
  absl::Status Finalize();

  int64_t length() const { return replica_.length; }

 private:
  absl::Status SyncContents();
  void StartWriteback();

  ReplicaStore& store_;
  Replica replica_;
  ReplicaFiles files_;
  const int64_t reserved_bytes_;
  int64_t written_back_ = 0;
  bool names_synced_ = false;
};

}  // namespace tusk::datanode
