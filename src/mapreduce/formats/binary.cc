#include "mapreduce/formats/binary.h"

#include "common/bytes.h"
#include "common/keys/job_formats.h"
#include "common/keys/mapreduce.h"
#include "common/text.h"
#include "io/codec/streams.h"
#include "mapreduce/api/failure.h"

namespace tusk {
namespace {

constexpr int64_t kReadBytes = 256 * kKiB;

void CheckFits(int64_t record_bytes, const InputFile& file) {
  if (record_bytes <= file.max_record_bytes) return;
  ThrowInvalid("a record of {} is over the limit of {}; raise {}", FormatBytes(record_bytes),
               FormatBytes(file.max_record_bytes), keys::kMapMemoryMb.name());
}

}  // namespace

// A split has the records that start in it.
FixedLengthInput::FixedLengthInput(const InputFile& file)
    : size_(file.configuration.Get(keys::kFixedRecordLength)), reader_(file.reader) {
  if (size_ == 0) ThrowInvalid("records need a length; set {}", keys::kFixedRecordLength.name());
  CheckFits(size_, file);
  if (const io::Codec* const codec = io::CodecOfPath(file.uri)) {
    decompressed_ = io::Decompressing(*codec, *file.reader);
    reader_ = decompressed_.get();
    return;
  }
  const auto round_up = [this](int64_t offset) { return (offset + size_ - 1) / size_ * size_; };
  offset_ = round_up(file.start);
  end_ = round_up(file.start + file.length);
  if (offset_ < end_) OrThrow(reader_->Seek(offset_));
}

bool FixedLengthInput::Refill() {
  buffer_.resize(std::min(end_ - offset_, std::max(size_, kReadBytes / size_ * size_)));
  if (buffer_.empty()) return false;
  const auto count = static_cast<int64_t>(OrThrow(reader_->Read(buffer_)));
  if (count % size_ != 0) {
    throw Failure(Error(ErrorKind::kEndOfFile,
                        "the record at byte {} has only {} of its {} bytes; check the file, and {}",
                        offset_ + count / size_ * size_, count % size_, size_,
                        keys::kFixedRecordLength.name()));
  }
  unread_ = std::string_view(buffer_).substr(0, count);
  return count > 0;
}

bool WholeFileInput::Next() {
  if (std::exchange(was_read_, true)) return false;
  CheckFits(file_.length, file_);
  contents_.resize(file_.length);
  if (OrThrow(file_.reader->Read(contents_)) < contents_.size()) {
    ThrowInvalid("it has shrunk since the job was submitted; submit the job again");
  }
  return true;
}

}  // namespace tusk
