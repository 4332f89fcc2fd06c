// libbz2 cannot start in mid-stream, so each block is cut out and made into a stream of its own.
#include "common/bytes.h"
#include "io/codec/streams.h"

namespace tusk::io {
namespace {

constexpr uint64_t kBlockMarker = 0x314159265359;
constexpr uint64_t kEndMarker = 0x177245385090;
constexpr int kMarkerBits = 48;
constexpr int kCrcBits = 32;
constexpr std::string_view kStreamHeader = "BZh9";  // The largest block size admits any block.
constexpr int64_t kHeaderBits = 8 * kStreamHeader.size();
constexpr int64_t kMaxBlockBits = 8 * 2 * kMiB;
constexpr size_t kMaxBlockBytes = 64 * kMiB;  // Runs of one byte expand 900 KB about fifty times.
constexpr size_t kReadBytes = 64 * kKiB;

absl::Status DamagedAt(int64_t bit) {
  return Error(ErrorKind::kCorrupt, "the bzip2 data is damaged or cut short after byte {}",
               bit / 8);
}

}  // namespace

Bzip2SplitReader::Bzip2SplitReader(fs::Reader& file, int64_t start, int64_t length)
    : file_(file),
      start_(start),
      end_(start + length),
      seek_status_(file.Seek(start)),
      window_offset_(start) {}

absl::StatusOr<size_t> Bzip2SplitReader::Read(std::span<char> buffer) {
  size_t filled = 0;
  while (filled < buffer.size()) {
    if (unread_.empty()) RETURN_IF_ERROR(NextBlock());
    if (unread_.empty()) break;
    const size_t count = unread_.copy(buffer.data() + filled, buffer.size() - filled);
    unread_.remove_prefix(count);
    filled += count;
    position_ += static_cast<int64_t>(count);
  }
  return filled;
}

absl::Status Bzip2SplitReader::NextBlock() {
  if (!std::exchange(has_begun_, true)) {
    RETURN_IF_ERROR(seek_status_);
    if (start_ > 0) return FindFirstBlock();
    ASSIGN_OR_RETURN(next_, FindMarker(kHeaderBits, kHeaderBits + 1));
    if (next_.bit < 0) return DamagedAt(0);
  }
  RETURN_IF_ERROR(SkipStreamEnds());
  if (next_.bit < 0) return absl::OkStatus();
  if (next_.bit >= 8 * end_) split_end_ = std::min(split_end_, position_);
  return DecodeBlock();
}

// The marker's bits can also occur inside a block, so one that does not decode is passed over. That
// hides no damage: the split before this one reads on into the next true block.
absl::Status Bzip2SplitReader::FindFirstBlock() {
  for (int64_t from_bit = 8 * start_;;) {
    ASSIGN_OR_RETURN(next_, FindMarker(from_bit, 8 * end_));
    if (next_.bit < 0) return absl::OkStatus();
    from_bit = next_.bit + 1;
    if (!next_.is_block) continue;
    absl::Status decoded = DecodeBlock();
    if (!Is(decoded, ErrorKind::kCorrupt)) return decoded;
  }
}

absl::Status Bzip2SplitReader::SkipStreamEnds() {
  while (next_.bit >= 0 && !next_.is_block) {
    const int64_t stream_end = (next_.bit + kMarkerBits + kCrcBits + 7) / 8;
    const int64_t first_bit = 8 * stream_end + kHeaderBits;
    ASSIGN_OR_RETURN(next_, FindMarker(first_bit, first_bit + 1));
    if (next_.bit < 0 && stream_end != file_.length()) return DamagedAt(8 * stream_end);
  }
  return absl::OkStatus();
}

// The block ends at the first later marker that makes it decode.
absl::Status Bzip2SplitReader::DecodeBlock() {
  const int64_t block = next_.bit;
  window_.erase(0, block / 8 - window_offset_);
  window_offset_ = block / 8;
  ASSIGN_OR_RETURN(const Codec* const bzip2, CodecNamed("bzip2"));
  constexpr int kMaxFalseMarkers = 8;
  int64_t from_bit = block + kMarkerBits + kCrcBits;
  for (int tries = 0; tries <= kMaxFalseMarkers; ++tries, from_bit = next_.bit + 1) {
    ASSIGN_OR_RETURN(next_, FindMarker(from_bit, block + kMaxBlockBits));
    if (next_.bit < 0) break;
    if (!bzip2->Decompress(StreamOf(block, next_.bit), block_, kMaxBlockBytes).ok()) continue;
    unread_ = block_;
    return absl::OkStatus();
  }
  return DamagedAt(block);
}

absl::StatusOr<Bzip2SplitReader::Marker> Bzip2SplitReader::FindMarker(int64_t from_bit,
                                                                      int64_t before_bit) {
  uint64_t recent = 0;
  for (int64_t offset = from_bit / 8; 8 * offset < before_bit + kMarkerBits; ++offset) {
    if (offset - window_offset_ >= std::ssize(window_)) {
      ASSIGN_OR_RETURN(const bool exists, LoadUpTo(offset));
      if (!exists) break;
    }
    recent = recent << 8 | static_cast<uint8_t>(window_[offset - window_offset_]);
    for (int spare = 7; spare >= 0; --spare) {
      const uint64_t bits = recent >> spare & ((uint64_t{1} << kMarkerBits) - 1);
      if (bits != kBlockMarker && bits != kEndMarker) continue;
      const int64_t bit = 8 * (offset + 1) - spare - kMarkerBits;
      if (bit >= from_bit && bit < before_bit) return Marker{bit, bits == kBlockMarker};
    }
  }
  return Marker();
}

absl::StatusOr<bool> Bzip2SplitReader::LoadUpTo(int64_t offset) {
  while (offset - window_offset_ >= std::ssize(window_)) {
    const size_t held = window_.size();
    window_.resize(held + kReadBytes);
    ASSIGN_OR_RETURN(const size_t got, file_.Read(std::span(window_).subspan(held)));
    window_.resize(held + got);
    if (got == 0) return false;
  }
  return true;
}

std::string Bzip2SplitReader::StreamOf(int64_t from_bit, int64_t to_bit) const {
  // The marker at `to_bit` is in the window too, so reading a little ahead is safe.
  const auto bits_at = [this](int64_t bit, int count) {
    const auto bytes = LoadBigEndian<uint16_t>(&window_[bit / 8 - window_offset_]);
    return bytes >> (16 - bit % 8 - count) & ((1U << count) - 1);
  };
  std::string stream(kStreamHeader);
  int64_t bit = from_bit;
  for (; bit + 8 <= to_bit; bit += 8) stream += static_cast<char>(bits_at(bit, 8));
  // A stream of one block has that block's CRC.
  const auto crc = LoadBigEndian<uint32_t>(&stream[kStreamHeader.size() + kMarkerBits / 8]);
  const int odd_bits = static_cast<int>(to_bit - bit);
  const __uint128_t tail =
      (__uint128_t{bits_at(bit, odd_bits)} << kMarkerBits | kEndMarker) << kCrcBits | crc;
  for (int left = odd_bits + kMarkerBits + kCrcBits; left > 0; left -= 8) {
    stream += static_cast<char>(left >= 8 ? tail >> (left - 8) : tail << (8 - left));
  }
  return stream;
}

}  // namespace tusk::io
