// Replica stores, blocks and checksums for the DataNode's tests.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "datanode/replica_store.h"
#include "tests/support/testing.h"

namespace tusk::datanode {

inline const transfer::ChunkChecksum kCrc32c(pb::CHECKSUM_CRC32C, 512);

inline absl::StatusOr<std::unique_ptr<ReplicaStore>> OpenStore(
    Disk& disk, const std::vector<Volume::Path>& folders,
    ReplicaStore::ChangeListener on_change = [](int64_t) {}) {
  ASSIGN_OR_RETURN(Storage storage, OpenStorage(disk, folders, "cluster", "pool"));
  return ReplicaStore::Load(std::move(storage), std::move(on_change));
}

inline pb::ExtendedBlock Block(int64_t id, int64_t generation_stamp = 1001) {
  pb::ExtendedBlock block;
  block.set_pool_id("pool");
  block.set_block_id(id);
  block.set_generation_stamp(generation_stamp);
  return block;
}

inline std::string SumsOf(std::string_view data) {
  std::string sums(kCrc32c.SumBytes(std::ssize(data)), '\0');
  kCrc32c.Compute(data, sums.data());
  return sums;
}

// The replica's data, which must all match its checksums.
inline std::string ContentsOf(ReplicaStore& store, int64_t block_id) {
  const OpenReplica open = test::Must(store.Open(Block(block_id)));
  EXPECT_EQ(test::Must(open.files.IntactLength()), open.replica.length);
  std::string data(open.replica.length, '\0');
  test::Must(open.files.data->ReadExactlyAt(0, data));
  return data;
}

}  // namespace tusk::datanode
