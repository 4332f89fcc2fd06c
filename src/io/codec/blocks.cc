#include "io/codec/blocks.h"

#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>

namespace tusk::io {
namespace {

constexpr size_t kLengthBytes = sizeof(uint32_t);
constexpr std::string_view kLz4FrameMagic = "\x04\x22\x4D\x18";

class FramedCompressor final : public BlockCompressor {
 public:
  explicit FramedCompressor(const RawFormat& format)
      : BlockCompressor(format.block_bytes), format_(format) {}

 private:
  void WriteBlock(std::string_view block, bool /*is_first*/, std::string& out) override {
    scratch_.resize(std::max(scratch_.size(), CompressedBound(block.size())));
    const size_t size = format_.compress(block, scratch_);
    AppendBigEndian<uint32_t>(out, block.size());
    AppendBigEndian<uint32_t>(out, size);
    out.append(scratch_, 0, size);
  }
  // Hadoop stops reading at a zero length, so only an empty stream has one.
  void WriteEnd(bool is_empty, std::string& out) override {
    if (is_empty) AppendBigEndian<uint32_t>(out, 0);
  }

  const RawFormat format_;
  std::string scratch_;
};

class FramedDecompressor final : public BlockDecompressor {
 public:
  explicit FramedDecompressor(const RawFormat& format)
      : BlockDecompressor(kLengthBytes), format_(format) {}

 private:
  absl::StatusOr<size_t> OnField(std::string_view field) override {
    if (left_in_block_ == 0) {
      left_in_block_ = LoadBigEndian<uint32_t>(field.data());
      return kLengthBytes;
    }
    if (!std::exchange(has_piece_length_, !has_piece_length_)) {
      const size_t length = LoadBigEndian<uint32_t>(field.data());
      if (length == 0 || length > kMaxPieceBytes) return Damaged("a piece's length is impossible");
      return length;
    }
    constexpr size_t kMaxExpansion = 256;
    const size_t room = std::min({left_in_block_, kMaxPieceBytes, field.size() * kMaxExpansion});
    const std::optional<size_t> size = format_.decompress(field, {Room(room), room});
    if (!size) return Damaged("a compressed piece is malformed");
    left_in_block_ -= *size;
    Deliver(*size);
    return kLengthBytes;
  }
  bool MayEnd() const override { return left_in_block_ == 0; }

  const RawFormat format_;
  size_t left_in_block_ = 0;
  bool has_piece_length_ = false;
};

// Reads what the lz4 command writes, as well as Hadoop's framing. Between blocks, the next
// four bytes tell which follows.
class Lz4Decompressor final : public Decompressor {
 public:
  explicit Lz4Decompressor(std::unique_ptr<Decompressor> hadoops) : hadoops_(std::move(hadoops)) {}
  ~Lz4Decompressor() override { LZ4F_freeDecompressionContext(context_); }

  absl::Status Step(std::string_view& in, std::span<char>& out) override {
    if (in_frame_) return StepInFrame(in, out);
    if (!hadoops_->IsBetweenStreams()) return hadoops_->Step(in, out);
    const std::string_view taken = in.substr(0, kLz4FrameMagic.size() - start_.size());
    start_ += taken;
    in.remove_prefix(taken.size());
    if (start_.size() < kLz4FrameMagic.size()) return absl::OkStatus();
    const std::string start = std::exchange(start_, "");
    std::string_view field = start;
    return start == kLz4FrameMagic ? StepInFrame(field, out) : hadoops_->Step(field, out);
  }
  bool IsBetweenStreams() const override {
    return !in_frame_ && start_.empty() && hadoops_->IsBetweenStreams();
  }

 private:
  absl::Status StepInFrame(std::string_view& in, std::span<char>& out) {
    if (context_ == nullptr)
      TUSK_CHECK(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION) == 0);
    size_t taken = in.size();
    size_t filled = out.size();
    const size_t result =
        LZ4F_decompress(context_, out.data(), &filled, in.data(), &taken, nullptr);
    if (LZ4F_isError(result)) return Damaged(LZ4F_getErrorName(result));
    in.remove_prefix(taken);
    out = out.subspan(filled);
    in_frame_ = result != 0;
    return absl::OkStatus();
  }

