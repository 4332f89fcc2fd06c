// The codecs whose libraries have a stream format of their own: zlib, gzip, bzip2 and zstd.
#include <bzlib.h>
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include <isa-l/igzip_lib.h>

#include "common/bytes.h"
#include "io/codec/builtin.h"

namespace tusk::io {
namespace {

// Runs a library's compression step, with more room each time, until it is done.
class SteppingCompressor : public Compressor {
 public:
  absl::Status Write(std::string_view data, std::string& out) final {
    return Run(data, false, out);
  }
  absl::Status Finish(std::string& out) final { return Run("", true, out); }

 private:
  // Advances both. Returns whether the stream has ended, after which the next one may begin.
  virtual absl::StatusOr<bool> Step(std::string_view& in, std::span<char>& out, bool finish) = 0;

  absl::Status Run(std::string_view data, bool finish, std::string& out) {
    for (bool ended = false; finish ? !ended : !data.empty();) {
      std::span<char> room(scratch_.get(), kScratchBytes);
      ASSIGN_OR_RETURN(ended, Step(data, room, finish));
      out.append(scratch_.get(), room.data());
    }
    return absl::OkStatus();
  }

  static constexpr size_t kScratchBytes = 128 * kKiB;
  const std::unique_ptr<char[]> scratch_ = std::make_unique_for_overwrite<char[]>(kScratchBytes);
};

// Calls `run` with the buffers in a zlib-style stream, whose counts have 32 bits, and advances
// them.
template <typename Stream, typename Run>
int RunOn(Stream& stream, std::string_view& in, std::span<char>& out, Run run) {
  const size_t in_size = std::min<size_t>(in.size(), kGiB);
  const size_t out_size = std::min<size_t>(out.size(), kGiB);
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
  stream.avail_in = in_size;
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = out_size;
  const int result = run();
  in.remove_prefix(in_size - stream.avail_in);
  out = out.subspan(out_size - stream.avail_out);
  return result;
}

class Deflater final : public SteppingCompressor {
 public:
  explicit Deflater(bool is_gzip) {
    TUSK_CHECK(deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                            MAX_WBITS + (is_gzip ? 16 : 0),
                            /*memLevel=*/8, Z_DEFAULT_STRATEGY) == Z_OK);
  }
  ~Deflater() override { deflateEnd(&stream_); }

 private:
  absl::StatusOr<bool> Step(std::string_view& in, std::span<char>& out, bool finish) override {
    const int result =
        RunOn(stream_, in, out, [&] { return deflate(&stream_, finish ? Z_FINISH : Z_NO_FLUSH); });
    if (result < 0) return Error(ErrorKind::kIo, "zlib failed with code {}", result);
    if (result == Z_STREAM_END) deflateReset(&stream_);
    return result == Z_STREAM_END;
  }

  z_stream stream_{};
};

// On ISA-L, which inflates much faster than zlib.
class Inflater final : public Decompressor {
 public:
  explicit Inflater(bool is_gzip) : is_gzip_(is_gzip) { isal_inflate_init(&state_); }

  absl::Status Step(std::string_view& in, std::span<char>& out) override {
    if (read_ahead_.empty()) return Inflate(in, out);
    std::string_view rest = read_ahead_;
    RETURN_IF_ERROR(Inflate(rest, out));
    read_ahead_ = std::string(rest);
    return in.empty() || out.empty() ? absl::OkStatus() : Step(in, out);
  }
  bool IsBetweenStreams() const override {
    return phase_ == Phase::kBetween && read_ahead_.empty();
  }

 private:
  enum class Phase { kBetween, kHeader, kBody };

  absl::Status Inflate(std::string_view& in, std::span<char>& out) {
    if (phase_ == Phase::kBetween) {
      if (in.empty()) return absl::OkStatus();
      isal_inflate_reset(&state_);
      isal_gzip_header_init(&gzip_header_);
      zlib_header_ = {};
      phase_ = Phase::kHeader;
    }
    if (phase_ == Phase::kHeader) {
      // Read here, since isal_inflate forgets a header's flags when the input ends inside it.
      const int result = RunOn(state_, in, out, [this] {
        return is_gzip_ ? isal_read_gzip_header(&state_, &gzip_header_)
                        : isal_read_zlib_header(&state_, &zlib_header_);
      });
      if (result == ISAL_END_INPUT) return absl::OkStatus();
      if (result != ISAL_DECOMP_OK || zlib_header_.dict_flag != 0) {
        return Damaged(is_gzip_ ? "there is no gzip header" : "there is no zlib header");
      }
      state_.crc_flag = is_gzip_ ? ISAL_GZIP_NO_HDR_VER : ISAL_ZLIB_NO_HDR_VER;
      phase_ = Phase::kBody;
    }
    const int result = RunOn(state_, in, out, [this] { return isal_inflate(&state_); });
    if (result == ISAL_INCORRECT_CHECKSUM) return Damaged("the stream's checksum is wrong");
    if (result != ISAL_DECOMP_OK) return Damaged("the deflate data is malformed");
    if (state_.block_state != ISAL_BLOCK_FINISH) return absl::OkStatus();
    phase_ = Phase::kBetween;
    // ISA-L loads eight bytes at a time, and so may hold the start of the next stream.
    if (state_.read_in_length >= 8) {
      const uint64_t bytes = state_.read_in >> (state_.read_in_length % 8);
      read_ahead_.assign(reinterpret_cast<const char*>(&bytes), state_.read_in_length / 8);
    }
    return absl::OkStatus();
  }

