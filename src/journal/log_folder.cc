#include "journal/log_folder.h"

#include <algorithm>

#include "common/bytes.h"
#include "common/clock.h"
#include "common/system.h"

namespace tusk::journal {
namespace {

constexpr std::string_view kEpochFile = "epoch";
constexpr std::string_view kStaleFile = "stale";  // What the epoch file of a stale log is called.
constexpr std::string_view kSegmentPrefix = "segment-";
constexpr std::string_view kSnapshotPrefix = "snapshot-";

// Zeros are written this far ahead, so that most syncs need not also record a new file size.
constexpr int64_t kAllocationStep = 256 * kKiB;
constexpr size_t kMarksKept = 1000;

}  // namespace

Lineage Lineage::StartingAt(Epoch epoch) { return {.epoch = epoch, .marks = {RandomSeed()}}; }

Lineage Lineage::Next() const {
  Lineage next{.epoch = epoch + 1, .marks = marks};
  if (marks.size() >= kMarksKept) next.marks.erase(next.marks.begin());
  next.marks.push_back(RandomSeed());
  return next;
}

bool Lineage::Includes(const Lineage& other) const {
  if (other.epoch > epoch) return false;
  if (other.marks.empty()) return true;
  const Epoch age = epoch - other.epoch;
  return age < std::ssize(marks) && marks.rbegin()[age] == other.marks.back();
}

absl::Status SegmentWriter::WriteAndSync(std::string_view batch) {
  const int64_t end = size_ + batch.size();
  if (end > allocated_) {
    RETURN_IF_ERROR(file_->WriteAt(end, std::string(kAllocationStep, '\0')));
    allocated_ = end + kAllocationStep;
  }
  RETURN_IF_ERROR(file_->WriteAt(size_, batch));
  RETURN_IF_ERROR(file_->Sync());
  size_ = end;
  return absl::OkStatus();
}

absl::Status LogFolder::Format(Epoch epoch, TxId id, const RecordSource& snapshot) const {
  RETURN_IF_ERROR(disk_.MakeDirectories(path_));
  // An earlier attempt may have made the folder and crashed before this.
  RETURN_IF_ERROR(disk_.SyncDirectory(path_.parent_path()));
  if (snapshot) {
    ASSIGN_OR_RETURN(const auto writer, StartSnapshot(FileHeader::New(id, /*epoch=*/0)));
    RETURN_IF_ERROR(snapshot([&](std::string_view record) { return writer->Add(record); }));
    RETURN_IF_ERROR(writer->Commit());
  }
  return WriteEpoch(Lineage::StartingAt(epoch), /*newest_segment=*/0);
}

LogFolder::Tail LogFolder::Survey() const {
  Tail tail;
  tail.status = ReadTail(tail);
  return tail;
}

absl::Status LogFolder::ReadTail(Tail& tail) const {
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, Segments());
  ASSIGN_OR_RETURN(const std::vector<TxId> snapshots, Snapshots());
  const bool has_epoch = disk_.Exists(path_ / kEpochFile);
  const bool is_stale = !has_epoch && disk_.Exists(path_ / kStaleFile);
  TxId named = 0;
  absl::Status status = ReadEpoch(is_stale ? kStaleFile : kEpochFile, tail.lineage, named);
  if (is_stale) {
    return Error(ErrorKind::kCorrupt, "{} is stale: the log went on without it", path_.native());
  }
  if (Is(status, ErrorKind::kNotFound) && (!segments.empty() || !snapshots.empty())) {
    status = Error(ErrorKind::kCorrupt, "{}", status);
  }

  const TxId snapshot = snapshots.empty() ? 0 : snapshots.front();
  tail.segment = segments.empty() ? 0 : segments.front();
  tail.last = snapshot;
  tail.shared = std::max({snapshot, tail.segment - 1, named - 1});
  if (tail.segment < named) {
    return Error(ErrorKind::kCorrupt, "{} is missing", SegmentPath(named).native());
  }
  if (segments.empty()) return status;
  Epoch segment_epoch = 0;
  status.Update(ReadNewestSegment(tail, segment_epoch));
  if (tail.lineage.marks.empty()) tail.lineage.epoch = segment_epoch;
  return status;
}

