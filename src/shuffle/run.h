// A run is sorted records, stored as checksummed chunks of whole records, each perhaps compressed.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "common/bytes.h"
#include "common/disk.h"
#include "io/codec/codec.h"
#include "proto/shuffle.pb.h"
#include "shuffle/record.h"

namespace tusk::shuffle {

struct Run {
  std::shared_ptr<File> file;
  pb::RunExtent extent;
  int map = -1;  // The map that wrote it, unless a merge did.
  const io::Codec* codec = nullptr;
};

// Writes runs one after another. After an error it writes nothing more. Not thread-safe.
class RunWriter {
 public:
  RunWriter(File& file, int64_t offset, const io::Codec* codec = nullptr)
      : file_(file), codec_(codec), buffer_offset_(offset), run_start_(offset) {}

  void Add(const Record& record) {
    if (filled_ + record.MaxEncodedSize() > chunk_limit_) [[unlikely]] {
      StartChunk(record.MaxEncodedSize());
    }
    filled_ = record.Encode(buffer_.data() + filled_) - buffer_.data();
    ++records_;
  }

  // Ends the run of the records added since the last one. It is readable after Flush.
  pb::RunExtent EndRun();
  // Call it between runs. Returns the first error so far.
  absl::Status Flush();

  // Where the next run will start.
  int64_t offset() const { return run_start_; }
  int64_t records() const { return records_; }

 private:
  void StartChunk(size_t first_record_bytes);
  void EndChunk();

  File& file_;
  const io::Codec* const codec_;
  std::string compressed_;
  std::string buffer_;
  int64_t buffer_offset_;  // In the file.
  size_t filled_ = 0;
  size_t chunk_start_ = 0;
  size_t chunk_limit_ = 0;  // 0 between chunks.
  int64_t run_start_;
  int64_t largest_chunk_ = 0;
  int64_t records_ = 0;
  absl::Status status_;
};

// Reads a run, verifying each chunk before any record of it is seen. Not thread-safe.
class RunReader {
 public:
  // `bytes_read` counts up, for another thread to watch.
  RunReader(Run run, std::atomic<int64_t>& bytes_read);

  // False at the end, or on an error. `record` lasts until the next call.
  bool Next(Record& record) {
    if (next_ == chunk_end_ && !ReadChunk()) return false;
    record = Record::Decode(next_);
    next_ = record.end();
    return true;
  }

  const Run& run() const { return run_; }
  const absl::Status& status() const { return status_; }

 private:
  bool ReadChunk();
  absl::Status LoadChunk();

  Run run_;
  std::atomic<int64_t>* bytes_read_;
  int64_t done_ = 0;  // Bytes of the run.
  std::unique_ptr<char[]> buffer_;
  std::string decompressed_;
  const char* next_ = nullptr;
  const char* chunk_end_ = nullptr;
  absl::Status status_;
};

}  // namespace tusk::shuffle
