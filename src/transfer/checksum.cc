#include "transfer/checksum.h"

#include "common/bytes.h"
#include "common/crc.h"

namespace tusk::transfer {
namespace {

// A CRC is a polynomial over GF(2), stored with x^0 in the top bit.
constexpr uint32_t kOne = 0x80000000;
constexpr uint32_t kCrc32Modulus = 0xEDB88320;
constexpr uint32_t kCrc32cModulus = 0x82F63B78;

uint32_t Multiply(uint32_t left, uint32_t right, uint32_t modulus) {
  uint32_t product = 0;
  for (; left != 0; left <<= 1) {
    if ((left & kOne) != 0) product ^= right;
    right = (right >> 1) ^ ((right & 1) != 0 ? modulus : 0);
  }
  return product;
}

// x^(8 * bytes), which a CRC is multiplied by when that many bytes follow.
uint32_t ShiftOf(int64_t bytes, uint32_t modulus) {
  uint32_t shift = kOne;
  for (uint32_t power = kOne >> 8; bytes > 0; bytes >>= 1) {
    if ((bytes & 1) != 0) shift = Multiply(shift, power, modulus);
    power = Multiply(power, power, modulus);
  }
  return shift;
}

uint32_t ModulusOf(pb::ChecksumType type) {
  return type == pb::CHECKSUM_CRC32 ? kCrc32Modulus : kCrc32cModulus;
}

}  // namespace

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

uint32_t ChunkChecksum::Concatenate(uint32_t first, uint32_t second, int64_t second_bytes) const {
  const uint32_t modulus = ModulusOf(type_);
  return Multiply(first, ShiftOf(second_bytes, modulus), modulus) ^ second;
}

uint32_t ChunkChecksum::Combine(const char* sums, int64_t data_bytes) const {
  const uint32_t modulus = ModulusOf(type_);
  const uint32_t chunk_shift = ShiftOf(chunk_bytes_, modulus);
  uint32_t crc = 0;
  for (; data_bytes >= chunk_bytes_; data_bytes -= chunk_bytes_, sums += 4) {
    crc = Multiply(crc, chunk_shift, modulus) ^ LoadBigEndian<uint32_t>(sums);
  }
  return data_bytes == 0 ? crc : Concatenate(crc, LoadBigEndian<uint32_t>(sums), data_bytes);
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
