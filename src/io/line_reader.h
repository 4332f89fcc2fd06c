#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/errors.h"
#include "fs/file_system.h"

namespace tusk::io {

struct LineReaderOptions {
  std::string delimiter;  // Empty means LF, CR or CRLF.
  size_t max_line_bytes = 128 * kMiB;
  size_t read_bytes = 256 * kKiB;

  // For decompressed text, which starts at 0 wherever its split does.
  bool follows_another_split = false;
  const int64_t* split_end = nullptr;  // Replaces the length, and may fall with each read.
};

// The lines of one split of a text file. However a file is cut, its splits together give the same
// lines as the whole: a split has each line whose preceding delimiter lies in it, and the split at
// 0 has the first. A UTF-8 byte order mark is dropped. Not thread-safe.
class LineReader {
 public:
  LineReader(fs::Reader& file, int64_t start, int64_t length, LineReaderOptions options = {});

  // False at the end, or on an error. `line` lasts until the next call.
  bool Next(std::string_view& line) {
    if (last_delimiter_ >= end_) return false;
    offset_ = buffer_offset_ + static_cast<int64_t>(next_);
    ++lines_;
    if (TakePlainLine(line) || TakeLine(line)) return true;
    --lines_;
    return false;
  }

  // Leaves out the lines whose preceding delimiter is at or after `offset`.
  void EndAt(int64_t offset) { end_ = std::min(end_, offset); }

  // Of the latest line, in the file.
  int64_t offset() const { return offset_; }
  int64_t lines() const { return lines_; }
  const absl::Status& status() const { return status_; }

 private:
  // The common case: a line that ends in LF, before any CR.
  bool TakePlainLine(std::string_view& line) {
    if (next_ >= plain_end_) return false;
    const char* start = buffer_.data() + next_;
    const auto* lf = static_cast<const char*>(std::memchr(start, '\n', plain_end_ - next_));
    if (lf == nullptr) return false;
    line = {start, lf};
    last_delimiter_ = offset_ + static_cast<int64_t>(line.size());
    next_ += line.size() + 1;
    return true;
  }

  struct Match {
    size_t start = std::string_view::npos;
    size_t size = 0;
  };

  absl::Status SkipToFirstLine(int64_t start);
  absl::Status CheckEncoding();
  absl::StatusOr<int64_t> FindUnstraddledOffset(int64_t offset);
  bool TakeLine(std::string_view& line);
  Match FindDelimiter(size_t from);
  absl::Status ReadMore();

  fs::Reader& file_;
  const LineReaderOptions options_;
  int64_t end_;

  std::string buffer_;
  int64_t buffer_offset_ = 0;  // In the file.
  size_t filled_ = 0;
  size_t next_ = 0;
  size_t plain_end_ = 0;  // If beyond next_, there is no CR before it.
  bool at_end_of_file_ = false;

  // Where the delimiter before the next line starts; for a CRLF, where its LF is.
  int64_t last_delimiter_ = -1;
  int64_t offset_ = 0;
  int64_t lines_ = 0;
  absl::Status status_;
};

}  // namespace tusk::io
