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

#include "io/words.h"
#include "mapreduce/api/driver.h"
#include "mapreduce/api/temporary_output.h"
#include "mapreduce/program.h"

namespace tusk {

// The base of a job, which is a default-constructible struct. Each task makes its own. It has
//
//   void Map(value, auto& out)   or   Map(key, value, auto& out)
//
// which calls out.Emit(key, value), and it may replace any of the members below. A std::string is
// passed as a std::string_view, which lasts until the next record. To fail the task, throw.
template <typename MapKey, typename MapValue, typename ReduceKey = MapKey,
          typename ReduceValue = MapValue>
class Job {
  static_assert(mapreduce::IsJobType<MapKey> && mapreduce::IsJobType<MapValue> &&
                    mapreduce::IsJobType<ReduceKey> && mapreduce::IsJobType<ReduceValue>,
                "a job's keys and values must be std::string, bool, signed integers, float, "
                "double, tusk::Null, tuples or optionals of those, or Writables");

 public:
  using Key = MapKey;
  using Value = MapValue;
  using OutputKey = ReduceKey;
  using OutputValue = ReduceValue;

  using Input = TextInput;
  using Output = TextOutput;

  // 0 writes the maps' records as the output. See also kAutoReduces. mapreduce.job.reduces
  // overrides it.
  static constexpr int kReduces = 1;
  // Partitions by ranges of keys, found by sampling, so that the output files joined are sorted.
  static constexpr bool kTotalOrder = false;
  // Settings that hold unless the configuration or the driver has others.
  static Settings Defaults() { return {}; }

  // NOLINTBEGIN(readability-identifier-naming): a job hides these with functions.

  // void Reduce(key, auto& values, auto& out): once for each group, in order. `values` can be
  // walked once. Without it, Combine reduces, and without that, every record is written as it is.
  static constexpr mapreduce::Absent Reduce{};
  // Shrinks map output. It may run any number of times, on any share of a key's values. Either
  //   static void Combine(Value& accumulated, value), which is the faster, or
  //   void Combine(key, auto& values, auto& out), which calls out.Emit(key, value) with that key.
  static constexpr mapreduce::Absent Combine{};
  // int Partition(key, int reduces): a key's reducer, from 0. Without it, Hadoop's hash decides.
  static constexpr mapreduce::Absent Partition{};
  // auto Compare(key, key): the order of keys, as <=> or strcmp gives it.
  static constexpr mapreduce::Absent Compare{};
  // bool SameGroup(first key, later key): whether one call of Reduce gets the values of both.
  static constexpr mapreduce::Absent SameGroup{};
  // void Setup(): before all else, in each task.
  static constexpr mapreduce::Absent Setup{};
  // void CleanupMap(auto& out) and void CleanupReduce(auto& out): after the task's last record.
  static constexpr mapreduce::Absent CleanupMap{};
  static constexpr mapreduce::Absent CleanupReduce{};

  // NOLINTEND(readability-identifier-naming)

  // From Setup on.
  Context& context() const { return *context_; }
  // For the runtime.
  void AttachTo(Context& context) { context_ = &context; }

 private:
  Context* context_ = nullptr;
};

// The reducer that Hadoop's HashPartitioner picks, for a Partition that looks at part of a key.
template <typename T>
int HashPartition(const mapreduce::View<T>& part, int reduces) {
  return mapreduce::PartitionOfHash(mapreduce::Type<T>::Hash(part), reduces);
}

// The driver of one job: `[-D key=value]... INPUT... OUTPUT`.
template <typename J>
void RunOne(Driver& driver) {
  const std::vector<std::string>& args = driver.Arguments("INPUT... OUTPUT", 2, SIZE_MAX);
  Submission<J> job(driver);
  for (size_t i = 0; i + 1 < args.size(); ++i) job.Input(args[i]);
  job.Output(args.back()).Run();
}

// The whole of main, for one job. The same program is run again, on the cluster, for each task.
template <typename J>
int Main(int argc, char** argv) {
  static_assert(
      requires { typename J::Key; }, "a job must be derived publicly from tusk::Job<Key, Value>");
  return Main(RunOne<J>, argc, argv);
}

}  // namespace tusk
