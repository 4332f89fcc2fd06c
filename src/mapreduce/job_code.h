// A job with its types erased. The runtime calls it once for each task; the loops over records are
// inside, compiled with the job's own functions.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/line_reader.h"
#include "io/text_writer.h"
#include "mapreduce/counters.h"
#include "mapreduce/sort/merger.h"
#include "shuffle/run.h"

namespace tusk {

// As a job's kReduces: a number chosen from the input's size and the cluster's.
inline constexpr int kAutoReduces = -1;

namespace mapreduce {

// Where a map's records go on their way to the reducers.
struct ShuffleTarget {
  shuffle::RunWriter& writer;
  size_t memory_bytes;
  int partitions;
  std::span<const std::string> boundaries;  // For a total order.
};

// Each function may throw what the job's code throws.
struct JobCode {
  std::string name;
  int reduces;
  bool total_order;

  absl::StatusOr<pb::MapOutputIndex> (*map_to_shuffle)(io::LineReader&, const ShuffleTarget&,
                                                       Counters&);
  void (*map_to_text)(io::LineReader&, io::TextWriter&);
  // The encoded keys that the lines map to.
  std::vector<std::string> (*map_to_keys)(io::LineReader&);
  // Returns the number of groups.
  int64_t (*reduce)(Merger&, io::TextWriter&);
};

}  // namespace mapreduce
}  // namespace tusk
