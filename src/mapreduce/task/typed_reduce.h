// Compiles a job's Reduce into the loop over its merged input.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "mapreduce/task/job_instance.h"

namespace tusk::mapreduce {

template <typename J>
class TypedReduce {
  using Instance = JobInstance<J>;
  using Key = typename J::Key;
  using Value = typename J::Value;
  using OutputKey = typename J::OutputKey;
  using OutputValue = typename J::OutputValue;

  static_assert(TUSK_JOB_HAS(Reduce) ||
                    (std::same_as<Key, OutputKey> && std::same_as<Value, OutputValue>),
                "a job whose output types differ from its map's needs a Reduce function");

 public:
  static JobCode Code() {
    return {.reduces = J::kReduces,
            .total_order = J::kTotalOrder,
            .reduce = Reduce,
            .sort_keys = SortKeys,
            .try_output = TryOutput<typename J::Output, OutputKey, OutputValue>};
  }

 private:
  template <typename Values, typename Out>
  static void ReduceGroup(Instance& instance, Values& values, Out& out) {
    if constexpr (TUSK_JOB_HAS(Reduce)) {
      static_assert(
          requires { instance.job().Reduce(values.first_key(), values, out); },
          "Reduce must be void Reduce(key, auto& values, auto& out), with a std::string key taken "
          "as std::string_view");
      instance.job().Reduce(values.first_key(), values, out);
    } else if constexpr (Instance::kHasCombine) {
      instance.CombineGroup(values.first_key(), values, out);
    } else {
      for (const auto& value : values) out.Emit(values.key(), value);
    }
  }

  static void Reduce(Context& context, const MergeOpener& open) {
    Instance instance(context);
    const auto same = [&](std::string_view a, std::string_view b) {
      return instance.SameGroup(a, b);
    };
    Groups<Key, Value, Merger, decltype(same)> groups(open(instance.Order()), same);
    WriteMainOutput<typename J::Output, OutputKey, OutputValue>(
        context, counter::kReduceOutputRecords, [&](auto& out) {
          int64_t count = 0;
          for (; groups.NextGroup(); ++count) ReduceGroup(instance, groups, out);
          context.counters().Add(counter::kReduceInputGroups, count);
          if constexpr (TUSK_JOB_HAS(CleanupReduce)) {
            static_assert(
                requires { instance.job().CleanupReduce(out); },
                "CleanupReduce must be void CleanupReduce(auto& out)");
            instance.job().CleanupReduce(out);
          }
        });
  }

  static void SortKeys(Context& context, std::vector<std::string>& keys) {
    if constexpr (J::kTotalOrder) {
      Instance instance(context);
      const KeyOrder order = instance.Order();
      std::ranges::stable_sort(keys, [&](const std::string& a, const std::string& b) {
        return order ? order(a, b) < 0 : a < b;
      });
    }
  }
};

template <typename J>
inline const JobCode& kJobCode = Register(typeid(J), TypedReduce<J>::Code());

}  // namespace tusk::mapreduce
