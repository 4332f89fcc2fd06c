// Compiles a job's functions into the loops over records.
#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "io/datum.h"
#include "mapreduce/job_code.h"
#include "mapreduce/sort/fold_table.h"
#include "mapreduce/sort/groups.h"
#include "mapreduce/sort/sort_buffer.h"

namespace tusk::mapreduce {

// The type of an optional function that a job does not have. Telling absence by name, and not by
// signature, makes a mistyped function an error instead of something silently ignored.
struct Absent {};
template <typename T>
concept IsAbsent = std::same_as<std::remove_cvref_t<T>, Absent>;

// The `out` that a job's functions are given.
template <typename Key, typename Value, typename Sink>
class Emitter {
 public:
  explicit Emitter(Sink sink) : sink_(sink) {}

  void Emit(io::View<Key> key, io::View<Value> value) { sink_(key, value); }
  void Emit(io::View<Key> key)
    requires std::same_as<Value, Null>
  {
    sink_(key, Null());
  }

 private:
  Sink sink_;
};

template <typename Key, typename Value, typename Sink>
Emitter<Key, Value, Sink> MakeEmitter(Sink sink) {
  return Emitter<Key, Value, Sink>(sink);
}

template <typename J>
class TypedJob {
 public:
  static JobCode Erase(std::string name) {
    return {.name = std::move(name),
            .reduces = J::kReduces,
            .total_order = J::kTotalOrder,
            .map_to_shuffle = MapToShuffle,
            .map_to_text = MapToText,
            .map_to_keys = MapToKeys,
            .reduce = Reduce};
  }

 private:
  using Key = typename J::Key;
  using Value = typename J::Value;
  using KeyView = io::View<Key>;
  using ValueView = io::View<Value>;
  using KeyDatum = io::Datum<Key>;
  using ValueDatum = io::Datum<Value>;

  static constexpr bool kHasReduce = !requires {
    { J::Reduce } -> IsAbsent;
  };
  static constexpr bool kHasCombine = !requires {
    { J::Combine } -> IsAbsent;
  };
  static constexpr bool kHasPartition = !requires {
    { J::Partition } -> IsAbsent;
  };
  static constexpr bool kCombineIsFold =
      requires(J job, Value& accumulated, ValueView value) { job.Combine(accumulated, value); };
  static constexpr bool kFoldsInTable = kCombineIsFold && std::is_trivially_copyable_v<Value>;

  static_assert(
      !kCombineIsFold || !requires(J job, ValueView value) { job.Combine(Value(), value); },
      "Combine must take what it accumulates by reference: Combine(Value& sum, value)");
  static_assert(!(kHasPartition && J::kTotalOrder),
                "a job cannot have both a Partition function and kTotalOrder");
  static_assert(kHasReduce || (std::same_as<Key, typename J::OutputKey> &&
                               std::same_as<Value, typename J::OutputValue>),
                "a job whose output types differ from its map's needs a Reduce function");

  // Maps lines while `is_ok()`.
  template <typename Sink, typename IsOk>
  static void MapLines(J& job, io::LineReader& lines, Sink sink, IsOk is_ok) {
    auto out = MakeEmitter<Key, Value>(sink);
    for (std::string_view line; is_ok() && lines.Next(line);) {
      if constexpr (requires { job.Map(line, out); }) {
        job.Map(line, out);
      } else {
        static_assert(
            requires { job.Map(lines.offset(), line, out); },
            "a job needs void Map(std::string_view line, auto& out), or the same with "
            "int64_t offset first");
        job.Map(lines.offset(), line, out);
      }
    }
  }

  static int PartitionOf(J& job, std::string_view key, const ShuffleTarget& target) {
    if constexpr (kHasPartition) {
      const int64_t partition = job.Partition(KeyDatum::Decode(key), target.partitions);
      if (partition >= 0 && partition < target.partitions) return static_cast<int>(partition);
      throw std::out_of_range(fmt::format("Partition returned {}, which is not from 0 to {}",
                                          partition, target.partitions - 1));
    } else if constexpr (J::kTotalOrder) {
      return std::upper_bound(target.boundaries.begin(), target.boundaries.end(), key) -
             target.boundaries.begin();
    } else {
      if (target.partitions == 1) return 0;
      return static_cast<int>(KeyDatum::Hash(KeyDatum::Decode(key)) & INT32_MAX) %
             target.partitions;
    }
  }

