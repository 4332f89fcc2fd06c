// Compiles a job's Map and Combine into the loop over its input.
#pragma once

#include <string>
#include <vector>

#include "mapreduce/sort/fold_table.h"
#include "mapreduce/sort/sort_buffer.h"
#include "mapreduce/task/job_instance.h"

namespace tusk::mapreduce {

template <typename Format>
InputCode DescribeInput() {
  static_assert(
      requires(Format format) {
        requires std::constructible_from<Format, const InputFile&>;
        { format.Next() } -> std::same_as<bool>;
        format.value();
      },
      "an input format needs a constructor from const tusk::InputFile&, bool Next() and value()");
  InputCode code;
  if constexpr (requires { Format::kIsGenerated; }) code.is_generated = Format::kIsGenerated;
  if constexpr (requires { Format::kFileInFolder; }) code.file_in_folder = Format::kFileInFolder;
  if constexpr (requires { &Format::IsSplittable; }) code.is_splittable = Format::IsSplittable;
  if constexpr (requires { &Format::SplitPoints; }) code.split_points = Format::SplitPoints;
  return code;
}

template <typename J>
class TypedMap {
  using Instance = JobInstance<J>;
  using Key = typename J::Key;
  using Value = typename J::Value;
  using Input = typename J::Input;

 public:
  static MapCode Code() {
    MapCode code{.input = DescribeInput<Input>(), .to_shuffle = ToShuffle, .to_keys = ToKeys};
    if constexpr (kCanWriteOutput) {
      code.to_output = ToOutput;
      code.try_output = TryOutput<typename J::Output, Key, Value>;
    } else {
      code.try_output = [](Context& /*context*/) {
        ThrowInvalid("the job needs a reduce, since its output format cannot take what Map emits");
      };
    }
    return code;
  }

 private:
  // With other types than the reduce's, only text is sure to compile.
  static constexpr bool kCanWriteOutput =
      J::kReduces == 0 || std::same_as<typename J::Output, TextOutput> ||
      (std::same_as<Key, typename J::OutputKey> && std::same_as<Value, typename J::OutputValue>);
  static constexpr bool kFoldsInTable =
      Instance::kCombineIsFold && std::is_trivially_destructible_v<Value>;

  template <typename Out>
  static void MapRecord(J& job, Input& input, Out& out) {
    if constexpr (requires { job.Map(input.value(), out); }) {
      job.Map(input.value(), out);
    } else {
      static_assert(
          requires { job.Map(input.key(), input.value(), out); },
          "a job needs void Map(value, auto& out) or Map(key, value, auto& out), for the records "
          "of its Input. For text they are int64_t offset and std::string_view line");
      job.Map(input.key(), input.value(), out);
    }
  }

  template <typename Out>
  static void MapSplit(J& job, Context& context, SplitReader& split, Out& out) {
    while (const InputFile* file = split.Next()) {
      Input input(*file);
      int64_t records = 0;
      for (const int64_t most = split.max_records(); records < most && input.Next(); ++records) {
        context.Progress();
        if constexpr (requires { Input::kIsGenerated; }) split.CountRecord();
        try {
          MapRecord(job, input, out);
        } catch (...) {
          if constexpr (requires { input.offset(); }) split.NoteOffset(input.offset());
          throw;
        }
      }
      context.counters().Add(counter::kMapInputRecords, records);
    }
    if constexpr (TUSK_JOB_HAS(CleanupMap)) {
      static_assert(
          requires { job.CleanupMap(out); }, "CleanupMap must be void CleanupMap(auto& out)");
      job.CleanupMap(out);
    }
  }

  static void CombineSorted(Instance& instance, SortedRecords& records,
                            const SortBuffer::Spill& spill) {
    const auto same = [&](std::string_view a, std::string_view b) {
      return instance.SameKey(a, b);
    };
    Groups<Key, Value, SortedRecords, decltype(same)> groups(records, same);
    Coder<Key> keys;
    Coder<Value> values;
    auto out = MakeEmitter<Key, Value>([&](const View<Key>& key, const View<Value>& value) {
      const std::string_view encoded = keys.Encode(key);
      if (!same(encoded, groups.encoded_key())) {
        ThrowInvalid("Combine must emit the key that it was given");
      }
      spill.writer.Add({encoded, values.Encode(value)});
    });
    while (groups.NextGroup()) instance.CombineGroup(groups.first_key(), groups, out);
  }

  static pb::MapOutputIndex ToShuffle(Context& context, SplitReader& split,
                                      const ShuffleTarget& target) {
    Instance instance(context);
    SortBuffer::Combiner combiner;
    if constexpr (Instance::kHasCombine && !kFoldsInTable) {
      combiner = std::bind_front(CombineSorted, std::ref(instance));
    } else if constexpr (requires { instance.job().SpillCombiner(); }) {
      combiner = instance.job().SpillCombiner();  // Streaming's, which takes many keys at once.
    }
    const bool combines = kFoldsInTable || combiner;
    const size_t table_bytes = kFoldsInTable ? target.memory_bytes / 4 * 3 : 0;
    SortBuffer buffer(target.memory_bytes - table_bytes, context.facts().reduces, target.writer,
                      instance.Order(), combiner);
    Coder<Key> keys;
    Coder<Value> values;
    const auto sort = [&](std::string_view key, const View<Value>& value) {
      buffer.Add({key, values.Encode(value)}, instance.PartitionOf(key, target.boundaries));
    };
    int64_t emitted = 0;
    const auto map_into = [&](auto add) {
      auto out = MakeEmitter<Key, Value>(
          [&emitted, &keys, add](const View<Key>& key, const View<Value>& value) {
            add(keys.Encode(key), value);
            ++emitted;
          });
      MapSplit(instance.job(), context, split, out);
    };

    if constexpr (kFoldsInTable) {
      const auto fold = [&](Value& sum, const Value& value) { instance.job().Combine(sum, value); };
      FoldTable<Value, decltype(fold), decltype(sort)> table(table_bytes, fold, sort);
      map_into([&](std::string_view key, const Value& value) { table.Add(key, value); });
      table.Finish();
    } else {
      map_into(sort);
    }
    pb::MapOutputIndex index = buffer.Finish();
    Counters& counters = context.counters();
    counters.Add(counter::kMapOutputRecords, emitted);
    counters.Add(counter::kCombineInputRecords, combines ? emitted : 0);
    counters.Add(counter::kCombineOutputRecords, combines ? target.writer.records() : 0);
    return index;
  }

  static void ToOutput(Context& context, SplitReader& split) {
    Instance instance(context);
    WriteMainOutput<typename J::Output, Key, Value>(
        context, counter::kMapOutputRecords,
        [&](auto& out) { MapSplit(instance.job(), context, split, out); });
  }

  static void ToKeys(Context& context, SplitReader& split, std::vector<std::string>& keys) {
    if constexpr (J::kTotalOrder) {
      Instance instance(context);
      // Where only bytes are compared, a key's start is a good enough boundary.
      constexpr size_t kMaxBoundaryBytes = 1024;
      const size_t kept = instance.Order() ? std::string_view::npos : kMaxBoundaryBytes;
      Coder<Key> coder;
      auto out = MakeEmitter<Key, Value>([&](const View<Key>& key, const View<Value>& /*value*/) {
        keys.emplace_back(coder.Encode(key).substr(0, kept));
      });
      MapSplit(instance.job(), context, split, out);
    }
  }
};

template <typename J>
inline const MapCode& kMapCode = Register(typeid(J), TypedMap<J>::Code());

}  // namespace tusk::mapreduce
