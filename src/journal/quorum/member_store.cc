#include "journal/quorum/member_store.h"

#include <algorithm>
#include <ranges>

namespace tusk::journal {
namespace {

absl::StatusOr<pb::JournalChange> ChangeIn(const Batch& batch) {
  pb::JournalChange change;
  RETURN_IF_ERROR(batch.Visit(batch.last(), batch.last(), [&](std::string_view record) {
    if (change.ParseFromArray(record.data(), static_cast<int>(record.size()))) {
      return absl::OkStatus();
    }
    return Error(ErrorKind::kCorrupt, "record {} is not a change of the log", batch.last());
  }));
  return change;
}

}  // namespace

absl::StatusOr<std::unique_ptr<MemberStore>> MemberStore::Open(Disk& disk,
                                                               const std::filesystem::path& folder,
                                                               int64_t segment_bytes) {
  std::unique_ptr<MemberStore> store(new MemberStore(disk, folder, segment_bytes));
  RETURN_IF_ERROR(store->Load());
  return store;
}

absl::Status MemberStore::Load() {
  const LogFolder::Tail tail = changes_.Survey();
  if (Is(tail.status, ErrorKind::kNotFound)) return absl::OkStatus();
  RETURN_IF_ERROR(tail.status);
  RETURN_IF_ERROR(changes_.Settle(tail));
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, changes_.Segments());
  for (const TxId segment : std::views::reverse(segments)) RETURN_IF_ERROR(Replay(segment));

  const TxId held_after = extents_.empty() ? state_.chronicle().last() : extents_.front().after;
  const auto is_there = [this](TxId id) {
    return changes_.disk().Exists(snapshots_.SnapshotPath(id));
  };
  if (last_change_ != tail.last || held_after > state_.purged() ||
      (last_change_ > 0 && !state_.has_chronicle()) ||
      !std::ranges::all_of(state_.snapshots(), is_there)) {
    return Error(ErrorKind::kCorrupt, "{} has lost records or a snapshot",
                 changes_.path().native());
  }
  return last_change_ == 0 ? absl::OkStatus()
                           : RemoveTemporaries(changes_.disk(), snapshots_.path());
}

absl::Status MemberStore::Replay(TxId segment) {
  // What lies before a gap was purged, or else the check of the extents shows that it is lost.
  if (std::exchange(last_change_, segment - 1) != segment - 1) {
    extents_.clear();
    state_.Clear();
  }
  ASSIGN_OR_RETURN(RecordFileReader reader, changes_.OpenSegmentOf(segment));
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader.Next(last_change_));
    if (!batch) return absl::OkStatus();
    ASSIGN_OR_RETURN(const pb::JournalChange change, ChangeIn(*batch));
    Apply(change, batch->offset);
  }
}

void MemberStore::Apply(const pb::JournalChange& change, int64_t offset) {
  ++last_change_;
  const TxId last = change.after() + change.records_size();
  if (change.has_state()) state_ = change.state();
  state_.mutable_chronicle()->set_last(last);
  while (!extents_.empty() && extents_.back().after >= change.after()) extents_.pop_back();
  if (!extents_.empty()) extents_.back().last = std::min(extents_.back().last, change.after());
  if (last > change.after()) extents_.push_back({change.after(), last, last_change_, offset});
  while (!extents_.empty() && extents_.front().last <= state_.purged()) extents_.pop_front();
}

absl::Status MemberStore::StartSegment() {
  if (last_change_ == 0) {
    RETURN_IF_ERROR(changes_.disk().MakeDirectories(snapshots_.path()));
    RETURN_IF_ERROR(changes_.Format());
  }
  const FileHeader header = FileHeader::New(last_change_ + 1, /*epoch=*/0);
  ASSIGN_OR_RETURN(segment_, changes_.StartSegment(header, Lineage::StartingAt(0)));
  salt_ = header.salt;
  segment_size_ = std::ssize(header.Encode(kSegmentMagic));
  return absl::OkStatus();
}

