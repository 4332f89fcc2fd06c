#include "journal/log_folder.h"

#include <algorithm>
#include <limits>
#include <string>

#include "common/bytes.h"
#include "common/system.h"
#include "common/text.h"

namespace tusk::journal {
namespace {

constexpr std::string_view kEpochFile = "epoch";
constexpr std::string_view kSegmentPrefix = "segment-";
constexpr std::string_view kSnapshotPrefix = "snapshot-";
constexpr std::string_view kTemporarySuffix = ".tmp";

// Zeros are written this far ahead, so that most syncs need not also record a new file size.
constexpr int64_t kAllocationStep = 256 * kKiB;
constexpr size_t kSnapshotBatchBytes = 128 * kKiB;

FileHeader NewHeader(TxId id, Epoch epoch) {
  return {.id = id, .epoch = epoch, .salt = static_cast<uint32_t>(RandomSeed())};
}

absl::Status WriteSnapshotFile(File& file, TxId id,
                               const std::function<absl::Status(const RecordSink&)>& produce) {
  const FileHeader header = NewHeader(id, /*epoch=*/0);
  int64_t size = 0;
  const auto write = [&](std::string_view bytes) {
    RETURN_IF_ERROR(file.WriteAt(size, bytes));
    // Or the sync at the end would hold up the log's own syncs.
    file.StartWriteback(size, bytes.size());
    size += bytes.size();
    return absl::OkStatus();
  };
  BatchBuilder batch;
  int64_t records = 0;
  const auto flush = [&] {
    RETURN_IF_ERROR(write(batch.Finish(records, header.salt)));
    records += batch.count();
    batch.Clear();
    return absl::OkStatus();
  };

  RETURN_IF_ERROR(write(header.Encode(kSnapshotMagic)));
  RETURN_IF_ERROR(produce([&](std::string_view record) {
    batch.Add(record);
    return batch.size() < kSnapshotBatchBytes ? absl::OkStatus() : flush();
  }));
  if (batch.count() > 0) RETURN_IF_ERROR(flush());
  RETURN_IF_ERROR(flush());  // An empty batch marks the end.
  return file.Sync();
}

}  // namespace

absl::Status SegmentWriter::WriteAndSync(BatchBuilder& batch) {
  const std::string_view bytes = batch.Finish(last_, salt_);
  const int64_t end = size_ + bytes.size();
  if (end > allocated_) {
    RETURN_IF_ERROR(file_->WriteAt(end, std::string(kAllocationStep, '\0')));
    allocated_ = end + kAllocationStep;
  }
  RETURN_IF_ERROR(file_->WriteAt(size_, bytes));
  RETURN_IF_ERROR(file_->Sync());
  size_ = end;
  last_ += batch.count();
  return absl::OkStatus();
}

absl::Status LogFolder::FormatIfNew() const {
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries, disk_.List(path_));
  const bool is_new = std::ranges::all_of(
      entries, [](const DirectoryEntry& entry) { return entry.name.ends_with(kTemporarySuffix); });
  if (!is_new) return absl::OkStatus();
  return WriteFileAtomically(disk_, path_ / kEpochFile, FileHeader().Encode(kEpochMagic));
}

absl::StatusOr<LogFolder::Tail> LogFolder::Recover() const {
  ASSIGN_OR_RETURN(const RecordFileReader epoch_file,
                   RecordFileReader::Open(disk_, path_ / kEpochFile, kEpochMagic));
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, List(kSegmentPrefix));
  const TxId newest = segments.empty() ? 0 : segments.front();
  if (newest < epoch_file.header().id) {
    return Error(ErrorKind::kCorrupt, "{} is missing; restore it from a backup",
                 PathOf(kSegmentPrefix, epoch_file.header().id).native());
  }
  if (segments.empty()) return Tail{.epoch = epoch_file.header().epoch};

  ASSIGN_OR_RETURN(RecordFileReader reader, OpenNumbered(kSegmentPrefix, newest));
  Tail tail{.epoch = std::max(epoch_file.header().epoch, reader.header().epoch),
            .last = newest - 1};
  std::string last_batch;
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader.Next(tail.last));
    if (!batch) break;
    tail.last = batch->last();
    last_batch = batch->bytes;
  }
  ASSIGN_OR_RETURN(const bool was_synced, reader.HasLaterBatch());
  ASSIGN_OR_RETURN(const std::vector<TxId> snapshots, Snapshots());
  if (was_synced || (!snapshots.empty() && snapshots.front() > tail.last)) return reader.Damage();

  // After a failed sync the kernel may show bytes that it will never write, unless they are
  // written again.
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file,
                   disk_.Open(PathOf(kSegmentPrefix, newest), OpenMode::kReadWrite));
  RETURN_IF_ERROR(file->WriteAt(reader.offset() - last_batch.size(), last_batch));
  RETURN_IF_ERROR(file->Truncate(reader.offset()));
  RETURN_IF_ERROR(file->Sync());
  return tail;
}

