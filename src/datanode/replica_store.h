#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "datanode/replica.h"
#include "datanode/replica_writer.h"
#include "datanode/storage.h"
#include "proto/datanode_namenode.pb.h"

namespace tusk::datanode {

// What a writer that takes over a replica knows of it.
struct Takeover {
  int64_t new_stamp = 0;
  int64_t acknowledged_bytes = 0;
  int64_t sent_bytes = 0;
};

// All of a DataNode's replicas, at most one of each block. Thread-safe; a slow disk delays only
// the calls that touch it. It must outlive its writers.
class ReplicaStore {
 public:
  // They must not block.
  struct Listeners {
    // The block's replica was finalized, deleted, lost, found or left unfinished.
    std::function<void(int64_t block_id)> on_change = [](int64_t) {};
    std::function<void(const Replica&)> on_damage = [](const Replica&) {};
  };

  static std::unique_ptr<ReplicaStore> Load(Storage storage, Listeners listeners);

  const StorageIdentity& identity() const { return storage_.identity; }
  const std::vector<std::unique_ptr<Volume>>& volumes() const { return storage_.volumes; }

  // Starts a replica on the next volume in turn that has room for `block.num_bytes()`.
  absl::StatusOr<std::unique_ptr<ReplicaWriter>> Create(const pb::ExtendedBlock& block,
                                                        const transfer::ChunkChecksum& checksum);
  // Likewise, but nothing sees it until ReplicaWriter::FinishCopy.
  absl::StatusOr<std::unique_ptr<ReplicaWriter>> CreateCopy(
      const pb::ExtendedBlock& block, const transfer::ChunkChecksum& checksum);
  // For an append, or the recovery of a pipeline. Stops any other writer, drops the bytes that were
  // not acknowledged here, and gives the replica the new stamp. A refusal changes nothing.
  absl::StatusOr<std::unique_ptr<ReplicaWriter>> Reopen(const pb::ExtendedBlock& block,
                                                        const Takeover& takeover);

  // The two steps of block recovery, as datanode_namenode.proto describes them. Freeze returns the
  // replica, if there is one.
  absl::StatusOr<std::optional<Replica>> Freeze(int64_t block_id, int64_t recovery_stamp);
  absl::Status Seal(int64_t block_id, int64_t recovery_stamp, int64_t length);

  // Fails any write in progress. Keeps a replica with a stamp above `newest_stamp`. A missing
  // replica is success.
  absl::Status Delete(int64_t block_id, int64_t newest_stamp = INT64_MAX);

  // kReplicaNotFound unless the replica has the block's generation stamp or a newer one.
  absl::StatusOr<Replica> FindCurrent(const pb::ExtendedBlock& block) const;
  // Fails if that is less than `block.num_bytes()`, which the block is known to have.
  absl::StatusOr<int64_t> VisibleLength(const pb::ExtendedBlock& block) const;
  absl::StatusOr<OpenReplica> Open(const pb::ExtendedBlock& block);
  // Of any stamp. A failure is for the caller to judge.
  absl::StatusOr<OpenReplica> Open(int64_t block_id);
  std::optional<Replica> Find(int64_t block_id) const;
  // Sorted. Only those on `volume`, if it is given.
  std::vector<int64_t> BlockIds(const Volume* volume = nullptr) const;
  pb::DataNodeUsage Usage() const;

  // Judges a failure to read or verify a replica. Returns true, having told the listener, if the
  // fault is the replica's own and not its volume's, this process's, or that of a change since.
  bool ConfirmDamage(const Replica& replica, const absl::Status& failure);
  // Takes the volume out of service if it has failed, and back in if it works again or has been
  // replaced. Call it now and then, from one thread for each volume.
  void Inspect(Volume& volume);

 private:
  friend class ReplicaWriter;

  ReplicaStore(Storage storage, Listeners listeners)
      : storage_(std::move(storage)), listeners_(std::move(listeners)) {}

  absl::Status CheckPool(const pb::ExtendedBlock& block) const;
  absl::StatusOr<std::unique_ptr<ReplicaWriter>> Start(const pb::ExtendedBlock& block,
                                                       const transfer::ChunkChecksum& checksum,
                                                       ReplicaState state);

  // Held while a replica's files are made, opened, changed, renamed or removed, so no write lands
  // after the replica has changed hands. Taken before `mutex_`.
  std::mutex& BlockLock(int64_t block_id) { return block_locks_[block_id & 0xff]; }

  // These need the block's lock.
  absl::Status CheckStamp(int64_t block_id, int64_t stamp) const;
  absl::Status CheckOwner(const Replica& replica) const;
  // Records the replica in place of any other of its block.
  absl::Status Publish(const Replica& replica);
  // Durably gives `replica` the name of `changed`, publishes it and assigns it.
  absl::Status Rename(Replica& replica, const Replica& changed);
  // Makes `open` an unfinished replica of `prefix` and `stamp`, which no crash can make shorter.
  absl::Status Cut(OpenReplica& open, Prefix prefix, int64_t stamp);
  // Puts a synced copy in the place of any other replica.
  absl::Status Install(const Replica& copy, ReplicaState state);
  absl::Status Remove(int64_t block_id);

  // Whether the volume is in service after a check.
  bool CheckVolume(Volume& volume);
  absl::Status Admit(Volume& volume);
  void AdmitReplica(Replica found);

  Storage storage_;
  const Listeners listeners_;
  std::atomic<size_t> next_volume_ = 0;
  std::atomic<uint64_t> last_owner_ = 0;
  std::array<std::mutex, 0x100> block_locks_;
  std::mutex attach_mutex_;  // Held while a volume joins or leaves. Taken first.

  mutable std::mutex mutex_;
  absl::flat_hash_map<int64_t, Replica> replicas_;
  absl::btree_map<int64_t, int64_t> recovery_stamps_;  // Of frozen blocks.
  int64_t used_bytes_ = 0;
};

}  // namespace tusk::datanode
