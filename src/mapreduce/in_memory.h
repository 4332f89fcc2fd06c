// Runs a job on a few records, with no files or daemons, for unit tests.
//
//   const auto result = tusk::RunInMemory<WordCount>({"a b", "a"});
//   EXPECT_THAT(result.records, ElementsAre(Pair("a", 2), Pair("b", 1)));
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mapreduce/job.h"

namespace tusk {

struct InMemoryOutcome {
  mapreduce::Counters counters;
  std::map<std::string, std::string> files;  // Of the named outputs, by their names in the output.
};

template <typename J>
struct InMemoryResult : InMemoryOutcome {
  // Those of each reduce in turn.
  std::vector<std::pair<typename J::OutputKey, typename J::OutputValue>> records;
  // What the records point into, if they are Writables.
  std::shared_ptr<std::deque<std::string>> bytes = std::make_shared<std::deque<std::string>>();
};

namespace mapreduce {

// One map, and then each reduce. Throws.
void RunCodeInMemory(const MapCode& map, const JobCode& job, int64_t records, Settings settings,
                     InMemoryOutcome& outcome);

template <typename J, typename K, typename V>
struct InMemoryJob : J {
  static inline thread_local const std::vector<std::pair<K, V>>* given = nullptr;
  static inline thread_local InMemoryResult<J>* result = nullptr;

  struct Input {
    explicit Input(const InputFile& /*range*/) {}
    bool Next() { return ++read <= given->size(); }
    View<K> key() const { return (*given)[read - 1].first; }
    View<V> value() const { return (*given)[read - 1].second; }

    size_t read = 0;
  };

  struct Output {
    explicit Output(const OutputFile& /*file*/) {}
    void Write(const View<typename J::OutputKey>& key, const View<typename J::OutputValue>& value) {
      result->records.emplace_back(Keep<typename J::OutputKey>(key),
                                   Keep<typename J::OutputValue>(value));
    }
    void Close() {}

    template <typename T>
    static T Keep(const View<T>& value) {
      Coder<T> coder;
      return T(coder.Decode(result->bytes->emplace_back(coder.Encode(value))));
    }
  };
};

}  // namespace mapreduce

// Gives Map these keys and values, whatever the job's Input, and collects what would go to its
// Output. Sorting, partitioning, combining and grouping are the real ones. It throws what the job
// does.
template <typename J, typename K, typename V>
InMemoryResult<J> RunInMemory(const std::vector<std::pair<K, V>>& records,
                              const Settings& settings = {}) {
  using Harnessed = mapreduce::InMemoryJob<J, K, V>;
  InMemoryResult<J> result;
  Harnessed::given = &records;
  Harnessed::result = &result;
  Settings all = J::Defaults();
  all.insert(all.end(), settings.begin(), settings.end());
  mapreduce::RunCodeInMemory(mapreduce::TypedMap<Harnessed>::Code(),
                             mapreduce::TypedReduce<Harnessed>::Code(), std::ssize(records),
                             std::move(all), result);
  Harnessed::given = nullptr;
  Harnessed::result = nullptr;
  return result;
}

// As if they were the lines of a text file.
template <typename J>
InMemoryResult<J> RunInMemory(const std::vector<std::string>& lines,
                              const Settings& settings = {}) {
  std::vector<std::pair<int64_t, std::string>> records;
  for (int64_t offset = 0; const std::string& line : lines) {
    records.emplace_back(offset, line);
    offset += std::ssize(line) + 1;
  }
  return RunInMemory<J>(records, settings);
}

}  // namespace tusk
