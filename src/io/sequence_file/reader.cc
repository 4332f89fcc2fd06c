#include "io/sequence_file/reader.h"

#include <algorithm>
#include <cstring>

#include "common/keys/formats.h"
#include "io/salvage.h"

namespace tusk::io {
namespace {

constexpr size_t kReadBytes = 128 * kKiB;

absl::Status Damaged(std::string_view what) {
  return Error(ErrorKind::kCorrupt, "{}; restore the file from a copy", what);
}

absl::Status CutShort(int64_t length) {
  return Error(ErrorKind::kEndOfFile,
               "the file is cut short at {} bytes; its writer crashed or has not finished", length);
}

}  // namespace

SequenceReadOptions SequenceReadOptions::From(const Configuration& configuration) {
  return {.record_limit = configuration.Get(keys::kSequenceRecordLimit),
          .salvage = configuration.Get(keys::kSalvage)};
}

absl::StatusOr<SequenceReader> SequenceReader::Open(fs::Reader& file, std::string name,
                                                    const SequenceReadOptions& options) {
  SequenceReader reader(file, std::move(name), options);
  RETURN_IF_ERROR(reader.Locate(reader.ReadHeader()));
  return reader;
}

absl::Status SequenceReader::Locate(const absl::Status& status) const {
  return WithContext(status, "cannot read the SequenceFile {} at offset {}", name_, record_offset_);
}

absl::Status SequenceReader::Refill(size_t size) {
  const auto left = static_cast<size_t>(length_ - position());
  if (size > left) return CutShort(length_);
  std::memmove(buffer_.data(), buffer_.data() + taken_, filled_ - taken_);
  buffer_offset_ = position();
  filled_ -= std::exchange(taken_, 0);
  // A read that ends on a round offset leaves the next one whole pages and checksum chunks.
  const size_t past_round = (buffer_offset_ + size) % kReadBytes;
  const size_t wanted = std::min(size + kReadBytes - past_round, left);
  if (buffer_.size() < wanted) buffer_.resize(wanted);
  const int64_t from = buffer_offset_ + static_cast<int64_t>(filled_);
  if (file_->position() != from) RETURN_IF_ERROR(file_->Seek(from));
  ASSIGN_OR_RETURN(const size_t count, file_->Read({buffer_.data() + filled_, wanted - filled_}));
  filled_ += count;
  return filled_ >= size ? absl::OkStatus() : CutShort(file_->position());
}

absl::StatusOr<std::string_view> SequenceReader::Take(size_t size) {
  RETURN_IF_ERROR(Need(size));
  taken_ += size;
  return std::string_view(buffer_.data() + taken_ - size, size);
}

absl::StatusOr<int64_t> SequenceReader::TakeVLong() {
  RETURN_IF_ERROR(Need(1));
  ASSIGN_OR_RETURN(const std::string_view bytes, Take(VLongSize(Buffered().front())));
  return DataInput(bytes).VLong();
}

absl::StatusOr<std::string_view> SequenceReader::TakeSized(int64_t limit) {
  ASSIGN_OR_RETURN(const int64_t size, TakeVLong());
  RETURN_IF_ERROR(CheckSize(size, limit));
  return Take(size);
}

absl::Status SequenceReader::CheckSize(int64_t size, int64_t limit) const {
  if (size < 0) return Damaged("a length is negative");
  if (size <= limit) return absl::OkStatus();
  return Error(ErrorKind::kCorrupt,
               "a length of {} bytes is over the limit of {}; if the file is sound, raise {}", size,
               options_.record_limit, keys::kSequenceRecordLimit.spec().name);
}

absl::Status SequenceReader::ReadHeader() {
  ASSIGN_OR_RETURN(const std::string_view magic, Take(kSequenceMagic.size()));
  if (!magic.starts_with("SEQ")) return Error(ErrorKind::kCorrupt, "it does not start with SEQ");
  if (magic != kSequenceMagic) {
    return Error(ErrorKind::kUnsupported, "its version is {}, not 6; rewrite it with Hadoop",
                 static_cast<int>(magic.back()));
  }
  const auto take_text = [&] { return TakeSized(options_.record_limit - position()); };
  ASSIGN_OR_RETURN(header_.key_class, take_text());
  ASSIGN_OR_RETURN(header_.value_class, take_text());
  ASSIGN_OR_RETURN(const std::string_view flags, Take(2));
  if (flags[0] != 0) {
    header_.compression =
        flags[1] != 0 ? SequenceCompression::kBlock : SequenceCompression::kRecord;
    ASSIGN_OR_RETURN(const std::string_view codec_class, take_text());
    ASSIGN_OR_RETURN(header_.codec, CodecNamed(codec_class));
  } else if (flags[1] != 0) {
    return Damaged("its header asks for blocks without compression");
  }
  ASSIGN_OR_RETURN(const std::string_view count, Take(sizeof(uint32_t)));
  for (auto left = LoadBigEndian<uint32_t>(count.data()); left > 0; --left) {
    ASSIGN_OR_RETURN(const std::string_view name, take_text());
    std::string& value = header_.metadata[std::string(name)];
    ASSIGN_OR_RETURN(value, take_text());
  }
  ASSIGN_OR_RETURN(const std::string_view marker, Take(kSyncMarkerBytes));
  sync_ = std::string(kSyncEscape).append(marker);
  header_end_ = position();
  return absl::OkStatus();
}

absl::StatusOr<bool> SequenceReader::Next() {
  if (!ended_) {
    sync_seen_ = false;
    const absl::Status status =
        header_.compression == SequenceCompression::kBlock ? ReadFromBlock() : ReadRecord();
    if (!status.ok()) [[unlikely]] {
      Stop(status);
    }
  }
  if (!error_.ok()) return error_;
  return !ended_;
}

void SequenceReader::Stop(absl::Status status) {
  if (Is(status, ErrorKind::kEndOfFile)) {
    // A sync point inside a record that seems cut shows that its length is wrong instead.
    const int64_t offset = record_offset_;
    if (const absl::Status sought = SeekToSync(offset + 1); !sought.ok()) {
      status = sought;
    } else if (position() < length_) {
      status = Damaged("a length reaches past the next sync point");
    }
    record_offset_ = offset;
  }
  ended_ = true;
  if (!Is(status, ErrorKind::kEndOfFile)) {
    error_ = Locate(status);
  } else if (options_.salvage) {
    warning_ = Locate(status);
  } else {
    error_ = SuggestSalvage(Locate(status));
  }
}

absl::Status SequenceReader::ReadSync() {
  // Checked even where it ends a split, since the next split would pass over a damaged one.
  ASSIGN_OR_RETURN(const std::string_view sync, Take(kSyncBytes));
  if (sync != sync_) return Damaged("a sync marker differs from the header's");
  sync_seen_ = true;
  ended_ = record_offset_ >= split_end_;
  return absl::OkStatus();
}

absl::Status SequenceReader::ReadRecord() {
  constexpr size_t kLengthsBytes = 2 * sizeof(int32_t);
  while (true) {
    record_offset_ = position();
    if (record_offset_ == length_) ended_ = true;
    if (ended_) return absl::OkStatus();
    RETURN_IF_ERROR(Need(kLengthsBytes));
    if (!Buffered().starts_with(kSyncEscape)) break;
    RETURN_IF_ERROR(ReadSync());
  }
  const int64_t size = LoadBigEndian<int32_t>(Buffered().data());
  const int64_t key_size = LoadBigEndian<int32_t>(Buffered().data() + sizeof(int32_t));
  if (key_size < 0 || key_size > size) return Damaged("a key's length does not fit its record's");
  const bool is_compressed = header_.compression == SequenceCompression::kRecord;
  RETURN_IF_ERROR(CheckSize(size, is_compressed ? StoredLimit() : options_.record_limit));
  RETURN_IF_ERROR(Need(kLengthsBytes + size));
  key_ = Buffered().substr(kLengthsBytes, key_size);
  value_ = Buffered().substr(kLengthsBytes + key_size, size - key_size);
  taken_ += kLengthsBytes + size;
  if (is_compressed) {
    RETURN_IF_ERROR(header_.codec->Decompress(value_, expanded_value_, options_.record_limit));
    value_ = expanded_value_;
  }
  return absl::OkStatus();
}

absl::Status SequenceReader::ReadBlock() {
  record_offset_ = position();
  ended_ = record_offset_ == length_;
  if (!ended_) RETURN_IF_ERROR(ReadSync());
  if (ended_) return absl::OkStatus();
  ASSIGN_OR_RETURN(left_in_block_, TakeVLong());
  if (left_in_block_ <= 0) return Damaged("a block counts no records");
  for (Part& part : parts_) {
    ASSIGN_OR_RETURN(const std::string_view stored, TakeSized(StoredLimit()));
    RETURN_IF_ERROR(header_.codec->Decompress(stored, part.bytes, options_.record_limit));
    part.taken = 0;
  }
  return absl::OkStatus();
}

absl::Status SequenceReader::ReadFromBlock() {
  if (left_in_block_ == 0) {
    RETURN_IF_ERROR(ReadBlock());
    if (ended_) return absl::OkStatus();
  }
  const auto take = [](Part& lengths, Part& data, std::string_view& item) {
    DataInput in(std::string_view(lengths.bytes).substr(lengths.taken));
    const auto size = static_cast<size_t>(in.VLong());
    if (!in.ok() || size > data.bytes.size() - data.taken) return false;
    item = {data.bytes.data() + data.taken, size};
    lengths.taken = lengths.bytes.size() - in.rest().size();
    data.taken += size;
    return true;
  };
  if (!take(parts_[0], parts_[1], key_) || !take(parts_[2], parts_[3], value_)) {
    return Damaged("a block holds less than its count and lengths say");
  }
  const auto has_more = [](const Part& part) { return part.taken < part.bytes.size(); };
  if (--left_in_block_ == 0 && std::ranges::any_of(parts_, has_more)) {
    return Damaged("a block holds more than its count and lengths say");
  }
  return absl::OkStatus();
}

absl::Status SequenceReader::Seek(int64_t offset) {
  if (offset < header_end_ || offset > length_) {
    return Error(ErrorKind::kInvalidArgument,
                 "cannot seek to offset {} of the SequenceFile {}: its records lie from {} to {}",
                 offset, name_, header_end_, length_);
  }
  if (offset < buffer_offset_ || offset > buffer_offset_ + static_cast<int64_t>(filled_)) {
    buffer_offset_ = offset;
    filled_ = 0;
  }
  taken_ = offset - buffer_offset_;
  record_offset_ = offset;
  left_in_block_ = 0;
  split_end_ = kNoEnd;
  ended_ = false;
  error_ = absl::OkStatus();
  return absl::OkStatus();
}

absl::Status SequenceReader::SeekToSync(int64_t offset) {
  if (offset < header_end_) return Seek(header_end_);
  RETURN_IF_ERROR(Seek(std::min(offset, length_)));
  while (length_ - position() >= kSyncBytes) {
    RETURN_IF_ERROR(Locate(Need(kSyncBytes)));
    if (const size_t found = Buffered().find(sync_); found != std::string_view::npos) {
      taken_ += found;
      return absl::OkStatus();
    }
    taken_ = filled_ - (kSyncBytes - 1);
  }
  return Seek(length_);
}

absl::Status SequenceReader::SeekToSplit(int64_t start, int64_t end) {
  RETURN_IF_ERROR(start <= header_end_ ? Seek(header_end_) : SeekToSync(start));
  split_end_ = end;
  ended_ = position() >= end;
  return absl::OkStatus();
}

}  // namespace tusk::io
