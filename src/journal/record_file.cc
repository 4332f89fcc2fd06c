#include "journal/record_file.h"

#include <algorithm>

#include "common/bytes.h"
#include "common/crc.h"
#include "common/system.h"
#include "common/text.h"

namespace tusk::journal {
namespace {

constexpr uint32_t kVersion = 1;
constexpr size_t kFileHeaderBytes = 36;
constexpr std::string_view kBatchMagic = "BTCH";
constexpr size_t kBatchHeaderBytes = 32;
constexpr size_t kReadAhead = 256 * kKiB;

// Whether `header` has `size` bytes, of which the last four are the checksum of the others.
bool IsSealed(std::string_view header, size_t size, uint32_t salt) {
  return header.size() == size &&
         Crc32c(header.substr(0, size - 4), salt) == LoadBigEndian<uint32_t>(&header[size - 4]);
}

bool IsBatchHeader(std::string_view bytes, uint32_t salt) {
  return bytes.starts_with(kBatchMagic) && IsSealed(bytes, kBatchHeaderBytes, salt);
}

}  // namespace

std::filesystem::path NumberedPath(const std::filesystem::path& folder, std::string_view prefix,
                                   TxId id) {
  return folder / fmt::format("{}{:019}", prefix, id);
}

absl::StatusOr<std::vector<TxId>> ListNumbered(Disk& disk, const std::filesystem::path& folder,
                                               std::string_view prefix) {
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries, disk.List(folder));
  std::vector<TxId> ids;
  for (const DirectoryEntry& entry : entries) {
    if (!entry.name.starts_with(prefix)) continue;
    if (const auto id = ParseInt(entry.name.substr(prefix.size()))) ids.push_back(*id);
  }
  std::ranges::sort(ids, std::greater());
  return ids;
}

FileHeader FileHeader::New(TxId id, Epoch epoch) {
  return {.id = id, .epoch = epoch, .salt = static_cast<uint32_t>(RandomSeed())};
}

std::string FileHeader::Encode(std::string_view magic) const {
  std::string bytes(magic);
  AppendBigEndian(bytes, kVersion);
  AppendBigEndian(bytes, id);
  AppendBigEndian(bytes, epoch);
  AppendBigEndian(bytes, salt);
  AppendBigEndian(bytes, Crc32c(bytes));
  return bytes;
}

BatchBuilder::BatchBuilder() { Clear(); }

void BatchBuilder::Add(std::string_view record) {
  TUSK_CHECK(record.size() <= UINT32_MAX);
  AppendBigEndian(bytes_, static_cast<uint32_t>(record.size()));
  bytes_ += record;
  ++count_;
}

std::string_view BatchBuilder::Finish(TxId preceding, uint32_t salt) {
  const std::string_view records = std::string_view(bytes_).substr(kBatchHeaderBytes);
  char* const header = bytes_.data();
  kBatchMagic.copy(header, kBatchMagic.size());
  StoreBigEndian(header + 4, preceding);
  StoreBigEndian(header + 12, count_);
  StoreBigEndian<uint64_t>(header + 16, records.size());
  StoreBigEndian(header + 24, Crc32c(records));
  StoreBigEndian(header + 28, Crc32c({header, 28}, salt));
  return bytes_;
}

void BatchBuilder::Clear() {
  bytes_.resize(kBatchHeaderBytes);
  count_ = 0;
}

absl::Status Batch::Visit(TxId from, TxId through, const RecordSink& sink) const {
  std::string_view rest = bytes.substr(kBatchHeaderBytes);
  for (TxId id = preceding + 1; id <= std::min(last(), through); ++id) {
    if (rest.size() < 4 || LoadBigEndian<uint32_t>(rest.data()) > rest.size() - 4) {
      return Error(ErrorKind::kCorrupt, "record {} runs past its batch at offset {}", id, offset);
    }
    const std::string_view record = rest.substr(4, LoadBigEndian<uint32_t>(rest.data()));
    if (id >= from) RETURN_IF_ERROR(sink(record));
    rest.remove_prefix(4 + record.size());
  }
  return absl::OkStatus();
}

