// One copy of a block, and the two files that hold it. docs/datanode.md gives their formats.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/disk.h"
#include "transfer/protocol.h"

namespace tusk::datanode {

class Volume;

enum class ReplicaState : uint8_t {
  kFinalized,     // Whole and on disk.
  kBeingWritten,  // Its writer may have gone since.
  kInterrupted,   // Was being written when the DataNode last stopped.
  kTemporary,     // A copy that is still arriving. Only its writer knows of it.
};

// The first bytes of a replica. The CRC of a short last chunk is overwritten as the chunk grows, so
// it has to be remembered with the length.
struct Prefix {
  int64_t length = 0;
  uint32_t last_sum = 0;  // Means nothing if the last chunk is whole.
};

struct Replica {
  int64_t block_id = 0;
  int64_t generation_stamp = 0;
  int64_t length = 0;
  int64_t visible_length = 0;  // What all later nodes of the pipeline have too.
  Volume* volume = nullptr;
  // Changes whenever the replica changes hands. Only the ReplicaWriter that has it may write.
  uint64_t owner = 0;
  // As in Prefix, for the two lengths. Those of a finalized replica are read when it is opened.
  uint32_t last_sum = 0;
  uint32_t visible_sum = 0;
  ReplicaState state = ReplicaState::kFinalized;

  bool finalized() const { return state == ReplicaState::kFinalized; }
  Prefix stored() const { return {length, last_sum}; }
  Prefix visible() const { return {visible_length, visible_sum}; }
  // Makes `prefix` all that is stored, and all visible.
  void EndAt(Prefix prefix) {
    length = visible_length = prefix.length;
    last_sum = visible_sum = prefix.last_sum;
  }
};

// The checksum file's name carries the generation stamp and whether the replica is finalized, so
// one rename changes both.
std::string SumsFileName(const Replica& replica);
std::optional<Replica> ParseSumsFileName(std::string_view name);

// Whether a replica found on disk supersedes another of the same block.
bool Supersedes(const Replica& a, const Replica& b);

// A replica's open files.
struct ReplicaFiles {
  static absl::StatusOr<ReplicaFiles> Create(const Replica& replica,
                                             const transfer::ChunkChecksum& checksum);
  static absl::StatusOr<ReplicaFiles> Open(const Replica& replica, OpenMode mode);

  // Each takes the offset in the block of the first chunk.
  absl::Status ReadSums(int64_t offset, std::span<char> buffer) const;
  absl::Status WriteSums(int64_t offset, std::string_view bytes) const;

  // Records that the prefix is durable, with a second copy of its last CRC, which later writes
  // leave alone. Its data and checksums must be synced already.
  absl::Status WriteAnchor(Prefix prefix) const;
  // Drops all that follows `prefix`.
  absl::Status CutTo(Prefix prefix) const;
  absl::Status Sync() const;

  // All but a torn tail: the longest prefix that matches its checksums, or the durable one, damaged
  // or not, if that is longer. Reads all of it.
  absl::StatusOr<Prefix> UntornPrefix() const;

  std::unique_ptr<File> data;
  std::unique_ptr<File> sums;
  transfer::ChunkChecksum checksum;
};

// A replica as it was when opened. It stays readable if the replica grows or is deleted. Offsets
// are at the start of a chunk, and ranges end at the end of a chunk or of the replica.
struct OpenReplica {
  // Nothing may be renaming the replica or reopening it meanwhile.
  static absl::StatusOr<OpenReplica> Open(const Replica& replica, OpenMode mode = OpenMode::kRead);

  // The checksums of `size` bytes.
  absl::Status ReadSums(int64_t offset, int64_t size, std::span<char> sums) const;
  // Reads at least one chunk, and about `size` bytes unless the replica ends first. kChecksum if
  // any of them is damaged.
  absl::StatusOr<transfer::Packet> ReadVerified(int64_t offset, int64_t size,
                                                transfer::PacketBuffer& buffer) const;
  absl::Status VerifyFrom(int64_t offset) const;
  // `length` is any up to the replica's. Verifies the chunk that it ends in, so that the new CRC
  // cannot hide damage.
  absl::StatusOr<Prefix> PrefixOf(int64_t length) const;

  Replica replica;
  ReplicaFiles files;
};

}  // namespace tusk::datanode
