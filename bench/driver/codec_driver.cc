// Compresses the start of the file that the argument names, from memory to memory, through Tusk's
// streams or by bare calls of the codec's library. Each line of standard input is "VERB SIDE CODEC
// BYTES TIMES", where SIDE is "tusk" or "bare", and gets a number in answer.
//
//   compress    the compressed size
//   decompress  what was last compressed; its size
//   digest      the CRC32 of what was last decompressed, which it then erases
#include <bzlib.h>
#include <lz4.h>
#include <snappy-c.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>
#ifdef TUSK_WITH_LZO
#include <lzo/lzo1x.h>
#endif

#include <iostream>

#include <isa-l/igzip_lib.h>

#include "common/bytes.h"
#include "common/crc.h"
#include "fs/file_util.h"
#include "io/codec/streams.h"

namespace tusk::io {
namespace {

using Bytes = std::span<char>;

uint8_t* Unsigned(Bytes bytes) { return reinterpret_cast<uint8_t*>(bytes.data()); }

// A library, called with the level, block size and checksum that Tusk uses. Each function returns
// the size of its output.
struct Library {
  size_t block_bytes;
  size_t (*compress)(Bytes from, Bytes to);
  size_t (*decompress)(Bytes from, Bytes to);
};

template <bool IsGzip>
size_t Deflate(Bytes from, Bytes to) {
  z_stream stream{.next_in = Unsigned(from),
                  .avail_in = static_cast<uInt>(from.size()),
                  .next_out = Unsigned(to),
                  .avail_out = static_cast<uInt>(to.size())};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + (IsGzip ? 16 : 0),
               /*memLevel=*/8, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  return stream.total_out;
}

template <bool IsGzip>
size_t Inflate(Bytes from, Bytes to) {
  inflate_state state{};
  isal_inflate_init(&state);
  state.crc_flag = IsGzip ? ISAL_GZIP : ISAL_ZLIB;
  state.next_in = Unsigned(from);
  state.avail_in = from.size();
  state.next_out = Unsigned(to);
  state.avail_out = to.size();
  isal_inflate_stateless(&state);
  return state.total_out;
}

size_t Bzip2(Bytes from, Bytes to) {
  unsigned size = to.size();
  BZ2_bzBuffToBuffCompress(to.data(), &size, from.data(), from.size(), 9, 0, 0);
  return size;
}

size_t Bunzip2(Bytes from, Bytes to) {
  unsigned size = to.size();
  BZ2_bzBuffToBuffDecompress(to.data(), &size, from.data(), from.size(), 0, 0);
  return size;
}

// By the streaming calls, since the one-shot ones need the whole file in memory.
size_t Zstd(Bytes from, Bytes to) {
  static ZSTD_CCtx* const context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  ZSTD_inBuffer in{from.data(), from.size(), 0};
  ZSTD_outBuffer out{to.data(), to.size(), 0};
  ZSTD_compressStream2(context, &out, &in, ZSTD_e_continue);
  ZSTD_compressStream2(context, &out, &in, ZSTD_e_end);
  return out.pos;
}

size_t Unzstd(Bytes from, Bytes to) {
  static ZSTD_DCtx* const context = ZSTD_createDCtx();
  ZSTD_inBuffer in{from.data(), from.size(), 0};
  ZSTD_outBuffer out{to.data(), to.size(), 0};
  ZSTD_decompressStream(context, &out, &in);
  return out.pos;
}

size_t Snappy(Bytes from, Bytes to) {
  size_t size = to.size();
  snappy_compress(from.data(), from.size(), to.data(), &size);
  return size;
}

size_t Unsnappy(Bytes from, Bytes to) {
  size_t size = to.size();
  snappy_uncompress(from.data(), from.size(), to.data(), &size);
  return size;
}

size_t Lz4(Bytes from, Bytes to) {
  return LZ4_compress_default(from.data(), to.data(), from.size(), to.size());
}

size_t Unlz4(Bytes from, Bytes to) {
  return LZ4_decompress_safe(from.data(), to.data(), from.size(), to.size());
}

#ifdef TUSK_WITH_LZO
template <bool HasChecksum>
size_t Lzo(Bytes from, Bytes to) {
  static std::string work(LZO1X_1_MEM_COMPRESS, '\0');
  lzo_uint size = 0;
  lzo1x_1_compress(Unsigned(from), from.size(), Unsigned(to), &size, work.data());
  if (HasChecksum) isal_adler32(1, Unsigned(from), from.size());
  return size;
}

template <bool HasChecksum>
size_t Unlzo(Bytes from, Bytes to) {
  lzo_uint size = to.size();
  lzo1x_decompress_safe(Unsigned(from), from.size(), Unsigned(to), &size, nullptr);
  if (HasChecksum) isal_adler32(1, Unsigned(to), size);
  return size;
}
#endif

const Library& LibraryOf(const std::string& codec) {
  static const std::map<std::string, Library> libraries = {
      {"deflate", {SIZE_MAX, Deflate<false>, Inflate<false>}},
      {"gzip", {SIZE_MAX, Deflate<true>, Inflate<true>}},
      {"bzip2", {SIZE_MAX, Bzip2, Bunzip2}},
      {"zstandard", {SIZE_MAX, Zstd, Unzstd}},
      {"snappy", {218'422, Snappy, Unsnappy}},
      {"lz4", {261'100, Lz4, Unlz4}},
#ifdef TUSK_WITH_LZO
      {"lzo", {240 * kKiB, Lzo<false>, Unlzo<false>}},
      {"lzop", {256 * kKiB, Lzo<true>, Unlzo<true>}},
#endif
  };
  return libraries.at(codec);
}

class MemoryWriter final : public fs::Writer {
 public:
  // Drops what it fills from the front of `room`.
  explicit MemoryWriter(Bytes& room) : room_(room) {}

  absl::Status Write(std::string_view data) override {
    room_ = room_.subspan(data.copy(room_.data(), room_.size()));
    return absl::OkStatus();
  }
  absl::Status Flush() override { return absl::OkStatus(); }
  absl::Status Sync() override { return absl::OkStatus(); }
  absl::Status Close() override { return absl::OkStatus(); }

 private:
  Bytes& room_;
};

class MemoryReader final : public SequentialReader {
 public:
  explicit MemoryReader(Bytes bytes) : bytes_(bytes.data(), bytes.size()) {}

  absl::StatusOr<size_t> Read(Bytes buffer) override {
    const size_t count = bytes_.copy(buffer.data(), buffer.size(), position_);
    position_ += static_cast<int64_t>(count);
    return count;
  }

 private:
  const std::string_view bytes_;
};

// One contender. `stored_` stands for a file, so each side copies compressed bytes to and from it.
class Side {
 public:
  Side(bool is_bare, size_t capacity)
      : is_bare_(is_bare), stored_(2 * capacity, '\0'), buffer_(stored_), plain_(capacity, '\0') {}

  absl::StatusOr<size_t> Compress(const std::string& name, Bytes text) {
    pieces_.clear();
    Bytes room = stored_;
    if (is_bare_) {
      const Library& library = LibraryOf(name);
      while (!text.empty()) {
        const Bytes block = text.first(std::min(text.size(), library.block_bytes));
        const size_t size = library.compress(block, buffer_);
        std::copy_n(buffer_.begin(), size, room.begin());
        pieces_.push_back(room.first(size));
        room = room.subspan(size);
        text = text.subspan(block.size());
      }
    } else {
      ASSIGN_OR_RETURN(const Codec* codec, CodecNamed(name));
      const auto writer = Compressing(*codec, std::make_unique<MemoryWriter>(room));
      RETURN_IF_ERROR(writer->Write({text.data(), text.size()}));
      RETURN_IF_ERROR(writer->Close());
      pieces_.emplace_back(stored_.data(), room.data());
    }
    return stored_.size() - room.size();
  }

  absl::StatusOr<size_t> Decompress(const std::string& name) {
    filled_ = 0;
    if (is_bare_) {
      const Library& library = LibraryOf(name);
      for (const Bytes piece : pieces_) {
        std::ranges::copy(piece, buffer_.begin());
        filled_ +=
            library.decompress(Bytes(buffer_).first(piece.size()), Bytes(plain_).subspan(filled_));
      }
    } else {
      ASSIGN_OR_RETURN(const Codec* codec, CodecNamed(name));
      MemoryReader file(pieces_.front());
      ASSIGN_OR_RETURN(filled_, Decompressing(*codec, file)->Read(plain_));
    }
    return filled_;
  }

  size_t TakeDigest() {
    const uint32_t crc = Crc32({plain_.data(), filled_});
    std::fill_n(plain_.begin(), filled_, '\0');
    return crc;
  }

 private:
  const bool is_bare_;
  std::string stored_;
  std::vector<Bytes> pieces_;  // Of stored_.
  std::string buffer_;
  std::string plain_;
  size_t filled_ = 0;  // Of plain_.
};

absl::Status Serve(std::string_view text_path) {
  fs::FileSystems file_systems{Configuration()};
  ASSIGN_OR_RETURN(const fs::Location text_file, file_systems.Resolve(text_path));
  ASSIGN_OR_RETURN(std::string text, fs::ReadAll(text_file));
  Side streams(/*is_bare=*/false, text.size());
  Side bare(/*is_bare=*/true, text.size());
  std::string verb;
  std::string side_name;
  std::string codec;
  for (size_t bytes = 0, times = 0; std::cin >> verb >> side_name >> codec >> bytes >> times;) {
    Side& side = side_name == "bare" ? bare : streams;
    const auto act = [&]() -> absl::StatusOr<size_t> {
      if (verb == "compress") return side.Compress(codec, Bytes(text).first(bytes));
      return verb == "decompress" ? side.Decompress(codec) : side.TakeDigest();
    };
    size_t answer = 0;
    for (; times > 0; --times) {
      ASSIGN_OR_RETURN(answer, act());
    }
    std::cout << answer << '\n' << std::flush;
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tusk::io

int main(int argc, char** argv) {
  TUSK_CHECK(argc == 2);
  const absl::Status status = tusk::io::Serve(argv[1]);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
