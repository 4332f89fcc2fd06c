#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "io/line_reader.h"

namespace tusk::io {

// Whether a text file can be read in parts: if it is plain, or if it is bzip2 or indexed LZO and
// the delimiter cannot overlap itself, since compressed text cannot be searched backwards. Does I/O
// only for a .lzo file, and is kCorrupt if its index does not fit it.
absl::StatusOr<bool> IsSplittable(const fs::Location& file, std::string_view delimiter);

// Whether the path names the index of a .lzo file, which is not input.
bool IsIndexFile(std::string_view path);

// The lines of one split of a text file, decompressed as its suffix says. A split is any range of
// bytes if the file is splittable, and otherwise the whole. In a compressed file, the lines'
// offsets count from the split's first block. `file` is `path`, opened, and must outlive it.
class TextSplit {
 public:
  TextSplit(const fs::Location& path, fs::Reader& file, int64_t start, int64_t length,
            LineReaderOptions options);

  LineReader& lines() { return *lines_; }

 private:
  std::unique_ptr<fs::Reader> decompressed_;
  std::optional<LineReader> lines_;
};

}  // namespace tusk::io