  template <typename Values, typename Out>
  static void CombineGroup(J& job, KeyView key, Values& values, Out& out) {
    if constexpr (kCombineIsFold) {
      auto next = values.begin();
      Value accumulated(*next);
      while (++next != values.end()) job.Combine(accumulated, *next);
      out.Emit(key, accumulated);
    } else {
      static_assert(
          requires { job.Combine(key, values, out); },
          "Combine must be (Value& accumulated, value) or (key, auto& values, auto& out)");
      job.Combine(key, values, out);
    }
  }

  static void CombineSorted(J& job, SortedRecords& records, shuffle::RunWriter& writer) {
    Groups<Value, SortedRecords> groups(records);
    auto out = MakeEmitter<Key, Value>([&](KeyView key, ValueView value) {
      io::Scratch scratch;
      if (KeyDatum::Encode(key, scratch) != groups.key()) {
        throw std::invalid_argument("Combine must emit the key that it was given");
      }
      writer.Add({groups.key(), ValueDatum::Encode(value, scratch)});
    });
    while (groups.NextGroup()) CombineGroup(job, KeyDatum::Decode(groups.key()), groups, out);
  }

  static absl::StatusOr<pb::MapOutputIndex> MapToShuffle(io::LineReader& lines,
                                                         const ShuffleTarget& target,
                                                         Counters& counters) {
    J job;
    SortBuffer::Combiner combiner;
    if constexpr (kHasCombine && !kFoldsInTable)
      combiner = std::bind_front(CombineSorted, std::ref(job));
    const size_t table_bytes = kFoldsInTable ? target.memory_bytes / 4 * 3 : 0;
    SortBuffer buffer(target.memory_bytes - table_bytes, target.partitions, target.writer,
                      combiner);
    const auto sort = [&](std::string_view key, ValueView value) {
      io::Scratch scratch;
      buffer.Add({key, ValueDatum::Encode(value, scratch)}, PartitionOf(job, key, target));
    };
    int64_t emitted = 0;
    const auto map_into = [&](auto add) {
      const auto encode = [&emitted, add](KeyView key, ValueView value) {
        io::Scratch scratch;
        add(KeyDatum::Encode(key, scratch), value);
        ++emitted;
      };
      MapLines(job, lines, encode, [&] { return buffer.ok(); });
    };

    if constexpr (kFoldsInTable) {
      const auto fold = [&](Value& accumulated, Value value) { job.Combine(accumulated, value); };
      FoldTable<Value, decltype(fold), decltype(sort)> table(table_bytes, fold, sort);
      map_into([&](std::string_view key, Value value) { table.Add(key, value); });
      table.Finish();
    } else {
      map_into(sort);
    }
    absl::StatusOr<pb::MapOutputIndex> index = buffer.Finish();
    counters.Add(counter::kMapOutputRecords, emitted);
    counters.Add(counter::kCombineInputRecords, kHasCombine ? emitted : 0);
    counters.Add(counter::kCombineOutputRecords, kHasCombine ? target.writer.records() : 0);
    return index;
  }

  static void MapToText(io::LineReader& lines, io::TextWriter& text) {
    J job;
    const auto write = [&](KeyView key, ValueView value) { text.Write<Key, Value>(key, value); };
    MapLines(job, lines, write, [&] { return text.ok(); });
  }

  static std::vector<std::string> MapToKeys(io::LineReader& lines) {
    std::vector<std::string> keys;
    if constexpr (J::kTotalOrder) {
      J job;
      const auto keep = [&](KeyView key, ValueView /*value*/) {
        io::Scratch scratch;
        keys.emplace_back(KeyDatum::Encode(key, scratch));
      };
      MapLines(job, lines, keep, [] { return true; });
    }
    return keys;
  }

  static int64_t Reduce(Merger& records, io::TextWriter& text) {
    using OutputKey = typename J::OutputKey;
    using OutputValue = typename J::OutputValue;
    [[maybe_unused]] J job;
    auto out = MakeEmitter<OutputKey, OutputValue>(
        [&](auto key, auto value) { text.Write<OutputKey, OutputValue>(key, value); });
    int64_t count = 0;
    for (Groups<Value, Merger> values(records); text.ok() && values.NextGroup(); ++count) {
      const KeyView key = KeyDatum::Decode(values.key());
      if constexpr (kHasReduce) {
        static_assert(
            requires { job.Reduce(key, values, out); },
            "Reduce must be void Reduce(key, auto& values, auto& out), with a "
            "std::string key taken as std::string_view");
        job.Reduce(key, values, out);
      } else if constexpr (kHasCombine) {
        CombineGroup(job, key, values, out);
      } else {
        for (const ValueView value : values) out.Emit(key, value);
      }
    }
    return count;
  }
};

}  // namespace tusk::mapreduce