absl::Status MemberStore::Save(pb::JournalChange change) {
  if (!segment_ || segment_size_ >= segment_bytes_) {
    RETURN_IF_ERROR(StartSegment());
    if (!change.has_state()) *change.mutable_state() = state_;
  }
  BatchBuilder batch;
  batch.Add(change.SerializeAsString());
  RETURN_IF_ERROR(segment_->WriteAndSync(batch.Finish(last_change_, salt_)));
  const TxId purged = state_.purged();
  Apply(change, std::exchange(segment_size_, segment_size_ + std::ssize(batch)));
  return state_.purged() == purged ? absl::OkStatus() : Free();
}

absl::Status MemberStore::Free() const {
  ASSIGN_OR_RETURN(const std::vector<TxId> snapshots, snapshots_.Snapshots());
  for (const TxId id : snapshots) {
    if (std::ranges::count(state_.snapshots(), id) > 0) continue;
    RETURN_IF_ERROR(changes_.disk().Remove(snapshots_.SnapshotPath(id)));
  }
  const TxId needed = extents_.empty() ? last_change_ : extents_.front().change;
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, changes_.Segments());
  for (size_t i = 1; i < segments.size(); ++i) {
    if (segments[i - 1] > needed) continue;
    RETURN_IF_ERROR(changes_.disk().Remove(changes_.SegmentPath(segments[i])));
  }
  return absl::OkStatus();
}

absl::Status MemberStore::Read(TxId after, TxId through, pb::JournalResponse& out) const {
  auto extent = std::ranges::upper_bound(extents_, after, {}, &Extent::last);
  ASSIGN_OR_RETURN(RecordFileReader reader, changes_.OpenSegmentOf(extent->change));
  for (size_t bytes = 0; after < through && bytes < kQuorumPieceBytes; ++extent) {
    if (reader.offset() != extent->offset) reader.Seek(extent->offset);
    ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader.Next(extent->change - 1));
    // A later extent may be in the next segment, which the next call opens.
    if (!batch) return out.records().empty() ? reader.Damage() : absl::OkStatus();
    ASSIGN_OR_RETURN(pb::JournalChange change, ChangeIn(*batch));
    for (; after < std::min(through, extent->last); ++after) {
      out.add_records(std::move(*change.mutable_records(static_cast<int>(after - extent->after))));
    }
    bytes += batch->bytes.size();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<SnapshotWriter>> MemberStore::StartSnapshot(TxId id) const {
  RETURN_IF_ERROR(changes_.disk().MakeDirectories(snapshots_.path()));
  return snapshots_.StartSnapshot(FileHeader::New(id, /*epoch=*/0));
}

absl::StatusOr<pb::JournalSnapshotPiece> MemberStore::ReadSnapshot(
    TxId id, const pb::JournalRequest::FetchSnapshot& where) const {
  ASSIGN_OR_RETURN(
      RecordFileReader reader,
      RecordFileReader::Open(changes_.disk(), snapshots_.SnapshotPath(id), kSnapshotMagic));
  if (where.offset() > 0) reader.Seek(where.offset());
  pb::JournalSnapshotPiece piece;
  piece.set_preceding(where.preceding());
  for (size_t bytes = 0; !piece.is_last() && bytes < kQuorumPieceBytes;) {
    ASSIGN_OR_RETURN(const std::optional<Batch> batch,
                     reader.Next(piece.preceding() + piece.records_size()));
    if (!batch) return reader.Damage();
    RETURN_IF_ERROR(batch->Visit(1, batch->last(), [&](std::string_view record) {
      piece.add_records(record.data(), record.size());
      return absl::OkStatus();
    }));
    piece.set_is_last(batch->count == 0);
    bytes += batch->bytes.size();
  }
  piece.set_next_offset(reader.offset());
  return piece;
}

}  // namespace tusk::journal
