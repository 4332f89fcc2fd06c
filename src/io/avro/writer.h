// Writes Avro data files.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "fs/file_system.h"
#include "io/avro/block_codec.h"
#include "io/avro/schema.h"

namespace tusk::io {

struct AvroWriterOptions {
  std::string codec = "null";
  // A block ends with the record that takes it to this size, before compression.
  int64_t block_bytes = 64 * kKiB;
  // Keys that start with "avro." are the format's own, and are refused.
  std::map<std::string, std::string> metadata;
};

// A record that does not fit the schema is kInvalidArgument, and is left out. After any other
// error, every call fails. Without Close, the latest records are lost. Not thread-safe.
class AvroWriter {
 public:
  // Writes the header. `file` must be empty, and outlive the writer. Errors call it `name`.
  static absl::StatusOr<std::unique_ptr<AvroWriter>> Create(fs::Writer& file, std::string name,
                                                            AvroSchema schema,
                                                            const AvroWriterOptions& options = {});

  absl::Status Append(avro_value_t* record);
  // Takes one record in Avro's binary encoding.
  absl::Status AppendEncoded(std::string_view record);
  // Ends the block and flushes the file, so that new readers see every record.
  absl::Status Flush();
  // Ends the block and closes the file.
  absl::Status Close();

 private:
  AvroWriter(fs::Writer& file, std::string name, AvroSchema schema, const AvroCodec& codec,
             int64_t block_bytes);

  absl::Status Refuse(std::string_view reason) const;
  absl::Status Remember(const absl::Status& result);
  absl::Status EndBlock();

  fs::Writer& file_;
  const std::string name_;
  const AvroSchema schema_;
  const AvroCodec& codec_;
  const int64_t block_bytes_;
  const std::string sync_;

  std::string record_;
  std::string block_;
  std::string stored_;
  int64_t records_ = 0;  // In block_.
  absl::Status status_;
};

}  // namespace tusk::io