  const bool is_gzip_;
  Phase phase_ = Phase::kBetween;
  inflate_state state_{};
  isal_gzip_header gzip_header_{};
  isal_zlib_header zlib_header_{};
  std::string read_ahead_;
};

class Bzip2Compressor final : public SteppingCompressor {
 public:
  ~Bzip2Compressor() override { BZ2_bzCompressEnd(&stream_); }

 private:
  absl::StatusOr<bool> Step(std::string_view& in, std::span<char>& out, bool finish) override {
    if (stream_.state == nullptr) TUSK_CHECK(BZ2_bzCompressInit(&stream_, 9, 0, 0) == BZ_OK);
    const int result = RunOn(stream_, in, out,
                             [&] { return BZ2_bzCompress(&stream_, finish ? BZ_FINISH : BZ_RUN); });
    if (result < 0) return Error(ErrorKind::kIo, "bzip2 failed with code {}", result);
    if (result == BZ_STREAM_END) BZ2_bzCompressEnd(&stream_);
    return result == BZ_STREAM_END;
  }

  bz_stream stream_{};
};

class Bzip2Decompressor final : public Decompressor {
 public:
  ~Bzip2Decompressor() override { BZ2_bzDecompressEnd(&stream_); }

  absl::Status Step(std::string_view& in, std::span<char>& out) override {
    if (IsBetweenStreams()) {
      if (in.empty()) return absl::OkStatus();
      TUSK_CHECK(BZ2_bzDecompressInit(&stream_, 0, 0) == BZ_OK);
    }
    const int result = RunOn(stream_, in, out, [this] { return BZ2_bzDecompress(&stream_); });
    if (result < 0) return Damaged("the bzip2 data is malformed");
    if (result == BZ_STREAM_END) BZ2_bzDecompressEnd(&stream_);
    return absl::OkStatus();
  }
  bool IsBetweenStreams() const override { return stream_.state == nullptr; }

 private:
  bz_stream stream_{};
};

template <typename Run>
size_t RunZstd(std::string_view& in, std::span<char>& out, Run run) {
  ZSTD_inBuffer from{in.data(), in.size(), 0};
  ZSTD_outBuffer to{out.data(), out.size(), 0};
  const size_t result = run(&to, &from);
  in.remove_prefix(from.pos);
  out = out.subspan(to.pos);
  return result;
}

class ZstdCompressor final : public SteppingCompressor {
 public:
  ZstdCompressor() { ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1); }

 private:
  absl::StatusOr<bool> Step(std::string_view& in, std::span<char>& out, bool finish) override {
    const size_t result = RunZstd(in, out, [&](auto* to, auto* from) {
      return ZSTD_compressStream2(context_.get(), to, from, finish ? ZSTD_e_end : ZSTD_e_continue);
    });
    if (ZSTD_isError(result)) return Error(ErrorKind::kIo, "zstd: {}", ZSTD_getErrorName(result));
    return finish && result == 0;
  }

  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(),
                                                                      ZSTD_freeCCtx};
};

class ZstdDecompressor final : public Decompressor {
 public:
  absl::Status Step(std::string_view& in, std::span<char>& out) override {
    if (in.empty() && is_between_) return absl::OkStatus();
    const size_t result = RunZstd(in, out, [this](auto* to, auto* from) {
      return ZSTD_decompressStream(context_.get(), to, from);
    });
    if (ZSTD_isError(result)) return Damaged(ZSTD_getErrorName(result));
    is_between_ = result == 0;
    return absl::OkStatus();
  }
  bool IsBetweenStreams() const override { return is_between_; }

 private:
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(),
                                                                      ZSTD_freeDCtx};
  bool is_between_ = true;
};

}  // namespace

Codec::Spec DeflateSpec() {
  return {"org.apache.hadoop.io.compress.DefaultCodec", ".deflate",
          [] { return std::make_unique<Deflater>(false); },
          [] { return std::make_unique<Inflater>(false); }};
}

Codec::Spec GzipSpec() {
  return {"org.apache.hadoop.io.compress.GzipCodec", ".gz",
          [] { return std::make_unique<Deflater>(true); },
          [] { return std::make_unique<Inflater>(true); }};
}

Codec::Spec Bzip2Spec() {
  return {"org.apache.hadoop.io.compress.BZip2Codec", ".bz2", std::make_unique<Bzip2Compressor>,
          std::make_unique<Bzip2Decompressor>};
}

Codec::Spec ZstdSpec() {
  return {"org.apache.hadoop.io.compress.ZStandardCodec", ".zst", std::make_unique<ZstdCompressor>,
          std::make_unique<ZstdDecompressor>};
}

}  // namespace tusk::io
