#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "io/line_reader.h"

namespace tusk::io {

// Whether a text file of that name can be read in parts: if it is plain, or if it is bzip2 and the
// delimiter cannot overlap itself, since compressed text cannot be searched backwards.
bool IsSplittable(std::string_view path, std::string_view delimiter);

// The lines of one split of a text file, decompressed as its suffix says. Their offsets count from
// the split's first block in a bzip2 file. `file` must outlive it.
class TextSplit {
 public:
  TextSplit(std::string_view path, fs::Reader& file, int64_t start, int64_t length,
            LineReaderOptions options);

  LineReader& lines() { return *lines_; }

 private:
  std::unique_ptr<fs::Reader> decompressed_;
  std::optional<LineReader> lines_;
};

}  // namespace tusk::io
