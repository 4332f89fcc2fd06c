// Reads Parquet and ORC files, through a tusk-columnar process.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "common/bytes.h"
#include "fs/file_system.h"
#include "io/columnar/row.h"

namespace tusk::io {

namespace columnar {
class Child;
enum class Message : int64_t;
}  // namespace columnar

struct ColumnarReaderOptions {
  // The split. By default, the whole file.
  int64_t start = 0;
  int64_t length = INT64_MAX;
  // The top-level columns to read, in the order that rows will have them. Empty is all.
  std::vector<std::string> columns;
  // What tusk-columnar may allocate, whatever sizes the file claims.
  int64_t max_memory_bytes = 4 * kGiB;
};

// The rows of one split. However a file is cut, its splits together give each row once: a split has
// each row group or stripe whose middle is in it. Only the chosen columns are fetched from the
// file. A file that is cut short or damaged is kCorrupt. Not thread-safe.
class ColumnarReader {
 public:
  // Tells the format from the file's first bytes, and reads its footer. `file` must outlive the
  // reader. Errors call it `name`. An unknown column is kInvalidArgument.
  static absl::StatusOr<std::unique_ptr<ColumnarReader>> Open(
      fs::Reader& file, std::string name, const ColumnarReaderOptions& options = {});
  ~ColumnarReader();

  // Moves to the next row. False at the end, or on an error: see status().
  bool Next() { return ++row_.index_ < batch_rows_ || NextBatch(); }
  // Only after Next has returned true.
  const Row& row() const { return row_; }

  const std::vector<Column>& columns() const { return row_.columns(); }
  const absl::Status& status() const { return status_; }

 private:
  ColumnarReader(fs::Reader& file, std::string name);

  absl::Status Start(const ColumnarReaderOptions& options);
  absl::StatusOr<columnar::Message> ServeUntilMessage();
  absl::Status ReceiveBatch();
  bool NextBatch();

  fs::Reader& file_;
  const std::string name_;
  std::unique_ptr<columnar::Child> child_;  // Null after the end or an error.
  std::string range_;
  std::string message_;
  size_t batch_rows_ = 0;
  Row row_;  // Points into message_.
  absl::Status status_;
};

}  // namespace tusk::io
