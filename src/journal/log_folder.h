#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/disk.h"
#include "journal/journal.h"
#include "journal/record_file.h"
#include "journal/snapshot_file.h"

namespace tusk::journal {

// An epoch and those that led to it. Each has a random mark, which tells it from an epoch of the
// same number that another copy of the log reached by itself.
struct Lineage {
  Epoch epoch = 0;
  std::vector<uint64_t> marks;  // Of the latest epochs, oldest first. Empty if they are unknown.

  static Lineage StartingAt(Epoch epoch);
  Lineage Next() const;
  // Whether `other` is this or led to it.
  bool Includes(const Lineage& other) const;

  friend bool operator==(const Lineage&, const Lineage&) = default;
};

// Appends to one segment. Each batch is synced before the next is written, which is what lets
// recovery tell damage from a torn tail. Not thread-safe.
class SegmentWriter {
 public:
  SegmentWriter(std::unique_ptr<File> file, int64_t size)
      : file_(std::move(file)), size_(size), allocated_(size) {}

  absl::Status WriteAndSync(std::string_view batch);

 private:
  std::unique_ptr<File> file_;
  int64_t size_;
  int64_t allocated_;
};

// The files of one copy of a log: "epoch", "segment-<first id>" and "snapshot-<last id>". It holds
// no state, and its owner keeps Settle, StartSegment and segment writers from overlapping.
class LogFolder {
 public:
  using Path = std::filesystem::path;

  // Where a log ends. Even a damaged one tells some of this.
  struct Tail {
    absl::Status status;  // Why it cannot be continued. kNotFound if there is no log at all.
    Lineage lineage;
    TxId segment = 0;  // The newest, or 0.
    TxId last = 0;
    TxId shared = 0;  // The records through this are known to have been synced in every copy.
    int64_t end_offset = 0;
    std::string last_batch;
  };

  LogFolder(Disk& disk, Path path) : disk_(disk), path_(std::move(path)) {}

  Disk& disk() const { return disk_; }
  const Path& path() const { return path_; }

  // Makes a log in a folder without one. With `snapshot`, it starts from that, after record `id`.
  absl::Status Format(Epoch epoch = 0, TxId id = 0, const RecordSource& snapshot = nullptr) const;
  // Writes nothing.
  Tail Survey() const;
  // Cuts off the torn end of a good tail, and makes the rest durable.
  absl::Status Settle(const Tail& tail) const;
  absl::StatusOr<SegmentWriter> StartSegment(const FileHeader& header,
                                             const Lineage& lineage) const;
  // The segment that holds record `id`.
  absl::StatusOr<RecordFileReader> OpenSegmentOf(TxId id) const;

  // Keeps the log from being continued until WriteEpoch. Needs no free space, if it has an epoch.
  absl::Status MarkStale() const;
  absl::Status WriteEpoch(const Lineage& lineage, TxId newest_segment) const;
  // Renames the whole folder to "<name>.<reason>-<time>", which is returned.
  absl::StatusOr<Path> SetAside(std::string_view reason) const;

  // As in Log.
  absl::StatusOr<std::unique_ptr<SnapshotWriter>> StartSnapshot(const FileHeader& header) const;
  absl::StatusOr<std::vector<TxId>> Snapshots() const;
  absl::Status ReadSnapshot(TxId id, const RecordSink& sink) const;
  absl::Status PurgeBefore(TxId id) const;

  // The first ids of the segments, newest first.
  absl::StatusOr<std::vector<TxId>> Segments() const;
  Path SegmentPath(TxId first) const;
  Path SnapshotPath(TxId id) const;

 private:
  absl::Status ReadEpoch(std::string_view name, Lineage& lineage, TxId& newest_segment) const;
  absl::Status ReadTail(Tail& tail) const;
  absl::Status ReadNewestSegment(Tail& tail, Epoch& epoch) const;
  absl::StatusOr<RecordFileReader> OpenNumbered(const Path& path, std::string_view magic,
                                                TxId id) const;

  Disk& disk_;
  const Path path_;
};

// Reads the segments of one folder, which must outlive it, as far as they are intact.
class FolderReader : public Reader {
 public:
  FolderReader(const LogFolder& folder, TxId first) : folder_(folder), next_(first) {}

  absl::Status ReadThrough(TxId last, const RecordSink& sink) override;
  TxId next() const { return next_; }

 private:
  absl::StatusOr<Batch> NextBatch();

  const LogFolder& folder_;
  TxId next_;
  std::optional<RecordFileReader> segment_;
  TxId preceding_ = 0;  // The last record before the segment's position.
};

}  // namespace tusk::journal
