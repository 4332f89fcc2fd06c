// Writes Parquet and ORC files, through a tusk-columnar process.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/bytes.h"
#include "fs/file_system.h"
#include "io/columnar/protocol.h"

namespace tusk::io {

namespace columnar {
class Child;
}  // namespace columnar

struct ColumnarWriterOptions {
  ColumnarFormat format = ColumnarFormat::kParquet;
  std::vector<Column> columns;
  // none, snappy, gzip or zlib (the same), zstd, lz4, or for Parquet brotli. Empty is snappy for
  // Parquet and zlib for ORC.
  std::string codec;
  // About the most that is held in memory for a row group or stripe.
  int64_t group_bytes = 64 * kMiB;
};

// Takes a row as an Add or AddNull for each column in turn, and then EndRow. A value that does not
// fit its column makes EndRow return kInvalidArgument. After any error, every call fails. Without
// Close, the file is unreadable. Not thread-safe.
class ColumnarWriter {
 public:
  // `file` must be empty, and outlive the writer. Errors call it `name`.
  static absl::StatusOr<std::unique_ptr<ColumnarWriter>> Create(
      fs::Writer& file, std::string name, const ColumnarWriterOptions& options);
  ~ColumnarWriter();

  template <std::same_as<bool> T>
  void Add(T value) {
    if (next_type() != ColumnType::kBool) return Refuse("a bool");
    NextCell().AddInteger(value);
  }
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  void Add(T value) {
    const bool fits = next_type() == ColumnType::kInt64
                          ? std::in_range<int64_t>(value)
                          : next_type() == ColumnType::kInt32 && std::in_range<int32_t>(value);
    if (!fits) return Refuse("the integer " + std::to_string(value));
    NextCell().AddInteger(static_cast<int64_t>(value));
  }
  template <std::floating_point T>
  void Add(T value) {
    if (!IsReal(next_type())) return Refuse("a floating-point number");
    NextCell().AddReal(value);
  }
  void Add(std::string_view value) {
    if (next_type() != ColumnType::kString && next_type() != ColumnType::kBinary) {
      return Refuse("a string");
    }
    row_text_bytes_ += std::ssize(value);
    if (row_text_bytes_ > columnar::kMaxRowBytes)
      return Refuse("text that takes a row past 512 MB");
    NextCell().AddText(value);
  }
  template <typename T>
  void Add(const std::optional<T>& value) {
    value ? Add(*value) : AddNull();
  }
  void AddNull() {
    if (!columns_[next_].nullable) return Refuse("null");
    NextCell().AddNull();
  }

  absl::Status EndRow() {
    if (next_ != builders_.size() || !status_.ok()) return RefuseRow();
    next_ = 0;
    ++rows_;
    bytes_ += std::exchange(row_text_bytes_, 0) + std::ssize(builders_) * sizeof(int64_t);
    return bytes_ < batch_bytes_ ? absl::OkStatus() : Remember(SendBatch());
  }

  // Writes the last rows and the footer, and closes the file.
  absl::Status Close();

 private:
  ColumnarWriter(fs::Writer& file, std::string name, const ColumnarWriterOptions& options);

  ColumnType next_type() const { return columns_[next_].type; }
  ColumnBuilder& NextCell() { return builders_[next_++]; }
  void Refuse(std::string_view what);
  absl::Status RefuseRow();
  absl::Status Remember(const absl::Status& result);

  absl::Status Start(const ColumnarWriterOptions& options);
  absl::Status Request(columnar::Message message, std::string_view payload);
  absl::Status AwaitChild();
  absl::Status SendBatch();
  absl::Status Finish();

  fs::Writer& file_;
  const std::string name_;
  const int64_t batch_bytes_;
  std::vector<Column> columns_;  // With one more at the end, which no value fits.
  std::vector<ColumnBuilder> builders_;
  size_t next_ = 0;
  int64_t row_text_bytes_ = 0;
  int64_t rows_ = 0;   // In builders_.
  int64_t bytes_ = 0;  // Of those rows.

  std::unique_ptr<columnar::Child> child_;
  bool child_is_busy_ = false;
  columnar::Packer outgoing_;
  std::string incoming_;
  absl::Status status_;
};

}  // namespace tusk::io