absl::Status LogFolder::ReadNewestSegment(Tail& tail, Epoch& epoch) const {
  ASSIGN_OR_RETURN(RecordFileReader reader,
                   OpenNumbered(SegmentPath(tail.segment), kSegmentMagic, tail.segment));
  epoch = reader.header().epoch;
  tail.last = tail.segment - 1;
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader.Next(tail.last));
    if (!batch) break;
    tail.shared = std::max(tail.shared, tail.last);
    tail.last = batch->last();
    tail.last_batch = batch->bytes;
  }
  tail.end_offset = reader.offset();
  absl::Status damage = reader.Damage();
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<TxId> preceding, reader.SkipToLaterBatch());
    if (!preceding) break;
    tail.shared = std::max(tail.shared, *preceding);
  }
  if (reader.offset() > tail.end_offset || tail.shared > tail.last) return damage;
  return absl::OkStatus();
}

absl::Status LogFolder::Settle(const Tail& tail) const {
  if (tail.segment == 0) return absl::OkStatus();
  // After a failed sync the kernel may show bytes that it will never write, unless they are
  // written again.
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file,
                   disk_.Open(SegmentPath(tail.segment), OpenMode::kReadWrite));
  RETURN_IF_ERROR(file->WriteAt(tail.end_offset - tail.last_batch.size(), tail.last_batch));
  RETURN_IF_ERROR(file->Truncate(tail.end_offset));
  return file->Sync();
}

absl::StatusOr<SegmentWriter> LogFolder::StartSegment(const FileHeader& header,
                                                      const Lineage& lineage) const {
  const std::string bytes = header.Encode(kSegmentMagic);
  // A segment that already has this name holds no record.
  const Path path = SegmentPath(header.id);
  RETURN_IF_ERROR(WriteFileAtomically(disk_, path, bytes));
  // Naming the newest segment there shows up its loss.
  RETURN_IF_ERROR(WriteEpoch(lineage, header.id));
  ASSIGN_OR_RETURN(std::unique_ptr<File> file, disk_.Open(path, OpenMode::kReadWrite));
  return SegmentWriter(std::move(file), bytes.size());
}

absl::StatusOr<RecordFileReader> LogFolder::OpenSegmentOf(TxId id) const {
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, Segments());
  const auto first = std::ranges::find_if(segments, [id](TxId start) { return start <= id; });
  if (first == segments.end()) {
    return Error(ErrorKind::kNotFound, "{} has no segment with record {}: it was purged or lost",
                 path_.native(), id);
  }
  return OpenNumbered(SegmentPath(*first), kSegmentMagic, *first);
}

absl::Status LogFolder::MarkStale() const {
  absl::Status status = disk_.Rename(path_ / kEpochFile, path_ / kStaleFile);
  if (Is(status, ErrorKind::kNotFound)) {
    status = disk_.Open(path_ / kStaleFile, OpenMode::kCreateNew).status();
  }
  if (!status.ok() && !Is(status, ErrorKind::kAlreadyExists)) return status;
  return disk_.SyncDirectory(path_);
}

absl::Status LogFolder::WriteEpoch(const Lineage& lineage, TxId newest_segment) const {
  const FileHeader header = FileHeader::New(newest_segment, lineage.epoch);
  std::string marks;
  for (const uint64_t mark : lineage.marks) AppendBigEndian(marks, mark);
  BatchBuilder batch;
  batch.Add(marks);
  RETURN_IF_ERROR(WriteFileAtomically(
      disk_, path_ / kEpochFile, header.Encode(kEpochMagic).append(batch.Finish(0, header.salt))));
  return disk_.Exists(path_ / kStaleFile) ? disk_.Remove(path_ / kStaleFile) : absl::OkStatus();
}

