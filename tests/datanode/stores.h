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
    Disk& disk, const std::vector<Volume::Path>& folders, ReplicaStore::Listeners listeners = {}) {
  ASSIGN_OR_RETURN(Storage storage, OpenStorage(disk, folders, "cluster", "pool"));
  return ReplicaStore::Load(std::move(storage), std::move(listeners));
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

inline absl::Status Write(ReplicaWriter& writer, int64_t offset, std::string_view data) {
  return writer.Write(offset, data, SumsOf(data));
}

// As a pipeline does it: stored, and then acknowledged.
inline absl::Status Flush(ReplicaWriter& writer, std::string_view whole, int64_t length) {
  const int64_t from = kCrc32c.RoundDown(writer.length());
  RETURN_IF_ERROR(Write(writer, from, whole.substr(from, length - from)));
  return writer.Acknowledge(writer.stored());
}

inline absl::Status Put(ReplicaStore& store, int64_t block_id, std::string_view data) {
  ASSIGN_OR_RETURN(const auto writer, store.Create(Block(block_id), kCrc32c));
  RETURN_IF_ERROR(Write(*writer, 0, data));
  return writer->Finalize();
}

inline std::filesystem::path DataPathOf(const ReplicaStore& store, int64_t block_id) {
  const Replica replica = store.Find(block_id).value();
  return replica.volume->DataPath(replica);
}

inline void FlipByte(const ReplicaStore& store, int64_t block_id, size_t offset) {
  std::string bytes = test::ReadFile(DataPathOf(store, block_id));
  bytes.at(offset) ^= 1;
  test::WriteFile(DataPathOf(store, block_id), bytes);
}

// The replica's data, which must all match its checksums.
inline std::string ContentsOf(ReplicaStore& store, int64_t block_id) {
  const OpenReplica open = test::Must(store.Open(block_id));
  EXPECT_OK(open.VerifyFrom(0));
  std::string data(open.replica.length, '\0');
  test::Must(open.files.data->ReadExactlyAt(0, data));
  return data;
}

}  // namespace tusk::datanode
