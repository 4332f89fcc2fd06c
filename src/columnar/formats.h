// What reading and writing need of a format. Calls may also throw, as Arrow's libraries do.
#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/result.h>
#include <arrow/type.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace tusk::io::columnar {

inline constexpr int64_t kBatchRows = 4096;

// A row group or stripe, as the footer describes it.
struct Group {
  int64_t offset = 0;
  int64_t length = 0;
  int64_t rows = 0;
};

class Source {
 public:
  virtual ~Source() = default;

  virtual arrow::Result<std::shared_ptr<arrow::Schema>> Schema() = 0;
  virtual std::vector<Group> Groups() = 0;
  // `fields` are indices into the schema, in rising order. The batches have just those.
  virtual arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> ReadGroup(
      int group, const std::vector<int>& fields) = 0;
};

struct SinkOptions {
  std::shared_ptr<arrow::Schema> schema;
  arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED;
  int64_t group_bytes = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;

  virtual arrow::Status Write(const arrow::RecordBatch& batch) = 0;
  // Writes the footer. It may close the stream.
  virtual arrow::Status Close() = 0;
};

using InputFile = std::shared_ptr<arrow::io::RandomAccessFile>;
using OutputFile = std::shared_ptr<arrow::io::OutputStream>;

arrow::Result<std::unique_ptr<Source>> OpenParquet(const InputFile& file);
arrow::Result<std::unique_ptr<Source>> OpenOrc(const InputFile& file);
// `file` must outlive the sink.
arrow::Result<std::unique_ptr<Sink>> CreateParquet(const OutputFile& file,
                                                   const SinkOptions& options);
arrow::Result<std::unique_ptr<Sink>> CreateOrc(const OutputFile& file, const SinkOptions& options);

}  // namespace tusk::io::columnar
