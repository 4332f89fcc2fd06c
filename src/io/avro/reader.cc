#include "io/avro/reader.h"

#include <algorithm>

#include "common/keys/formats.h"
#include "common/text.h"
#include "io/avro/encoding.h"
#include "io/salvage.h"

namespace tusk::io {
namespace {

constexpr int64_t kReadBytes = 64 * kKiB;

absl::Status CutShort(int64_t file_length) {
  return Error(ErrorKind::kEndOfFile, "the file is cut short at offset {}", file_length);
}

}  // namespace

AvroReaderOptions AvroReaderOptions::From(const Configuration& configuration) {
  return {.max_block_bytes = configuration.Get(keys::kAvroBlockLimit),
          .salvage = configuration.Get(keys::kSalvage)};
}

AvroReader::AvroReader(fs::Reader& file, std::string name, const AvroReaderOptions& options)
    : file_(file),
      name_(std::move(name)),
      options_(options),
      end_(options.start + std::min(options.length, INT64_MAX - options.start)) {}

absl::StatusOr<std::unique_ptr<AvroReader>> AvroReader::Open(fs::Reader& file, std::string name,
                                                             const AvroReaderOptions& options) {
  if (options.start < 0 || options.length < 0 || options.max_block_bytes <= 0) {
    return Error(ErrorKind::kInvalidArgument,
                 "cannot read {}: start and length must not be negative, and max_block_bytes must "
                 "be positive",
                 name);
  }
  std::unique_ptr<AvroReader> reader(new AvroReader(file, std::move(name), options));
  absl::Status status = reader->ReadHeader();
  if (status.ok()) status = reader->SkipToFirstBlock();
  if (!status.ok()) reader->Stop(status);
  RETURN_IF_ERROR(reader->status_);
  if (!reader->schema_) {
    ASSIGN_OR_RETURN(reader->schema_, AvroSchema::Parse(R"("null")"));
  }
  return reader;
}

// The `size` bytes at position_, or fewer if the file ends first. They last until the next call.
absl::StatusOr<std::string_view> AvroReader::Peek(int64_t size) {
  const int64_t in_file = std::max<int64_t>(file_.length() - position_, 0);
  size = std::min(size, in_file);
  const int64_t held = buffer_offset_ + std::ssize(buffer_) - position_;
  if (held < size) {
    buffer_.erase(0, position_ - buffer_offset_);
    buffer_offset_ = position_;
    buffer_.resize(std::min(size + kReadBytes, in_file));
    if (file_.position() != position_ + held) RETURN_IF_ERROR(file_.Seek(position_ + held));
    ASSIGN_OR_RETURN(const size_t count, file_.Read(std::span(buffer_).subspan(held)));
    buffer_.resize(held + count);
  }
  return std::string_view(buffer_).substr(position_ - buffer_offset_, size);
}

absl::Status AvroReader::ReadHeader() {
  // Nothing states the header's size, so parse ever more of the file until it fits.
  for (int64_t size = 4 * kKiB;; size *= 4) {
    size = std::min(size, options_.max_block_bytes);
    ASSIGN_OR_RETURN(const std::string_view bytes, Peek(size));
    if (!kAvroMagic.starts_with(bytes.substr(0, kAvroMagic.size()))) {
      return Error(ErrorKind::kCorrupt, "it is not an Avro data file");
    }
    AvroCursor in(bytes);
    in.Fixed(kAvroMagic.size());
    metadata_.clear();
    for (int64_t left = in.ItemCount(); left > 0; left = left > 1 ? left - 1 : in.ItemCount()) {
      const std::string_view key = in.Bytes();
      const std::string_view value = in.Bytes();
      if (!in.ok()) break;
      metadata_[std::string(key)] = value;
    }
    sync_ = in.Fixed(kAvroSyncBytes);
    if (in.ok()) {
      position_ = std::ssize(bytes) - std::ssize(in.rest());
      return ApplyMetadata();
    }
    if (!Is(in.status(), ErrorKind::kEndOfFile)) return in.status();
    if (std::ssize(bytes) < size) return CutShort(std::ssize(bytes));
    if (size == options_.max_block_bytes) {
      return Error(ErrorKind::kCorrupt, "it is over {}; if that is right, raise {}",
                   FormatBytes(size), keys::kAvroBlockLimit.name());
    }
  }
}

absl::Status AvroReader::ApplyMetadata() {
  const auto json = metadata_.find("avro.schema");
  if (json == metadata_.end()) return Error(ErrorKind::kCorrupt, "it has no schema");
  absl::StatusOr<AvroSchema> schema = AvroSchema::Parse(json->second);
  if (!schema.ok()) return MakeError(ErrorKind::kCorrupt, MessageOf(schema.status()));
  schema_ = *std::move(schema);
  const auto codec = metadata_.find("avro.codec");
  ASSIGN_OR_RETURN(codec_, AvroCodecNamed(codec == metadata_.end() ? "null" : codec->second));
  return absl::OkStatus();
}

absl::Status AvroReader::SkipToFirstBlock() {
  if (options_.start <= position_ - kAvroSyncBytes) return absl::OkStatus();
  buffer_.clear();
  buffer_offset_ = position_ = options_.start;
  while (position_ < end_) {
    block_offset_ = position_;
    ASSIGN_OR_RETURN(const std::string_view bytes, Peek(kReadBytes));
    if (const size_t at = bytes.find(sync_); at != std::string_view::npos) {
      position_ += static_cast<int64_t>(at) + kAvroSyncBytes;
      return absl::OkStatus();
    }
    if (std::ssize(bytes) < kReadBytes) break;
    position_ += kReadBytes - (kAvroSyncBytes - 1);
  }
  stopped_ = true;
  return absl::OkStatus();
}

absl::Status AvroReader::ReadBlock() {
  block_offset_ = position_;
  ASSIGN_OR_RETURN(const std::string_view head, Peek(2 * kMaxAvroLongBytes));
  AvroCursor in(head);
  const int64_t count = in.Long();
  const int64_t size = in.Long();
  if (Is(in.status(), ErrorKind::kEndOfFile)) return CutShort(file_.length());
  RETURN_IF_ERROR(in.status());
  if (count < 0 || size < 0 || size > INT64_MAX - kAvroSyncBytes) {
    return Error(ErrorKind::kCorrupt, "it claims {} records in {} bytes", count, size);
  }
  if (size > options_.max_block_bytes) {
    return Error(ErrorKind::kCorrupt,
                 "it claims {} bytes, over the limit of {}; if that is right, raise {}", size,
                 FormatBytes(options_.max_block_bytes), keys::kAvroBlockLimit.name());
  }
  position_ += std::ssize(head) - std::ssize(in.rest());

  ASSIGN_OR_RETURN(const std::string_view bytes, Peek(size + kAvroSyncBytes));
  position_ += std::ssize(bytes);
  const std::string_view stored = bytes.substr(0, size);
  block_is_cut_ = std::ssize(bytes) < size + kAvroSyncBytes;
  // A marker inside a block that seems cut shows that its size is wrong instead.
  if (!sync_.starts_with(bytes.substr(stored.size())) ||
      (block_is_cut_ && bytes.find(sync_) != std::string_view::npos)) {
    return Error(ErrorKind::kCorrupt, "no sync marker follows its {} bytes", size);
  }
  if (std::ssize(stored) < size && codec_->name != "null") return CutShort(file_.length());
  RETURN_IF_ERROR(codec_->decompress(stored, block_, options_.max_block_bytes));
  if (!block_is_cut_ && count - std::ssize(block_) > options_.max_record_values) {
    return Error(ErrorKind::kCorrupt, "it claims {} records in {} bytes", count, block_.size());
  }
  unread_ = block_;
  records_left_ = block_is_cut_ ? std::min(count, std::ssize(block_)) : count;
  return absl::OkStatus();
}

absl::StatusOr<bool> AvroReader::TakeRecord() {
  while (records_left_ == 0) {
    if (block_is_cut_) return CutShort(file_.length());
    if (!unread_.empty()) {
      return Error(ErrorKind::kCorrupt, "{} bytes follow its last record", unread_.size());
    }
    if (position_ - kAvroSyncBytes >= end_ || position_ >= file_.length()) return false;
    RETURN_IF_ERROR(ReadBlock());
  }
  AvroCursor in(unread_);
  record_ = in.Value(schema_->get(), options_.max_record_values);
  if (block_is_cut_ && Is(in.status(), ErrorKind::kEndOfFile)) return CutShort(file_.length());
  if (!in.ok()) return MakeError(ErrorKind::kCorrupt, MessageOf(in.status()));
  unread_ = in.rest();
  --records_left_;
  return true;
}

bool AvroReader::Next() {
  if (stopped_) return false;
  const absl::StatusOr<bool> taken = TakeRecord();
  if (!taken.ok()) Stop(taken.status());
  return taken.value_or(false);
}

absl::StatusOr<avro_value_t*> AvroReader::Decode() {
  TUSK_CHECK(record_.data() != nullptr);
  // Made only now: a sound record shows that the schema does not contain itself without end.
  if (!value_) {
    absl::StatusOr<AvroValue> value = AvroValue::Make(*schema_);
    if (!value.ok()) return Locate(value.status());
    value_ = *std::move(value);
  }
  avro_reader_t source = avro_reader_memory(record_.data(), std::ssize(record_));
  const bool decoded = source != nullptr && avro_value_read(source, value_->get()) == 0;
  if (source != nullptr) avro_reader_free(source);
  if (!decoded) return Locate(MakeError(ErrorKind::kCorrupt, avro_strerror()));
  return value_->get();
}

absl::Status AvroReader::Locate(const absl::Status& error) const {
  return WithContext(error, "{}: Avro {} at offset {}", name_,
                     block_offset_ == 0 ? "header" : "block", block_offset_);
}

void AvroReader::Stop(const absl::Status& error) {
  stopped_ = true;
  // The kind alone would not do: a failed read may be kEndOfFile too.
  if (error != CutShort(file_.length())) {
    status_ = Locate(error);
  } else if (options_.salvage) {
    warning_ = Locate(error);
  } else {
    status_ = SuggestSalvage(Locate(error));
  }
}

}  // namespace tusk::io
