#include "io/avro/block_codec.h"

#include <lzma.h>
#include <snappy.h>
#include <zlib.h>

#include <algorithm>
#include <array>

#include <absl/cleanup/cleanup.h>

#include "common/bytes.h"
#include "common/keys/formats.h"
#include "common/text.h"
#include "io/codec/codec.h"

namespace tusk::io {
namespace {

constexpr int kRawDeflate = -MAX_WBITS;  // No header and no checksum.
constexpr int kZlibMemoryLevel = 8;
constexpr size_t kCrcBytes = 4;

absl::Status Damaged(std::string_view codec) {
  return Error(ErrorKind::kCorrupt, "its {} data is damaged", codec);
}

absl::Status TooLarge(size_t limit) {
  return Error(ErrorKind::kCorrupt, "it expands to over {}; if that is right, raise {}",
               FormatBytes(static_cast<int64_t>(limit)), keys::kAvroBlockLimit.name());
}

absl::Status OutOfMemory(std::string_view codec) {
  return Error(ErrorKind::kIo, "there is not enough memory for the {} codec", codec);
}

uint8_t* Unsigned(const char* bytes) {
  return reinterpret_cast<uint8_t*>(const_cast<char*>(bytes));
}

enum class Progress { kMore, kDone, kFailed };

// Calls `step` on a zlib or liblzma stream, whose fields have the same names, until it is done.
template <typename Stream, typename Step>
absl::Status Pump(std::string_view codec, Stream& stream, std::string_view data, std::string& out,
                  size_t limit, Step step) {
  if (data.size() > UINT32_MAX) {
    return Error(ErrorKind::kUnsupported, "a {} block must be under 4 GB", codec);
  }
  stream.next_in = Unsigned(data.data());
  stream.avail_in = data.size();
  out.clear();
  for (Progress progress = Progress::kMore; progress != Progress::kDone;) {
    const size_t room = std::clamp<size_t>(out.size(), 16 * kKiB, kMiB);
    const size_t filled = out.size();
    out.resize(filled + room);
    stream.next_out = Unsigned(out.data() + filled);
    stream.avail_out = room;
    progress = step();
    out.erase(filled + room - stream.avail_out);
    if (progress == Progress::kFailed) return Damaged(codec);
    if (out.size() > limit) return TooLarge(limit);
  }
  return absl::OkStatus();
}

Progress ZlibProgress(int code) {
  if (code == Z_STREAM_END) return Progress::kDone;
  return code == Z_OK ? Progress::kMore : Progress::kFailed;
}

absl::Status Deflate(std::string_view data, std::string& out) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kRawDeflate, kZlibMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return OutOfMemory("deflate");
  }
  const absl::Cleanup end = [&] { deflateEnd(&stream); };
  return Pump("deflate", stream, data, out, SIZE_MAX,
              [&] { return ZlibProgress(deflate(&stream, Z_FINISH)); });
}

absl::Status Inflate(std::string_view data, std::string& out, size_t limit) {
  z_stream stream{};
  if (inflateInit2(&stream, kRawDeflate) != Z_OK) return OutOfMemory("deflate");
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  return Pump("deflate", stream, data, out, limit,
              [&] { return ZlibProgress(inflate(&stream, Z_NO_FLUSH)); });
}

// The C library's own codec: raw LZMA2 at the default preset. `begin` chooses the direction.
absl::Status RunLzma(decltype(&lzma_raw_encoder) begin, std::string_view data, std::string& out,
                     size_t limit) {
  lzma_options_lzma options{};
  lzma_lzma_preset(&options, LZMA_PRESET_DEFAULT);
  // A dictionary larger than the input would only cost time to set up.
  if (begin == lzma_raw_encoder) {
    options.dict_size = std::clamp<size_t>(data.size(), LZMA_DICT_SIZE_MIN, options.dict_size);
  }
  const std::array<lzma_filter, 2> filters = {
      {{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, nullptr}}};
  lzma_stream stream{};
  if (begin(&stream, filters.data()) != LZMA_OK) return OutOfMemory("lzma");
  const absl::Cleanup end = [&] { lzma_end(&stream); };
  return Pump("lzma", stream, data, out, limit, [&] {
    const lzma_ret code = lzma_code(&stream, LZMA_FINISH);
    if (code == LZMA_STREAM_END) return Progress::kDone;
    return code == LZMA_OK ? Progress::kMore : Progress::kFailed;
  });
}

absl::Status CompressLzma(std::string_view data, std::string& out) {
  return RunLzma(lzma_raw_encoder, data, out, SIZE_MAX);
}

absl::Status DecompressLzma(std::string_view data, std::string& out, size_t limit) {
  return RunLzma(lzma_raw_decoder, data, out, limit);
}

uint32_t CrcOf(std::string_view data) { return crc32_z(0, Unsigned(data.data()), data.size()); }

absl::Status CompressSnappy(std::string_view data, std::string& out) {
  snappy::Compress(data.data(), data.size(), &out);
  AppendBigEndian(out, CrcOf(data));
  return absl::OkStatus();
}

absl::Status DecompressSnappy(std::string_view data, std::string& out, size_t limit) {
  if (data.size() < kCrcBytes) return Damaged("snappy");
  const size_t stored = data.size() - kCrcBytes;
  size_t size = 0;
  if (!snappy::GetUncompressedLength(data.data(), stored, &size)) return Damaged("snappy");
  if (size > limit) return TooLarge(limit);
  const bool is_sound = snappy::Uncompress(data.data(), stored, &out) &&
                        CrcOf(out) == LoadBigEndian<uint32_t>(data.data() + stored);
  return is_sound ? absl::OkStatus() : Damaged("snappy");
}

// A block of these is one ordinary stream, as Hadoop's codec of that name writes it.
constexpr std::string_view kBzip2 = "bzip2";
constexpr std::string_view kZstandard = "zstandard";

template <const std::string_view& kName>
absl::Status CompressStream(std::string_view data, std::string& out) {
  ASSIGN_OR_RETURN(const Codec* const codec, CodecNamed(kName));
  out.clear();
  return codec->Compress(data, out);
}

template <const std::string_view& kName>
absl::Status DecompressStream(std::string_view data, std::string& out, size_t limit) {
  ASSIGN_OR_RETURN(const Codec* const codec, CodecNamed(kName));
  return codec->Decompress(data, out, limit);
}

absl::Status Store(std::string_view data, std::string& out) {
  out = data;
  return absl::OkStatus();
}

absl::Status Load(std::string_view data, std::string& out, size_t limit) {
  return data.size() > limit ? TooLarge(limit) : Store(data, out);
}

constexpr auto kCodecs = std::to_array<AvroCodec>({
    {"null", Store, Load},
    {"deflate", Deflate, Inflate},
    {"snappy", CompressSnappy, DecompressSnappy},
    {kBzip2, CompressStream<kBzip2>, DecompressStream<kBzip2>},
    {kZstandard, CompressStream<kZstandard>, DecompressStream<kZstandard>},
    {"lzma", CompressLzma, DecompressLzma},
});

}  // namespace

absl::StatusOr<const AvroCodec*> AvroCodecNamed(std::string_view name) {
  std::string names;
  for (const AvroCodec& codec : kCodecs) {
    if (codec.name == name) return &codec;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", codec.name);
  }
  return Error(ErrorKind::kUnsupported, "the Avro codec `{}' is unsupported; write with one of {}",
               name.substr(0, 40), names);
}

}  // namespace tusk::io
