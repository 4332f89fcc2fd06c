// Reads Avro data files.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "fs/file_system.h"
#include "io/avro/block_codec.h"
#include "io/avro/schema.h"

namespace tusk::io {

struct AvroReaderOptions {
  // The split. By default, the whole file.
  int64_t start = 0;
  int64_t length = INT64_MAX;
  // Of the header, and of a block as stored and as expanded; so also of a record.
  int64_t max_block_bytes = 128 * kMiB;
  // Fields and items in a record, at all depths; and records in a block, beyond one a byte.
  int64_t max_record_values = 16 * kMiB;
  // Makes a file that is cut short a warning. Other damage stays an error.
  bool salvage = false;

  // The whole file, as tusk.io.avro.block.limit and tusk.io.salvage say.
  static AvroReaderOptions From(const Configuration& configuration);
};

// The records of one split. However a file is cut, its splits together give each record once: a
// split has each block whose preceding sync marker starts in it. A file that is cut short gives its
// whole records and then kEndOfFile; other damage is kCorrupt. Not thread-safe.
class AvroReader {
 public:
  // Reads the header. `file` must outlive the reader, which moves its position. Errors call it
  // `name`.
  static absl::StatusOr<std::unique_ptr<AvroReader>> Open(fs::Reader& file, std::string name,
                                                          const AvroReaderOptions& options = {});

  // Moves to the next record. False at the end, or on an error: see status().
  bool Next();
  // The record's binary encoding, which fits the schema. It lasts until Next.
  std::string_view encoded() const { return record_; }
  // The record as a value of the C library. It lasts until Next.
  absl::StatusOr<avro_value_t*> Decode();

  // "null" if salvage found no whole header.
  const AvroSchema& schema() const { return *schema_; }
  const std::map<std::string, std::string>& metadata() const { return metadata_; }
  const absl::Status& status() const { return status_; }
  // The error that salvage set aside, for the caller to show.
  const absl::Status& warning() const { return warning_; }

 private:
  AvroReader(fs::Reader& file, std::string name, const AvroReaderOptions& options);

  absl::StatusOr<std::string_view> Peek(int64_t size);
  absl::Status ReadHeader();
  absl::Status ApplyMetadata();
  absl::Status SkipToFirstBlock();
  absl::Status ReadBlock();
  absl::StatusOr<bool> TakeRecord();
  absl::Status Locate(const absl::Status& error) const;
  void Stop(const absl::Status& error);

  fs::Reader& file_;
  const std::string name_;
  const AvroReaderOptions options_;
  const int64_t end_;

  std::map<std::string, std::string> metadata_;
  std::optional<AvroSchema> schema_;
  const AvroCodec* codec_ = nullptr;
  std::string sync_;

  std::string buffer_;
  int64_t buffer_offset_ = 0;  // In the file.
  int64_t position_ = 0;       // In the file; within buffer_ or at its end.

  std::string block_;         // Expanded.
  int64_t block_offset_ = 0;  // In the file. Zero is the header.
  bool block_is_cut_ = false;
  std::string_view unread_;  // Of block_.
  int64_t records_left_ = 0;
  std::string_view record_;
  std::optional<AvroValue> value_;

  bool stopped_ = false;
  absl::Status status_;
  absl::Status warning_;
};

}  // namespace tusk::io