absl::Status LogFolder::ReadEpoch(std::string_view name, Lineage& lineage,
                                  TxId& newest_segment) const {
  ASSIGN_OR_RETURN(RecordFileReader reader,
                   RecordFileReader::Open(disk_, path_ / name, kEpochMagic));
  lineage.epoch = reader.header().epoch;
  newest_segment = reader.header().id;
  ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader.Next(0));
  if (!batch) return reader.Damage();
  return batch->Visit(1, 1, [&](std::string_view marks) {
    for (; marks.size() >= sizeof(uint64_t); marks.remove_prefix(sizeof(uint64_t))) {
      lineage.marks.push_back(LoadBigEndian<uint64_t>(marks.data()));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<LogFolder::Path> LogFolder::SetAside(std::string_view reason) const {
  Path aside = fmt::format("{}.{}-{}", path_.native(), reason, RealClock().WallMillis());
  RETURN_IF_ERROR(disk_.Rename(path_, aside));
  RETURN_IF_ERROR(disk_.SyncDirectory(path_.parent_path()));
  return aside;
}

absl::StatusOr<std::unique_ptr<SnapshotWriter>> LogFolder::StartSnapshot(
    const FileHeader& header) const {
  return SnapshotWriter::Start(disk_, SnapshotPath(header.id), kSnapshotMagic, header);
}

absl::StatusOr<std::vector<TxId>> LogFolder::Snapshots() const {
  return ListNumbered(disk_, path_, kSnapshotPrefix);
}

absl::Status LogFolder::ReadSnapshot(TxId id, const RecordSink& sink) const {
  ASSIGN_OR_RETURN(RecordFileReader reader, OpenNumbered(SnapshotPath(id), kSnapshotMagic, id));
  return ReadSnapshotFile(reader, sink);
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
    if (snapshot < id) RETURN_IF_ERROR(disk_.Remove(SnapshotPath(snapshot)));
  }
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, Segments());
  for (size_t i = 1; i < segments.size(); ++i) {
    const TxId last = segments[i - 1] - 1;
    if (last <= id) RETURN_IF_ERROR(disk_.Remove(SegmentPath(segments[i])));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<TxId>> LogFolder::Segments() const {
  return ListNumbered(disk_, path_, kSegmentPrefix);
}

LogFolder::Path LogFolder::SegmentPath(TxId first) const {
  return NumberedPath(path_, kSegmentPrefix, first);
}

LogFolder::Path LogFolder::SnapshotPath(TxId id) const {
  return NumberedPath(path_, kSnapshotPrefix, id);
}

absl::StatusOr<RecordFileReader> LogFolder::OpenNumbered(const Path& path, std::string_view magic,
                                                         TxId id) const {
  ASSIGN_OR_RETURN(RecordFileReader reader, RecordFileReader::Open(disk_, path, magic));
  if (reader.header().id != id) {
    return Error(ErrorKind::kCorrupt, "{} was written under the number {}; give it that name back",
                 path.native(), reader.header().id);
  }
  return reader;
}

absl::Status FolderReader::ReadThrough(TxId last, const RecordSink& sink) {
  if (segment_) segment_->Seek(segment_->offset());
  while (next_ <= last) {
    ASSIGN_OR_RETURN(const Batch batch, NextBatch());
    // Until all of the batch is passed on, the position stays before it.
    const absl::Status status = batch.Visit(next_, last, [&](std::string_view record) {
      RETURN_IF_ERROR(sink(record));
      ++next_;
      return absl::OkStatus();
    });
    if (next_ > batch.last()) {
      preceding_ = batch.last();
    } else {
      segment_->Seek(batch.offset);
    }
    RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

absl::StatusOr<Batch> FolderReader::NextBatch() {
  while (true) {
    if (segment_) {
      ASSIGN_OR_RETURN(const std::optional<Batch> batch, segment_->Next(preceding_));
      if (batch) return *batch;
    }
    ASSIGN_OR_RETURN(RecordFileReader following, folder_.OpenSegmentOf(next_));
    if (segment_ && following.header().id == segment_->header().id) {
      return WithContext(segment_->Damage(), "cannot read record {}", next_);
    }
    preceding_ = following.header().id - 1;
    segment_ = std::move(following);
  }
}

}  // namespace tusk::journal
