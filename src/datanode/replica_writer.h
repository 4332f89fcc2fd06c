#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>

#include "datanode/replica.h"

namespace tusk::datanode {

class ReplicaStore;

// Writes one replica, until another writer, a recovery or a deletion takes it away: from then on
// every call fails and touches nothing. Not thread-safe. After an error it can only be destroyed.
// Destroying it early leaves the replica unfinished, for the NameNode to recover or delete, and
// removes a copy.
class ReplicaWriter {
 public:
  // Takes over `held_bytes` of room that the volume holds for it.
  ReplicaWriter(ReplicaStore& store, const Replica& replica, ReplicaFiles files,
                int64_t held_bytes);
  ~ReplicaWriter();
  ReplicaWriter(const ReplicaWriter&) = delete;
  ReplicaWriter& operator=(const ReplicaWriter&) = delete;

  // Stores a packet's data and checksums, without verifying them. It may repeat stored bytes from
  // the start of a chunk, as after a flush. One that starts inside a chunk must end in that chunk.
  absl::Status Write(int64_t offset, std::string_view data, std::string_view sums);
  // Stores data that the caller has verified, under checksums of this writer's making.
  absl::Status WriteVerified(int64_t offset, std::string_view data);
  // Lets readers see what stored() once returned.
  absl::Status Acknowledge(Prefix prefix);
  // Makes all that was written survive power loss, whatever is written later.
  absl::Status Sync();
  // Likewise, and marks the replica as whole.
  absl::Status Finalize();
  // Syncs a copy, and makes it the block's replica unless that has a newer stamp.
  absl::Status FinishCopy(ReplicaState state);

  int64_t length() const { return replica_.length; }
  int64_t generation_stamp() const { return replica_.generation_stamp; }
  Prefix stored() const { return replica_.stored(); }
  const transfer::ChunkChecksum& checksum() const { return files_.checksum; }
  bool is_copy() const { return replica_.state == ReplicaState::kTemporary; }

 private:
  // The block's lock, provided that the replica is still this writer's.
  absl::StatusOr<std::unique_lock<std::mutex>> Claim();
  absl::Status Publish();
  // `sums` starts with that of the chunk that `data` starts in.
  absl::Status Append(std::string_view data, std::string_view sums);
  absl::Status CannotFollow(int64_t offset, int64_t end) const;

  ReplicaStore& store_;
  Volume& volume_;
  Replica replica_;
  ReplicaFiles files_;
  int64_t held_bytes_;
  int64_t written_back_;
  bool names_synced_ = false;
};

}  // namespace tusk::datanode
