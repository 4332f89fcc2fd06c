// The format of every file of a log: a header, then checksummed batches of records.
// docs/metadata.md has the layout.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/disk.h"
#include "journal/journal.h"

namespace tusk::journal {

inline constexpr std::string_view kSegmentMagic = "TUSKEDIT";
inline constexpr std::string_view kSnapshotMagic = "TUSKSNAP";
inline constexpr std::string_view kEpochMagic = "TUSKEPOC";

// "<folder>/<prefix><id>", with the id padded so that names sort as ids do.
std::filesystem::path NumberedPath(const std::filesystem::path& folder, std::string_view prefix,
                                   TxId id);
// The ids of such files, newest first.
absl::StatusOr<std::vector<TxId>> ListNumbered(Disk& disk, const std::filesystem::path& folder,
                                               std::string_view prefix);

struct FileHeader {
  TxId id = 0;
  Epoch epoch = 0;
  // Random, and part of each batch's checksum, so that no record's bytes can pass for a batch.
  uint32_t salt = 0;

  static FileHeader New(TxId id, Epoch epoch);  // With a fresh salt.
  std::string Encode(std::string_view magic) const;
};

// Collects records, and frames them as a batch.
class BatchBuilder {
 public:
  BatchBuilder();

  void Add(std::string_view record);
  // The batch, valid until the next change. Its records are numbered from `preceding` + 1.
  std::string_view Finish(TxId preceding, uint32_t salt);
  void Clear();

  uint32_t count() const { return count_; }
  size_t size() const { return bytes_.size(); }

 private:
  std::string bytes_;
  uint32_t count_ = 0;
};

struct Batch {
  int64_t offset = 0;
  std::string_view bytes;  // Valid until the reader's next call.
  TxId preceding = 0;
  uint32_t count = 0;

  TxId last() const { return preceding + count; }
  // Passes on those of its records whose ids are in [from, through].
  absl::Status Visit(TxId from, TxId through, const RecordSink& sink) const;
};

// Reads a file's batches in order. Not thread-safe.
class RecordFileReader {
 public:
  static absl::StatusOr<RecordFileReader> Open(Disk& disk, const std::filesystem::path& path,
                                               std::string_view magic);

  const FileHeader& header() const { return header_; }
  int64_t offset() const { return offset_; }

  // The next batch, if it is intact and follows record `preceding`. Otherwise it does not move.
  absl::StatusOr<std::optional<Batch>> Next(TxId preceding);
  // Moves to the first batch that begins beyond offset(), and returns the record that it follows.
  // If there is none, it does not move.
  absl::StatusOr<std::optional<TxId>> SkipToLaterBatch();
  // Moves to the start of a batch, and forgets what was read ahead, which may since have changed.
  void Seek(int64_t offset);

  // The error for bytes at offset() that should have been a batch.
  absl::Status Damage() const;

 private:
  explicit RecordFileReader(std::unique_ptr<File> file) : file_(std::move(file)) {}

  // Shorter than `count` only where the file ends.
  absl::StatusOr<std::string_view> Peek(int64_t offset, size_t count);

  std::unique_ptr<File> file_;
  FileHeader header_;
  int64_t offset_ = 0;
  std::string window_;
  int64_t window_offset_ = 0;
};

}  // namespace tusk::journal
