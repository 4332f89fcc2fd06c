#pragma once

#include <cstdint>
#include <string_view>

#include "common/errors.h"
#include "proto/datatransfer.pb.h"

namespace tusk::transfer {

// How a block is checksummed: one big-endian CRC for each chunk, of which the last may be short.
// The default has no checksums, which stock clients may ask for.
class ChunkChecksum {
 public:
  static constexpr int64_t kMaxChunkBytes = 1 << 20;

  ChunkChecksum() = default;
  ChunkChecksum(pb::ChecksumType type, int64_t chunk_bytes)
      : type_(type), chunk_bytes_(chunk_bytes) {}
  // Checks what a peer or a file says.
  static absl::StatusOr<ChunkChecksum> FromSpec(const pb::ChecksumSpec& spec);
  pb::ChecksumSpec ToSpec() const;

  pb::ChecksumType type() const { return type_; }
  int64_t chunk_bytes() const { return chunk_bytes_; }
  int64_t RoundDown(int64_t bytes) const { return bytes - bytes % chunk_bytes_; }
  int64_t RoundUp(int64_t bytes) const { return RoundDown(bytes + chunk_bytes_ - 1); }
  // The size of the checksums of that much data.
  int64_t SumBytes(int64_t data_bytes) const {
    return type_ == pb::CHECKSUM_NULL ? 0 : RoundUp(data_bytes) / chunk_bytes_ * 4;
  }

  // The CRC of one chunk whose earlier bytes had the CRC `crc`.
  uint32_t Extend(uint32_t crc, std::string_view data) const;
  // The CRC of two runs of bytes, one after the other, from the CRC of each. That of no bytes is 0.
  uint32_t Concatenate(uint32_t first, uint32_t second, int64_t second_bytes) const;
  // The CRC of all of the data that `sums` covers.
  uint32_t Combine(const char* sums, int64_t data_bytes) const;
  // Writes SumBytes(data.size()) bytes to `sums`.
  void Compute(std::string_view data, char* sums) const;
  // How many bytes of `data` come before the first chunk that `sums` contradicts.
  size_t VerifiedPrefix(std::string_view data, const char* sums) const;

  friend bool operator==(const ChunkChecksum&, const ChunkChecksum&) = default;

 private:
  pb::ChecksumType type_ = pb::CHECKSUM_NULL;
  int64_t chunk_bytes_ = 512;
};

}  // namespace tusk::transfer
