// A file's checksum, combined from those that DataNodes compute for its blocks.

#include <bit>
#include <limits>

#include <openssl/evp.h>

#include "common/keys/file_client.h"
#include "fs/hdfs/streams.h"
#include "transfer/block_calls.h"

namespace tusk::fs::hdfs {
namespace {

using Kind = pb::BlockChecksumOptions;

constexpr size_t kMd5Bytes = 16;
constexpr size_t kCrcBytes = 4;

absl::StatusOr<pb::BlockChecksum> FetchFromAnyReplica(const Client& client,
                                                      const pb::LocatedBlock& block,
                                                      Kind::Type kind) {
  absl::Status failure = Error(ErrorKind::kIo, "no live DataNode has it");
  for (const pb::DataNodeInfo& node : block.locations()) {
    auto sum = transfer::FetchBlockChecksum(node, block, kind, client.connect_options());
    if (sum.ok() && sum->digest().size() == (kind == Kind::MD5CRC ? kMd5Bytes : kCrcBytes)) {
      return sum;
    }
    failure = WithContext(
        sum.ok() ? Error(ErrorKind::kUnsupported, "it lacks that kind of checksum") : sum.status(),
        "DataNode {}", transfer::TransferAddress(node));
  }
  return Error(ErrorKind::kBlockMissing, "{} ({}); start the DataNodes that hold it",
               transfer::BlockName(block.block().block_id()), failure);
}

std::string_view NameOf(pb::ChecksumType type) {
  return type == pb::CHECKSUM_CRC32C ? "CRC32C" : "CRC32";
}

// An empty file has no blocks, and its figures are zero.
absl::StatusOr<FileChecksum> CombineMd5s(const std::vector<pb::BlockChecksum>& sums) {
  const pb::BlockChecksum first = sums.empty() ? pb::BlockChecksum() : sums.front();
  std::string digests;
  for (const pb::BlockChecksum& sum : sums) {
    if (sum.bytes_per_chunk() != first.bytes_per_chunk()) {
      return Error(ErrorKind::kUnsupported,
                   "its blocks have chunks of different sizes; set dfs.checksum.combine.mode to "
                   "COMPOSITE_CRC");
    }
    digests += sum.digest();
  }
  // Hadoop digests the whole of the buffer that it gathered them in.
  digests.resize(std::bit_ceil(std::max<size_t>(digests.size(), 32)));
  std::string md5(kMd5Bytes, '\0');
  if (EVP_Digest(digests.data(), digests.size(), reinterpret_cast<unsigned char*>(md5.data()),
                 nullptr, EVP_md5(), nullptr) != 1) {
    return Error(
        ErrorKind::kUnsupported,
        "this system's OpenSSL has no MD5; set dfs.checksum.combine.mode to COMPOSITE_CRC");
  }
  const uint64_t chunks_per_block = sums.size() > 1 ? first.chunks() : 0;
  FileChecksum checksum{.algorithm =
                            fmt::format("MD5-of-{}MD5-of-{}{}", chunks_per_block,
                                        first.bytes_per_chunk(), NameOf(first.chunk_type()))};
  AppendBigEndian<uint32_t>(checksum.bytes, first.bytes_per_chunk());
  AppendBigEndian(checksum.bytes, chunks_per_block);
  checksum.bytes += md5;
  return checksum;
}

FileChecksum CombineCrcs(const std::vector<pb::BlockChecksum>& sums,
                         const pb::LocatedBlocks& located) {
  const transfer::ChunkChecksum polynomial(sums.front().chunk_type(), 1);
  uint32_t crc = 0;
  for (int i = 0; i < located.blocks_size(); ++i) {
    crc = polynomial.Concatenate(crc, LoadBigEndian<uint32_t>(sums[i].digest().data()),
                                 located.blocks(i).block().num_bytes());
  }
  FileChecksum checksum{.algorithm = fmt::format("COMPOSITE-{}", NameOf(polynomial.type()))};
  AppendBigEndian(checksum.bytes, crc);
  return checksum;
}

absl::StatusOr<FileChecksum> Combine(const Client& client, const pb::LocatedBlocks& located) {
  if (located.under_construction()) {
    return Error(ErrorKind::kIo, "it is being written; ask again when it has been closed");
  }
  const bool composite = client.configuration().Get(keys::kFileChecksumIsComposite);
  std::vector<pb::BlockChecksum> sums;
  for (const pb::LocatedBlock& block : located.blocks()) {
    ASSIGN_OR_RETURN(
        sums.emplace_back(),
        FetchFromAnyReplica(client, block, composite ? Kind::COMPOSITE_CRC : Kind::MD5CRC));
    const pb::ChecksumType type = sums.back().chunk_type();
    if (type == pb::CHECKSUM_NULL || type != sums.front().chunk_type()) {
      return Error(ErrorKind::kUnsupported,
                   "its blocks do not all have one type of checksum; ask for that of a copy");
    }
  }
  if (composite && !sums.empty()) return CombineCrcs(sums, located);
  return CombineMd5s(sums);
}

}  // namespace

absl::StatusOr<FileChecksum> ComputeFileChecksum(Client& client, const std::string& path) {
  ASSIGN_OR_RETURN(const pb::LocatedBlocks located,
                   LocateBlocks(client, path, 0, std::numeric_limits<int64_t>::max()));
  absl::StatusOr<FileChecksum> checksum = Combine(client, located);
  RETURN_IF_ERROR(WithContext(checksum.status(), "cannot find the checksum of {}", path));
  return checksum;
}

}  // namespace tusk::fs::hdfs