absl::StatusOr<SegmentWriter> LogFolder::StartSegment(TxId first, Epoch epoch) const {
  const FileHeader header = NewHeader(first, epoch);
  const std::string bytes = header.Encode(kSegmentMagic);
  // A segment that already has this name holds no record.
  const std::filesystem::path path = PathOf(kSegmentPrefix, first);
  RETURN_IF_ERROR(WriteFileAtomically(disk_, path, bytes));
  // Naming the newest segment here shows up its loss.
  RETURN_IF_ERROR(WriteFileAtomically(disk_, path_ / kEpochFile, header.Encode(kEpochMagic)));
  ASSIGN_OR_RETURN(std::unique_ptr<File> file, disk_.Open(path, OpenMode::kReadWrite));
  return SegmentWriter(std::move(file), header, bytes.size());
}

absl::StatusOr<RecordFileReader> LogFolder::OpenSegmentOf(TxId id) const {
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, List(kSegmentPrefix));
  const auto first = std::ranges::find_if(segments, [id](TxId start) { return start <= id; });
  if (first == segments.end()) {
    return Error(ErrorKind::kNotFound, "{} has no segment with record {}: it was purged or lost",
                 path_.native(), id);
  }
  return OpenNumbered(kSegmentPrefix, *first);
}

absl::Status LogFolder::WriteSnapshot(
    TxId id, const std::function<absl::Status(const RecordSink&)>& produce) const {
  const std::filesystem::path path = PathOf(kSnapshotPrefix, id);
  const std::filesystem::path temporary = fmt::format("{}{}", path.native(), kTemporarySuffix);
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file, disk_.Open(temporary, OpenMode::kOverwrite));
  absl::Status status = WriteSnapshotFile(*file, id, produce);
  if (status.ok()) status = disk_.Rename(temporary, path);
  if (status.ok()) return disk_.SyncDirectory(path_);
  disk_.Remove(temporary).IgnoreError();
  return status;
}

absl::StatusOr<std::vector<TxId>> LogFolder::Snapshots() const { return List(kSnapshotPrefix); }

absl::Status LogFolder::ReadSnapshot(TxId id, const RecordSink& sink) const {
  ASSIGN_OR_RETURN(RecordFileReader reader, OpenNumbered(kSnapshotPrefix, id));
  for (int64_t records = 0;;) {
    ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader.Next(records));
    if (!batch) return reader.Damage();
    if (batch->count == 0) return absl::OkStatus();
    RETURN_IF_ERROR(batch->Visit(1, std::numeric_limits<TxId>::max(), sink));
    records = batch->last();
  }
}

absl::Status LogFolder::PurgeBefore(TxId id) const {
  ASSIGN_OR_RETURN(const std::vector<TxId> snapshots, Snapshots());
  if (std::ranges::count(snapshots, id) == 0) {
    return Error(ErrorKind::kNotFound, "cannot purge {}: it has no snapshot {} to start from",
                 path_.native(), id);
  }
  // The snapshot's name may be left unsynced by a process that crashed.
  RETURN_IF_ERROR(disk_.SyncDirectory(path_));
  for (const TxId snapshot : snapshots) {
    if (snapshot < id) RETURN_IF_ERROR(disk_.Remove(PathOf(kSnapshotPrefix, snapshot)));
  }
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, List(kSegmentPrefix));
  for (size_t i = 1; i < segments.size(); ++i) {
    const TxId last = segments[i - 1] - 1;
    if (last <= id) RETURN_IF_ERROR(disk_.Remove(PathOf(kSegmentPrefix, segments[i])));
  }
  return absl::OkStatus();
}

absl::Status LogFolder::RemoveTemporaries() const {
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries, disk_.List(path_));
  for (const DirectoryEntry& entry : entries) {
    if (entry.name.ends_with(kTemporarySuffix)) RETURN_IF_ERROR(disk_.Remove(path_ / entry.name));
  }
  return absl::OkStatus();
}

std::filesystem::path LogFolder::PathOf(std::string_view prefix, TxId id) const {
  return path_ / fmt::format("{}{:019}", prefix, id);
}

absl::StatusOr<RecordFileReader> LogFolder::OpenNumbered(std::string_view prefix, TxId id) const {
  const std::filesystem::path path = PathOf(prefix, id);
  const std::string_view magic = prefix == kSegmentPrefix ? kSegmentMagic : kSnapshotMagic;
  ASSIGN_OR_RETURN(RecordFileReader reader, RecordFileReader::Open(disk_, path, magic));
  if (reader.header().id != id) {
    return Error(ErrorKind::kCorrupt, "{} was written as {}; give it that name back", path.native(),
                 PathOf(prefix, reader.header().id).filename().native());
  }
  return reader;
}

absl::StatusOr<std::vector<TxId>> LogFolder::List(std::string_view prefix) const {
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries, disk_.List(path_));
  std::vector<TxId> ids;
  for (const DirectoryEntry& entry : entries) {
    if (!entry.name.starts_with(prefix)) continue;
    if (const auto id = ParseInt(entry.name.substr(prefix.size()))) ids.push_back(*id);
  }
  std::ranges::sort(ids, std::greater());
  return ids;
}

}  // namespace tusk::journal
