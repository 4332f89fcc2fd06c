#include "transfer/checksum.h"

#include "common/bytes.h"
#include "common/crc.h"

namespace tusk::transfer {

absl::StatusOr<ChunkChecksum> ChunkChecksum::FromSpec(const pb::ChecksumSpec& spec) {
  if (spec.bytes_per_chunk() == 0 || spec.bytes_per_chunk() > kMaxChunkBytes) {
    return Error(ErrorKind::kInvalidArgument,
                 "a checksum cannot cover {} bytes; set dfs.bytes-per-checksum from 1 to {}",
                 spec.bytes_per_chunk(), kMaxChunkBytes);
  }
  return ChunkChecksum(spec.type(), spec.bytes_per_chunk());
}

pb::ChecksumSpec ChunkChecksum::ToSpec() const {
  pb::ChecksumSpec spec;
  spec.set_type(type_);
  spec.set_bytes_per_chunk(chunk_bytes_);
  return spec;
}

uint32_t ChunkChecksum::Extend(uint32_t crc, std::string_view data) const {
  return type_ == pb::CHECKSUM_CRC32 ? Crc32(data, crc) : Crc32c(data, crc);
}

void ChunkChecksum::Compute(std::string_view data, char* sums) const {
  if (type_ == pb::CHECKSUM_NULL) return;
  for (size_t at = 0; at < data.size(); at += chunk_bytes_, sums += 4) {
    StoreBigEndian(sums, Extend(0, data.substr(at, chunk_bytes_)));
  }
}

size_t ChunkChecksum::VerifiedPrefix(std::string_view data, const char* sums) const {
  if (type_ == pb::CHECKSUM_NULL) return data.size();
  for (size_t at = 0; at < data.size(); at += chunk_bytes_, sums += 4) {
    if (LoadBigEndian<uint32_t>(sums) != Extend(0, data.substr(at, chunk_bytes_))) return at;
  }
  return data.size();
}

}  // namespace tusk::transfer
