// LZO, in the lzop command's container and in Hadoop's framing.
#ifdef TUSK_WITH_LZO

#include <lzo/lzo1x.h>

#include <isa-l/igzip_lib.h>

#include "common/crc.h"
#include "io/codec/blocks.h"
#include "io/codec/lzop_format.h"

namespace tusk::io {
namespace {

using lzop::kAdlerOfCompressed;
using lzop::kAdlerOfData;
using lzop::kCrcOfCompressed;
using lzop::kCrcOfData;
using lzop::kFixedHeaderBytes;
using lzop::kFlagsOffset;
using lzop::kMagic;

constexpr uint16_t kOldestVersion = 0x0940;
constexpr uint32_t kCrcOfHeader = 0x1000;
constexpr uint32_t kExtraFieldOrFilter = 0x840;

const unsigned char* Bytes(const char* data) {
  return reinterpret_cast<const unsigned char*>(data);
}
unsigned char* Bytes(char* data) { return reinterpret_cast<unsigned char*>(data); }
uint32_t Adler(std::string_view data) { return isal_adler32(1, Bytes(data.data()), data.size()); }

size_t CompressRaw(std::string_view block, std::span<char> to) {
  thread_local std::string work(LZO1X_1_MEM_COMPRESS, '\0');
  lzo_uint size = 0;
  lzo1x_1_compress(Bytes(block.data()), block.size(), Bytes(to.data()), &size, work.data());
  return size;
}

std::optional<size_t> DecompressRaw(std::string_view piece, std::span<char> to) {
  lzo_uint size = to.size();
  const int result =
      lzo1x_decompress_safe(Bytes(piece.data()), piece.size(), Bytes(to.data()), &size, nullptr);
  return result == LZO_E_OK ? std::optional<size_t>(size) : std::nullopt;
}

class LzopCompressor final : public BlockCompressor {
 public:
  LzopCompressor() : BlockCompressor(kBlockBytes), scratch_(CompressedBound(kBlockBytes), '\0') {}

 private:
  static constexpr size_t kBlockBytes = 256 * kKiB;

  static void WriteHeader(std::string& out) {
    std::string header;
    for (const uint16_t version : {uint16_t{0x1010}, uint16_t{LZO_VERSION}, kOldestVersion})
      AppendBigEndian(header, version);
    header += "\1\5";  // The method LZO1X-1, and its level.
    for (const uint32_t field : {kAdlerOfData, 0100644U, 0U, 0U}) AppendBigEndian(header, field);
    header += '\0';
    out.append(kMagic).append(header);
    AppendBigEndian(out, Adler(header));
  }

  void WriteBlock(std::string_view block, bool is_first, std::string& out) override {
    if (is_first) WriteHeader(out);
    const std::string_view compressed(scratch_.data(), CompressRaw(block, scratch_));
    const std::string_view stored = compressed.size() < block.size() ? compressed : block;
    AppendBigEndian<uint32_t>(out, block.size());
    AppendBigEndian<uint32_t>(out, stored.size());
    AppendBigEndian(out, Adler(block));
    out += stored;
  }
  void WriteEnd(bool is_empty, std::string& out) override {
    if (is_empty) WriteHeader(out);
    AppendBigEndian<uint32_t>(out, 0);
  }

  std::string scratch_;
};

class LzopDecompressor final : public BlockDecompressor {
 public:
  LzopDecompressor() : BlockDecompressor(kMagic.size() + kFixedHeaderBytes) {}

 private:
  enum class Field { kHeader, kName, kLength, kStoredLength, kBlock };

  bool MayEnd() const override { return next_ == Field::kHeader; }
  size_t Expect(Field field, size_t size = sizeof(uint32_t)) {
    next_ = field;
    return size;
  }

  absl::StatusOr<size_t> OnField(std::string_view field) override {
    switch (next_) {
      case Field::kHeader:
        if (!field.starts_with(kMagic)) return Damaged("there is no lzop header");
        header_ = field.substr(kMagic.size());
        flags_ = LoadBigEndian<uint32_t>(&header_[kFlagsOffset]);
        if (LoadBigEndian<uint16_t>(header_.data()) < kOldestVersion ||
            (flags_ & kExtraFieldOrFilter) != 0) {
          return Damaged(
              "the lzop header is too old, or names a filter; compress it again without");
        }
        return Expect(Field::kName, static_cast<uint8_t>(header_.back()) + sizeof(uint32_t));
      case Field::kName:
        header_ += field.substr(0, field.size() - sizeof(uint32_t));
        if (((flags_ & kCrcOfHeader) != 0 ? Crc32(header_) : Adler(header_)) !=
            LoadBigEndian<uint32_t>(&field[field.size() - sizeof(uint32_t)])) {
          return Damaged("the lzop header's checksum is wrong");
        }
        return Expect(Field::kLength);
      case Field::kLength:
        length_ = LoadBigEndian<uint32_t>(field.data());
        if (length_ == 0) return Expect(Field::kHeader, kMagic.size() + kFixedHeaderBytes);
        return Expect(Field::kStoredLength);
      case Field::kStoredLength: {
        stored_ = LoadBigEndian<uint32_t>(field.data());
        ASSIGN_OR_RETURN(const size_t body, lzop::BlockBodyBytes(flags_, length_, stored_));
        return Expect(Field::kBlock, body);
      }
      case Field::kBlock:
        RETURN_IF_ERROR(Decode(field));
    }
    return Expect(Field::kLength);
  }

  absl::Status Decode(std::string_view field) {
    const std::string_view stored = field.substr(field.size() - stored_);
    const std::span<char> room(Room(length_), length_);
    if (stored_ == length_) {
      stored.copy(room.data(), length_);
    } else if (DecompressRaw(stored, room) != length_) {
      return Damaged("a compressed block is malformed");
    }
    const std::string_view data(room.data(), length_);
    const auto fails = [&](uint32_t flag, auto checksum, std::string_view bytes) {
      if ((flags_ & flag) == 0 || field.size() == stored_) return false;
      return LoadBigEndian<uint32_t>(std::exchange(field, field.substr(sizeof(uint32_t))).data()) !=
             checksum(bytes);
    };
    const auto crc = [](std::string_view bytes) { return Crc32(bytes); };
    if (fails(kAdlerOfData, Adler, data) || fails(kCrcOfData, crc, data) ||
        fails(kAdlerOfCompressed, Adler, stored) || fails(kCrcOfCompressed, crc, stored)) {
      return Damaged("a block's checksum is wrong");
    }
    Deliver(length_);
    return absl::OkStatus();
  }

  Field next_ = Field::kHeader;
  std::string header_;
  uint32_t flags_ = 0;
  size_t length_ = 0;
  size_t stored_ = 0;
};

}  // namespace

Codec::Spec LzopSpec() {
  return {"com.hadoop.compression.lzo.LzopCodec", std::string(lzop::kSuffix),
          std::make_unique<LzopCompressor>, std::make_unique<LzopDecompressor>};
}

Codec::Spec LzoSpec() {
  return FramedSpec("com.hadoop.compression.lzo.LzoCodec", ".lzo_deflate",
                    {240 * kKiB, CompressRaw, DecompressRaw});
}

}  // namespace tusk::io

#endif