  const std::unique_ptr<Decompressor> hadoops_;
  LZ4F_dctx* context_ = nullptr;
  std::string start_;
  bool in_frame_ = false;
};

}  // namespace

absl::Status BlockCompressor::Write(std::string_view data, std::string& out) {
  while (!data.empty()) {
    std::string_view block = data.substr(0, block_bytes_ - pending_.size());
    data.remove_prefix(block.size());
    if (block.size() < block_bytes_) block = pending_.append(block);
    if (block.size() < block_bytes_) break;
    WriteBlock(block, std::exchange(is_empty_, false), out);
    pending_.clear();
  }
  return absl::OkStatus();
}

absl::Status BlockCompressor::Finish(std::string& out) {
  if (!pending_.empty()) WriteBlock(pending_, std::exchange(is_empty_, false), out);
  pending_.clear();
  WriteEnd(std::exchange(is_empty_, true), out);
  return absl::OkStatus();
}

char* BlockDecompressor::Room(size_t size) {
  if (size > out_.size() && size > decoded_.size()) decoded_.resize(size);
  room_ = size > out_.size() ? decoded_.data() : out_.data();
  return room_;
}

absl::Status BlockDecompressor::Step(std::string_view& in, std::span<char>& out) {
  if (ready_.empty()) {
    std::string_view field = in.substr(0, wanted_ - field_.size());
    in.remove_prefix(field.size());
    if (field.size() < wanted_) field = field_.append(field);
    if (field.size() < wanted_) return absl::OkStatus();
    out_ = out;
    ASSIGN_OR_RETURN(wanted_, OnField(field));
    field_.clear();
  }
  const size_t count = std::min(ready_.size(), out.size());
  if (ready_.data() != out.data()) ready_.copy(out.data(), count);
  ready_.remove_prefix(count);
  out = out.subspan(count);
  return absl::OkStatus();
}

Codec::Spec FramedSpec(std::string class_name, std::string suffix, const RawFormat& format) {
  return {std::move(class_name), std::move(suffix),
          [format] { return std::make_unique<FramedCompressor>(format); },
          [format] { return std::make_unique<FramedDecompressor>(format); }};
}

Codec::Spec SnappySpec() {
  const auto compress = [](std::string_view block, std::span<char> to) {
    size_t size = to.size();
    TUSK_CHECK(snappy_compress(block.data(), block.size(), to.data(), &size) == SNAPPY_OK);
    return size;
  };
  const auto decompress = [](std::string_view piece, std::span<char> to) -> std::optional<size_t> {
    size_t size = to.size();
    if (snappy_uncompress(piece.data(), piece.size(), to.data(), &size) != SNAPPY_OK) return {};
    return size;
  };
  return FramedSpec("org.apache.hadoop.io.compress.SnappyCodec", ".snappy",
                    {218'422, compress, decompress});
}

Codec::Spec Lz4Spec() {
  const auto compress = [](std::string_view block, std::span<char> to) -> size_t {
    return LZ4_compress_default(block.data(), to.data(), block.size(), to.size());
  };
  const auto decompress = [](std::string_view piece, std::span<char> to) -> std::optional<size_t> {
    const int size = LZ4_decompress_safe(piece.data(), to.data(), piece.size(), to.size());
    return size < 0 ? std::nullopt : std::optional<size_t>(size);
  };
  Codec::Spec spec =
      FramedSpec("org.apache.hadoop.io.compress.Lz4Codec", ".lz4", {261'100, compress, decompress});
  spec.make_decompressor = [make_hadoops = spec.make_decompressor] {
    return std::make_unique<Lz4Decompressor>(make_hadoops());
  };
  return spec;
}

}  // namespace tusk::io
