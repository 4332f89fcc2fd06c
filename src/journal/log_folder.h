#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "common/disk.h"
#include "journal/journal.h"
#include "journal/record_file.h"

namespace tusk::journal {

// Appends to one segment. Each batch is synced before the next is written, which is what lets
// recovery tell damage from a torn tail. Not thread-safe.
class SegmentWriter {
 public:
  SegmentWriter(std::unique_ptr<File> file, const FileHeader& header, int64_t size)
      : file_(std::move(file)),
        salt_(header.salt),
        last_(header.id - 1),
        size_(size),
        allocated_(size) {}

  absl::Status WriteAndSync(BatchBuilder& batch);

  TxId last() const { return last_; }
  int64_t size() const { return size_; }

 private:
  std::unique_ptr<File> file_;
  uint32_t salt_;
  TxId last_;
  int64_t size_;
  int64_t allocated_;
};

// The files of one log: "epoch", "segment-<first id>" and "snapshot-<last id>". It holds no state,
// and its owner keeps Recover, StartSegment and segment writers from overlapping.
class LogFolder {
 public:
  struct Tail {
    Epoch epoch = 0;
    TxId last = 0;
  };

  LogFolder(Disk& disk, std::filesystem::path path) : disk_(disk), path_(std::move(path)) {}

  const std::filesystem::path& path() const { return path_; }

  // Makes an empty log in the folder, unless one is there.
  absl::Status FormatIfNew() const;
  // Cuts off a torn tail and makes the rest durable. On damage, it changes nothing.
  absl::StatusOr<Tail> Recover() const;
  absl::StatusOr<SegmentWriter> StartSegment(TxId first, Epoch epoch) const;
  // The segment that holds record `id`.
  absl::StatusOr<RecordFileReader> OpenSegmentOf(TxId id) const;

  // As in Log.
  absl::Status WriteSnapshot(TxId id,
                             const std::function<absl::Status(const RecordSink&)>& produce) const;
  absl::StatusOr<std::vector<TxId>> Snapshots() const;
  absl::Status ReadSnapshot(TxId id, const RecordSink& sink) const;
  absl::Status PurgeBefore(TxId id) const;

  // Removes what a crash left half-written. Nothing else may be writing.
  absl::Status RemoveTemporaries() const;

 private:
  std::filesystem::path PathOf(std::string_view prefix, TxId id) const;
  absl::StatusOr<RecordFileReader> OpenNumbered(std::string_view prefix, TxId id) const;
  // Newest first.
  absl::StatusOr<std::vector<TxId>> List(std::string_view prefix) const;

  Disk& disk_;
  const std::filesystem::path path_;
};

}  // namespace tusk::journal
