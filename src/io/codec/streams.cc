#include "io/codec/streams.h"

#include "common/bytes.h"

namespace tusk::io {
namespace {

constexpr size_t kBufferBytes = 256 * kKiB;
// Several blocks of any codec, since a block that spans two slices must first be copied.
constexpr size_t kSliceBytes = kMiB;

class DecompressingReader final : public SequentialReader {
 public:
  DecompressingReader(const Codec& codec, fs::Reader& file)
      : codec_(codec), file_(file), decompressor_(codec.TakeDecompressor()) {}
  ~DecompressingReader() override {
    if (status_.ok() && decompressor_->IsBetweenStreams())
      codec_.GiveBack(std::move(decompressor_));
  }

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    std::span<char> room = buffer;
    if (status_.ok()) status_ = Fill(room);
    RETURN_IF_ERROR(status_);
    position_ += std::ssize(buffer) - std::ssize(room);
    return buffer.size() - room.size();
  }

 private:
  absl::Status Fill(std::span<char>& room) {
    while (!room.empty()) {
      if (unread_.empty()) {
        ASSIGN_OR_RETURN(const size_t got, file_.Read({input_.get(), kBufferBytes}));
        unread_ = {input_.get(), got};
      }
      const bool at_end = unread_.empty();
      const size_t room_before = room.size();
      const absl::Status stepped = decompressor_->Step(unread_, room);
      RETURN_IF_ERROR(WithContext(stepped, "cannot decompress near byte {}",
                                  file_.position() - std::ssize(unread_)));
      if (!at_end || room.size() != room_before) continue;
      if (decompressor_->IsBetweenStreams()) break;
      return Error(ErrorKind::kCorrupt,
                   "the compressed data is cut short at byte {}; restore the file",
                   file_.position());
    }
    return absl::OkStatus();
  }

  const Codec& codec_;
  fs::Reader& file_;
  std::unique_ptr<Decompressor> decompressor_;
  const std::unique_ptr<char[]> input_ = std::make_unique_for_overwrite<char[]>(kBufferBytes);
  std::string_view unread_;
  absl::Status status_;
};

class CompressingWriter final : public fs::Writer {
 public:
  CompressingWriter(const Codec& codec, std::unique_ptr<fs::Writer> file)
      : codec_(codec), file_(std::move(file)), compressor_(codec.TakeCompressor()) {}
  ~CompressingWriter() override {
    if (status_.ok() && is_finished_) codec_.GiveBack(std::move(compressor_));
  }

  absl::Status Write(std::string_view data) override {
    for (; !data.empty() && status_.ok(); data = data.substr(std::min(data.size(), kSliceBytes))) {
      is_finished_ = false;
      Pass(compressor_->Write(data.substr(0, kSliceBytes), output_));
    }
    return status_;
  }
  absl::Status Flush() override { return FinishAnd(&fs::Writer::Flush); }
  absl::Status Sync() override { return FinishAnd(&fs::Writer::Sync); }
  absl::Status Close() override { return FinishAnd(&fs::Writer::Close); }

 private:
  void Pass(const absl::Status& compressed) {
    status_ = compressed.ok() && !output_.empty() ? file_->Write(output_) : compressed;
    output_.clear();
  }

  absl::Status FinishAnd(absl::Status (fs::Writer::*then)()) {
    if (status_.ok() && !std::exchange(is_finished_, true)) Pass(compressor_->Finish(output_));
    RETURN_IF_ERROR(status_);
    return (*file_.*then)();
  }

  const Codec& codec_;
  const std::unique_ptr<fs::Writer> file_;
  std::unique_ptr<Compressor> compressor_;
  std::string output_;
  bool is_finished_ = false;
  absl::Status status_;
};

}  // namespace

absl::Status SequentialReader::Seek(int64_t position) {
  if (position == position_) return absl::OkStatus();
  return Error(ErrorKind::kUnsupported, "compressed data can be read only in order");
}

std::unique_ptr<fs::Reader> Decompressing(const Codec& codec, fs::Reader& file) {
  return std::make_unique<DecompressingReader>(codec, file);
}

std::unique_ptr<fs::Writer> Compressing(const Codec& codec, std::unique_ptr<fs::Writer> file) {
  return std::make_unique<CompressingWriter>(codec, std::move(file));
}

}  // namespace tusk::io
