// A job with its types erased. The runtime calls it once for each task; the loops over records are
// inside, compiled with the job's own functions. Each function may throw.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <typeinfo>
#include <vector>

#include "mapreduce/api/context.h"
#include "mapreduce/sort/merger.h"
#include "mapreduce/task/split_reader.h"
#include "shuffle/run.h"

namespace tusk {

// As a job's kReduces: a number chosen from the input's size and the cluster's.
inline constexpr int kAutoReduces = -1;

namespace mapreduce {

// Where a map's records go on their way to the reducers.
struct ShuffleTarget {
  shuffle::RunWriter& writer;
  size_t memory_bytes;
  std::span<const std::string> boundaries;  // For a total order.
};

// How a format's input is divided.
struct InputCode {
  bool is_generated = false;        // It is a count of records, not a list of files.
  std::string_view file_in_folder;  // What stands for a subfolder that has it.
  bool (*is_splittable)(const InputFile&) = nullptr;  // At any byte. Null for never.
  // If not null, it decides instead: the starts of all splits but the first.
  std::vector<int64_t> (*split_points)(const InputFile&, int64_t split_bytes) = nullptr;
};

// An input format and the Map that reads it.
struct MapCode {
  std::string name;
  InputCode input;
  pb::MapOutputIndex (*to_shuffle)(Context&, SplitReader&, const ShuffleTarget&);
  void (*to_output)(Context&, SplitReader&);
  // Adds the encoded keys that the records map to.
  void (*to_keys)(Context&, SplitReader&, std::vector<std::string>&);
  // Writes an empty output, if its format allows a trial, so that bad settings show early.
  void (*try_output)(Context&);
};

// Gives a reduce's input, merged in that order.
using MergeOpener = std::function<Merger&(const KeyOrder&)>;

struct JobCode {
  std::string name;
  int reduces;
  bool total_order;
  void (*reduce)(Context&, const MergeOpener&);
  void (*sort_keys)(Context&, std::vector<std::string>&);
  void (*try_output)(Context&);
};

// A program's jobs register themselves before main, each under the name of its type, so that a task
// finds them without running the driver.
const MapCode& Register(const std::type_info& type, MapCode code);
const JobCode& Register(const std::type_info& type, JobCode code);
absl::StatusOr<const MapCode*> MapCodeNamed(std::string_view name);
absl::StatusOr<const JobCode*> JobCodeNamed(std::string_view name);

}  // namespace mapreduce
}  // namespace tusk
