// Writes SequenceFiles.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "fs/file_system.h"
#include "io/sequence_file/format.h"
#include "io/writable/writable.h"

namespace tusk::io {

struct SequenceWriteOptions {
  SequenceHeader header;
  int64_t sync_interval = 100 * kKiB;  // Without kBlock, the bytes between sync points.
  int64_t block_bytes = 1'000'000;     // With kBlock, the keys and values that fill a block.
  int64_t record_limit = kDefaultRecordLimit;

  // As the io.seqfile keys say, with Hadoop's default codec. The caller names the two classes.
  static absl::StatusOr<SequenceWriteOptions> From(const Configuration& configuration);
};

// Not thread-safe. After an error, other than a refused record, every call fails. Without Close,
// what came after the last Flush may be lost.
class SequenceWriter {
 public:
  // The file system must outlive the result.
  static absl::StatusOr<SequenceWriter> Create(const fs::Location& file,
                                               SequenceWriteOptions options,
                                               const fs::CreateOptions& create = {});
  // Writes to `file`, which is empty, and which Close closes. `name` is for messages.
  static absl::StatusOr<SequenceWriter> Create(std::unique_ptr<fs::Writer> file, std::string name,
                                               SequenceWriteOptions options);

  // Takes serialized values of the header's classes. A record over the limit is kInvalidArgument.
  absl::Status AppendRaw(std::string_view key, std::string_view value);
  template <Writable K, Writable V>
  absl::Status Append(const K& key, const V& value) {
    record_.clear();
    key.Write(record_);
    const size_t key_size = record_.size();
    value.Write(record_);
    const std::string_view record = record_;
    return AppendRaw(record.substr(0, key_size), record.substr(key_size));
  }

  // An offset from which a reader finds the next record: with kBlock, after the rest of its block.
  int64_t position() const { return written_ + std::ssize(pending_); }
  // Makes a sync point before the next record.
  absl::Status MarkSync();
  // Hadoop's hflush: new readers see every record so far. Unlike Hadoop's, it ends the block.
  absl::Status Flush();
  // Hadoop's hsync: Flush, and the records are on disk.
  absl::Status Sync();
  absl::Status Close();

 private:
  SequenceWriter(std::unique_ptr<fs::Writer> file, std::string name, SequenceWriteOptions options);

  bool HasBlocks() const { return options_.header.compression == SequenceCompression::kBlock; }
  // Returns `status`, and remembers a failure.
  absl::Status Note(const absl::Status& status);
  void AddSync();
  absl::Status AddRecord(std::string_view key, std::string_view value);
  absl::Status AddToBlock(std::string_view key, std::string_view value);
  absl::Status EndBlock();
  absl::Status WritePending(size_t size);
  absl::Status Drain();

  std::unique_ptr<fs::Writer> file_;
  std::string name_;
  SequenceWriteOptions options_;
  std::string marker_;
  std::string pending_;  // Follows the `written_` bytes that the file has been given.
  int64_t written_ = 0;
  int64_t last_sync_end_ = 0;
  std::array<std::string, 4> parts_;  // The block's key lengths, keys, value lengths and values.
  int64_t block_records_ = 0;
  std::string record_;
  std::string compressed_;
  absl::Status error_;
};

}  // namespace tusk::io