absl::StatusOr<RecordFileReader> RecordFileReader::Open(Disk& disk,
                                                        const std::filesystem::path& path,
                                                        std::string_view magic) {
  ASSIGN_OR_RETURN(std::unique_ptr<File> file, disk.Open(path, OpenMode::kRead));
  RecordFileReader reader(std::move(file));
  ASSIGN_OR_RETURN(const std::string_view bytes, reader.Peek(0, kFileHeaderBytes));
  if (!bytes.starts_with(magic) || !IsSealed(bytes, kFileHeaderBytes, 0)) return reader.Damage();
  if (const auto version = LoadBigEndian<uint32_t>(&bytes[8]); version != kVersion) {
    return Error(ErrorKind::kUnsupported,
                 "{} has format version {}, and this Tusk reads {}; run the Tusk that wrote it",
                 path.native(), version, kVersion);
  }
  reader.header_ = {.id = LoadBigEndian<TxId>(&bytes[12]),
                    .epoch = LoadBigEndian<Epoch>(&bytes[20]),
                    .salt = LoadBigEndian<uint32_t>(&bytes[28])};
  reader.offset_ = kFileHeaderBytes;
  return reader;
}

absl::StatusOr<std::optional<Batch>> RecordFileReader::Next(TxId preceding) {
  ASSIGN_OR_RETURN(const std::string_view header, Peek(offset_, kBatchHeaderBytes));
  if (!IsBatchHeader(header, header_.salt) || LoadBigEndian<TxId>(&header[4]) != preceding) {
    return std::nullopt;
  }
  const auto count = LoadBigEndian<uint32_t>(&header[12]);
  const size_t size = kBatchHeaderBytes + LoadBigEndian<uint64_t>(&header[16]);
  const auto checksum = LoadBigEndian<uint32_t>(&header[24]);

  ASSIGN_OR_RETURN(const std::string_view bytes, Peek(offset_, size));
  if (bytes.size() != size || Crc32c(bytes.substr(kBatchHeaderBytes)) != checksum) {
    return std::nullopt;
  }
  const Batch batch{.offset = offset_, .bytes = bytes, .preceding = preceding, .count = count};
  offset_ += size;
  return batch;
}

absl::StatusOr<std::optional<TxId>> RecordFileReader::SkipToLaterBatch() {
  for (int64_t start = offset_ + 1;; start += kReadAhead) {
    ASSIGN_OR_RETURN(const std::string_view bytes, Peek(start, kReadAhead + kBatchHeaderBytes));
    if (bytes.empty()) return std::nullopt;
    for (size_t at = bytes.find(kBatchMagic); at != std::string_view::npos;
         at = bytes.find(kBatchMagic, at + 1)) {
      if (!IsBatchHeader(bytes.substr(at, kBatchHeaderBytes), header_.salt)) continue;
      offset_ = start + at;
      return LoadBigEndian<TxId>(&bytes[at + 4]);
    }
  }
}

void RecordFileReader::Seek(int64_t offset) {
  offset_ = offset;
  window_.clear();
}

absl::Status RecordFileReader::Damage() const {
  return Error(ErrorKind::kCorrupt, "{} is damaged at offset {}", file_->path().native(), offset_);
}

absl::StatusOr<std::string_view> RecordFileReader::Peek(int64_t offset, size_t count) {
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
    window_.resize(std::max(count, kReadAhead));
    const absl::StatusOr<size_t> read = file_->ReadAt(offset, window_);
    window_.resize(read.value_or(0));
    window_offset_ = offset;
    RETURN_IF_ERROR(read.status());
  }
  return std::string_view(window_).substr(offset - window_offset_, count);
}

}  // namespace tusk::journal
