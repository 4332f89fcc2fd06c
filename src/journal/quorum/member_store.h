#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "common/bytes.h"
#include "journal/log_folder.h"
#include "proto/journal.pb.h"

namespace tusk::journal {

// About how many bytes of records one message holds.
inline constexpr size_t kQuorumPieceBytes = kMiB;

// One member's copy of a quorum log. Its segments are a local log of pb::JournalChange, so cutting
// off a deposed writer's records is an append too. Not thread-safe.
class MemberStore {
 public:
  // Writes nothing if the folder is missing. Damage is kCorrupt.
  static absl::StatusOr<std::unique_ptr<MemberStore>> Open(Disk& disk,
                                                           const std::filesystem::path& folder,
                                                           int64_t segment_bytes);

  const pb::JournalState& state() const { return state_; }

  // Durable on return. Frees the files that the state no longer needs. After an error the store
  // must be opened again.
  absl::Status Save(pb::JournalChange change);

  // Adds to `out` the first records in (after, through], which the store must have.
  absl::Status Read(TxId after, TxId through, pb::JournalResponse& out) const;

  // It counts once a saved state lists it.
  absl::StatusOr<std::unique_ptr<SnapshotWriter>> StartSnapshot(TxId id) const;
  // Without the chronicle.
  absl::StatusOr<pb::JournalSnapshotPiece> ReadSnapshot(
      TxId id, const pb::JournalRequest::FetchSnapshot& where) const;

 private:
  // Where the records in (after, last] are.
  struct Extent {
    TxId after;
    TxId last;
    TxId change;
    int64_t offset;
  };

  MemberStore(Disk& disk, const std::filesystem::path& folder, int64_t segment_bytes)
      : changes_(disk, folder),
        snapshots_(disk, folder / "snapshots"),
        segment_bytes_(segment_bytes) {}

  absl::Status Load();
  absl::Status Replay(TxId segment);
  void Apply(const pb::JournalChange& change, int64_t offset);
  absl::Status StartSegment();
  absl::Status Free() const;

  const LogFolder changes_;
  const LogFolder snapshots_;
  const int64_t segment_bytes_;
  pb::JournalState state_;
  std::deque<Extent> extents_;
  TxId last_change_ = 0;

  std::optional<SegmentWriter> segment_;
  uint32_t salt_ = 0;
  int64_t segment_size_ = 0;
};

}  // namespace tusk::journal
