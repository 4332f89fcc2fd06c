// The C++ job API. docs/jobs.md is its manual.
//
//   struct WordCount : tusk::Job<std::string, int64_t> {
//     void Map(std::string_view line, auto& out) {
//       for (std::string_view word : tusk::Words(line)) out.Emit(word, 1);
//     }
//     static void Combine(int64_t& sum, int64_t count) { sum += count; }
//   };
//   int main(int argc, char** argv) { return tusk::Main<WordCount>(argc, argv); }
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/datum.h"
#include "io/words.h"
#include "mapreduce/job_code.h"
#include "mapreduce/program.h"
#include "mapreduce/task/typed_job.h"

namespace tusk {

// The base of a job, which is a default-constructible struct. Each task makes its own. It has
//
//   void Map(std::string_view line, auto& out)   or   Map(int64_t offset, line, out)
//
// which calls out.Emit(key, value), and it may replace any of the members below. A std::string is
// passed as a std::string_view, which lasts until the next record. To fail the task, throw.
template <typename MapKey, typename MapValue, typename ReduceKey = MapKey,
          typename ReduceValue = MapValue>
struct Job {
  static_assert(io::IsDatum<MapKey> && io::IsDatum<MapValue> && io::IsDatum<ReduceKey> &&
                    io::IsDatum<ReduceValue>,
                "a job's keys and values must be std::string, signed integers, double or "
                "tusk::Null");
  using Key = MapKey;
  using Value = MapValue;
  using OutputKey = ReduceKey;
  using OutputValue = ReduceValue;

  // 0 writes the maps' records as the output. See also kAutoReduces. mapreduce.job.reduces
  // overrides it.
  static constexpr int kReduces = 1;
  // Partitions by ranges of keys, found by sampling, so that the output files joined are sorted.
  static constexpr bool kTotalOrder = false;

  // NOLINTBEGIN(readability-identifier-naming): a job hides these with functions.

  // void Reduce(key, auto& values, auto& out): once for each key, in order. `values` can be walked
  // once. Without it, Combine reduces, and without that, every record is written as it is.
  static constexpr mapreduce::Absent Reduce{};
  // Shrinks map output. It may run any number of times, on any share of a key's values. Either
  //   static void Combine(Value& accumulated, value), which is the faster, or
  //   void Combine(key, auto& values, auto& out), which calls out.Emit(key, value) with that key.
  static constexpr mapreduce::Absent Combine{};
  // int Partition(key, int reduces): a key's reducer, from 0. Without it, Hadoop's hash decides.
  static constexpr mapreduce::Absent Partition{};

  // NOLINTEND(readability-identifier-naming)
};

// A job, for a Program that has several.
template <typename J>
mapreduce::JobCode Named(std::string name) {
  return mapreduce::TypedJob<J>::Erase(std::move(name));
}

// The whole of a job's main: `PROGRAM [-D key=value]... INPUT... OUTPUT`. Runs the job and returns
// the exit code. The same program is run again, on the cluster, for each task.
template <typename J>
int Main(int argc, char** argv) {
  return Main(Program{.jobs = {Named<J>("")}}, argc, argv);
}

}  // namespace tusk
