// CSV, as spreadsheets save it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_split.h"
#include "mapreduce/api/files.h"

namespace tusk {

// It and its fields last until the next record. A field that is not there throws.
class CsvRow {
 public:
  size_t size() const { return fields_.size(); }
  std::string_view operator[](size_t column) const;
  // By the header of the row's own file.
  std::string_view operator[](std::string_view name) const;
  const std::vector<std::string>& header() const { return header_; }

 private:
  friend class CsvInput;

  std::vector<std::string> header_;
  std::vector<std::string_view> fields_;
};

// The key is a record's offset, and the value is a CsvRow. A quoted field may hold separators,
// doubled quotes and line breaks, each of which becomes an LF. Empty lines are skipped.
class CsvInput {
 public:
  // Only reading from the start can tell a line break that ends a record.
  static std::vector<int64_t> SplitPoints(const InputFile& file, int64_t split_bytes);
  explicit CsvInput(const InputFile& file);

  bool Next();
  int64_t key() const { return offset_; }
  const CsvRow& value() const { return row_; }
  int64_t offset() const { return offset_; }

 private:
  void Open(int64_t start, int64_t length);
  bool NextLine(std::string_view& line);
  void ReadPreamble();
  void Parse(std::string_view line);
  void ParseQuoted(std::string_view line);

  const InputFile& file_;
  std::optional<io::TextSplit> text_;
  char separator_ = ',';
  int64_t last_preamble_offset_ = -1;
  int64_t offset_ = 0;
  std::string unquoted_;
  std::vector<size_t> ends_;  // Of the fields in unquoted_.
  CsvRow row_;
};

}  // namespace tusk
