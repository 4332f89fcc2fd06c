// The container of the lzop command. A stream is a header, blocks, and a zero length. A block is
// its length, its stored length, its checksums and its stored bytes.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "io/codec/blocks.h"

namespace tusk::io::lzop {

inline constexpr std::string_view kSuffix = ".lzo";
inline constexpr std::string_view kMagic{"\x89LZO\0\r\n\x1a\n", 9};
// After the magic number: three versions, the method, the level, the flags, a mode, a time, and the
// length of a name. The name and a checksum follow.
inline constexpr size_t kFixedHeaderBytes = 25;
inline constexpr size_t kFlagsOffset = 8;

inline constexpr uint32_t kAdlerOfData = 0x1;
inline constexpr uint32_t kAdlerOfCompressed = 0x2;
inline constexpr uint32_t kCrcOfData = 0x100;
inline constexpr uint32_t kCrcOfCompressed = 0x200;
inline constexpr uint32_t kBlockChecksums =
    kAdlerOfData | kAdlerOfCompressed | kCrcOfData | kCrcOfCompressed;

// The size of what follows a block's two lengths.
inline absl::StatusOr<size_t> BlockBodyBytes(uint32_t flags, size_t length, size_t stored) {
  if (stored == 0 || stored > length || length > kMaxPieceBytes) {
    return Damaged("a block's length is impossible");
  }
  const uint32_t sums = stored < length ? kBlockChecksums : kAdlerOfData | kCrcOfData;
  return std::popcount(flags & sums) * sizeof(uint32_t) + stored;
}

}  // namespace tusk::io::lzop
