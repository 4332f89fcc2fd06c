// One copy of a block, and the two files that hold it. docs/datanode.md gives their formats.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/disk.h"
#include "transfer/checksum.h"

namespace tusk::datanode {

class Volume;

enum class ReplicaState : uint8_t {
  kFinalized,     // Whole and on disk.
  kBeingWritten,  // Its writer may have gone since.
  kInterrupted,   // Was being written when the DataNode last stopped.
};

struct Replica {
  int64_t block_id = 0;
  int64_t generation_stamp = 0;
  int64_t length = 0;
  int64_t visible_length = 0;  // What all later nodes of the pipeline have too.
  Volume* volume = nullptr;
  uint64_t writer = 0;  // Names the one ReplicaWriter that may change it, or none.
  // While it is being written, the CRC of the last chunk as of `length`. The file's may be newer.
  uint32_t last_sum = 0;
  ReplicaState state = ReplicaState::kFinalized;

  bool finalized() const { return state == ReplicaState::kFinalized; }
};

// The checksum file's name carries the generation stamp and whether the replica is finalized, so
// one rename changes both.
std::string SumsFileName(const Replica& replica);
std::optional<Replica> ParseSumsFileName(std::string_view name);

// A replica's open files.
struct ReplicaFiles {
  static absl::StatusOr<ReplicaFiles> Create(const Replica& replica,
                                             const transfer::ChunkChecksum& checksum);
  static absl::StatusOr<ReplicaFiles> OpenToRead(const Replica& replica);

  // Each takes the offset in the block of the first chunk.
  absl::Status ReadSums(int64_t offset, std::span<char> buffer) const;
  absl::Status WriteSums(int64_t offset, std::string_view bytes) const;

  // The length of the longest prefix that matches its checksums. Reads all of it.
  absl::StatusOr<int64_t> IntactLength() const;

  std::unique_ptr<File> data;
  std::unique_ptr<File> sums;
  transfer::ChunkChecksum checksum;
};

}  // namespace tusk::datanode
