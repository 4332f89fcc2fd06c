// Sorts and merges SequenceFiles by the registered comparator of their key class.
#pragma once

#include <vector>

#include "fs/file_system.h"
#include "io/sequence_file/reader.h"

namespace tusk::io {

struct SequenceSortOptions {
  int64_t memory_bytes = 100 * kMiB;  // The records that are sorted at once, before they spill.
  size_t merge_factor = 100;          // The files that are open at once; at least 2.
  SequenceReadOptions read;
};

// Both are stable. The inputs must share their classes; `output` must not exist, and takes the
// first input's header. Work is done in a hidden sibling folder, so `output` appears only if whole.
absl::Status SortSequenceFiles(const std::vector<fs::Location>& inputs, const fs::Location& output,
                               const SequenceSortOptions& options = {});
// An input that is not sorted is kInvalidArgument.
absl::Status MergeSequenceFiles(const std::vector<fs::Location>& inputs, const fs::Location& output,
                                const SequenceSortOptions& options = {});

}  // namespace tusk::io
