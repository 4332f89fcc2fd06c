#include "io/sequence_file/writer.h"

#include <random>

#include "common/keys/formats.h"
#include "io/writable/scalars.h"

namespace tusk::io {
namespace {

constexpr size_t kWriteBytes = 128 * kKiB;

absl::Status CheckHeader(const SequenceHeader& header, std::string_view name) {
  if (header.key_class.empty() || header.value_class.empty() ||
      (header.compression != SequenceCompression::kNone && header.codec == nullptr)) {
    return Error(ErrorKind::kInvalidArgument,
                 "cannot write the SequenceFile {}: give its header a key class, a value class "
                 "and, if it is compressed, a codec",
                 name);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SequenceWriteOptions> SequenceWriteOptions::From(
    const Configuration& configuration) {
  SequenceWriteOptions options;
  options.block_bytes = configuration.Get(keys::kSequenceBlockSize);
  options.record_limit = configuration.Get(keys::kSequenceRecordLimit);
  const std::string type = configuration.Get(keys::kSequenceCompressionType);
  if (type == "NONE") return options;
  if (type != "RECORD" && type != "BLOCK") {
    return Error(ErrorKind::kInvalidArgument, "{} is \"{}\"; set it to NONE, RECORD or BLOCK",
                 keys::kSequenceCompressionType.name(), type);
  }
  options.header.compression =
      type == "BLOCK" ? SequenceCompression::kBlock : SequenceCompression::kRecord;
  ASSIGN_OR_RETURN(options.header.codec, CodecNamed(kDefaultCodecClass));
  return options;
}

absl::StatusOr<SequenceWriter> SequenceWriter::Create(const fs::Location& file,
                                                      SequenceWriteOptions options,
                                                      const fs::CreateOptions& create) {
  RETURN_IF_ERROR(CheckHeader(options.header, file.path));
  ASSIGN_OR_RETURN(std::unique_ptr<fs::Writer> out, file.fs->Create(file.path, create));
  return SequenceWriter(std::move(out), file.path, std::move(options));
}

absl::StatusOr<SequenceWriter> SequenceWriter::Create(std::unique_ptr<fs::Writer> file,
                                                      std::string name,
                                                      SequenceWriteOptions options) {
  RETURN_IF_ERROR(CheckHeader(options.header, name));
  return SequenceWriter(std::move(file), std::move(name), std::move(options));
}

SequenceWriter::SequenceWriter(std::unique_ptr<fs::Writer> file, std::string name,
                               SequenceWriteOptions options)
    : file_(std::move(file)), name_(std::move(name)), options_(std::move(options)) {
  std::random_device random;
  while (marker_.size() < kSyncMarkerBytes) AppendBigEndian<uint32_t>(marker_, random());
  const SequenceHeader& header = options_.header;
  const bool is_compressed = header.compression != SequenceCompression::kNone;
  pending_ = kSequenceMagic;
  Text{header.key_class}.Write(pending_);
  Text{header.value_class}.Write(pending_);
  BooleanWritable{is_compressed}.Write(pending_);
  BooleanWritable{HasBlocks()}.Write(pending_);
  if (is_compressed) Text{header.codec->class_name()}.Write(pending_);
  AppendBigEndian<int32_t>(pending_, header.metadata.size());
  for (const auto& [key, value] : header.metadata) {
    Text{key}.Write(pending_);
    Text{value}.Write(pending_);
  }
  pending_ += marker_;
}

absl::Status SequenceWriter::Note(const absl::Status& status) {
  if (status.ok()) return status;
  error_ = WithContext(status, "cannot write the SequenceFile {} at offset {}", name_, written_);
  return error_;
}

absl::Status SequenceWriter::AppendRaw(std::string_view key, std::string_view value) {
  RETURN_IF_ERROR(error_);
  if (const int64_t size = std::ssize(key) + std::ssize(value); size > options_.record_limit) {
    return Error(ErrorKind::kInvalidArgument,
                 "cannot write a record of {} bytes to {}: the limit is {}; raise {}", size, name_,
                 options_.record_limit, keys::kSequenceRecordLimit.name());
  }
  RETURN_IF_ERROR(Note(HasBlocks() ? AddToBlock(key, value) : AddRecord(key, value)));
  if (pending_.size() < kWriteBytes) return absl::OkStatus();
  // Ending on a round offset spares the kernel partly written pages.
  return Note(WritePending(pending_.size() - position() % kWriteBytes));
}

void SequenceWriter::AddSync() {
  if (position() == last_sync_end_) return;
  pending_.append(kSyncEscape).append(marker_);
  last_sync_end_ = position();
}

absl::Status SequenceWriter::AddRecord(std::string_view key, std::string_view value) {
  if (options_.header.compression == SequenceCompression::kRecord) {
    compressed_.clear();
    RETURN_IF_ERROR(options_.header.codec->Compress(value, compressed_));
    value = compressed_;
  }
  if (key.size() + value.size() > INT32_MAX) {
    return Error(ErrorKind::kInvalidArgument, "the format cannot hold a record of 2 GB");
  }
  if (position() - last_sync_end_ >= options_.sync_interval) AddSync();
  std::array<char, 2 * sizeof(int32_t)> lengths;
  StoreBigEndian<int32_t>(lengths.data(), key.size() + value.size());
  StoreBigEndian<int32_t>(lengths.data() + sizeof(int32_t), key.size());
  pending_.append(lengths.data(), lengths.size()).append(key).append(value);
  return absl::OkStatus();
}

absl::Status SequenceWriter::AddToBlock(std::string_view key, std::string_view value) {
  auto& [key_lengths, keys, value_lengths, values] = parts_;
  // No part may outgrow what a reader with the same limit accepts.
  const size_t most = key_lengths.size() + keys.size() + value_lengths.size() + values.size() +
                      key.size() + value.size() + kMaxVLongBytes;
  if (std::cmp_greater(most, options_.record_limit)) RETURN_IF_ERROR(EndBlock());
  AppendVLong(key_lengths, std::ssize(key));
  keys += key;
  AppendVLong(value_lengths, std::ssize(value));
  values += value;
  ++block_records_;
  const bool is_full = std::ssize(keys) + std::ssize(values) >= options_.block_bytes;
  return is_full ? EndBlock() : absl::OkStatus();
}

absl::Status SequenceWriter::EndBlock() {
  if (block_records_ == 0) return absl::OkStatus();
  AddSync();
  AppendVLong(pending_, std::exchange(block_records_, 0));
  for (std::string& part : parts_) {
    compressed_.clear();
    RETURN_IF_ERROR(options_.header.codec->Compress(part, compressed_));
    AppendVLong(pending_, std::ssize(compressed_));
    pending_ += compressed_;
    part.clear();
  }
  return absl::OkStatus();
}

absl::Status SequenceWriter::WritePending(size_t size) {
  RETURN_IF_ERROR(file_->Write({pending_.data(), size}));
  written_ += static_cast<int64_t>(size);
  pending_.erase(0, size);
  return absl::OkStatus();
}

absl::Status SequenceWriter::Drain() {
  RETURN_IF_ERROR(error_);
  RETURN_IF_ERROR(Note(EndBlock()));
  return Note(WritePending(pending_.size()));
}

absl::Status SequenceWriter::MarkSync() {
  if (HasBlocks()) return Drain();
  AddSync();
  return error_;
}

absl::Status SequenceWriter::Flush() {
  RETURN_IF_ERROR(Drain());
  return Note(file_->Flush());
}

absl::Status SequenceWriter::Sync() {
  RETURN_IF_ERROR(Drain());
  return Note(file_->Sync());
}

absl::Status SequenceWriter::Close() {
  RETURN_IF_ERROR(Drain());
  RETURN_IF_ERROR(Note(file_->Close()));
  error_ =
      Error(ErrorKind::kInvalidArgument, "cannot write the SequenceFile {}: it is closed", name_);
  return absl::OkStatus();
}

}  // namespace tusk::io
