// Many small files as one SequenceFile: each key is a relative path, as a Text, and each value the
// file's contents, as a BytesWritable. Both directions leave nothing behind if they fail, never
// replace anything, and stop with kCancelled once an OnInterrupt has been signalled.
#pragma once

#include <cstdint>
#include <span>

#include "io/sequence_file/reader.h"
#include "io/sequence_file/writer.h"

namespace tusk::io {

struct PackTotals {
  int64_t files = 0;
  int64_t bytes = 0;
  absl::Status warning;  // What salvage has passed over, if anything.
};

// Packs files, under their own names, and all the files below folders, under their paths from that
// folder, in name order. Names that clash, or a file over the record limit, are kInvalidArgument.
// The header's classes are set here.
absl::StatusOr<PackTotals> PackFiles(std::span<const fs::Location> inputs, const fs::Location& pack,
                                     SequenceWriteOptions options);

// Makes `folder`, with a file for each record. A name that clashes with another, or is not a plain
// path inside the folder, is kCorrupt.
absl::StatusOr<PackTotals> UnpackFiles(const fs::Location& pack, const fs::Location& folder,
                                       const SequenceReadOptions& options);

}  // namespace tusk::io
