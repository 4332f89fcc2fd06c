// A job's struct within one task, and what its optional functions make of keys and groups.
#pragma once

#include <algorithm>
#include <concepts>
#include <string>
#include <type_traits>

#include "common/keys/mapreduce.h"
#include "mapreduce/api/emitter.h"
#include "mapreduce/job_code.h"
#include "mapreduce/sort/groups.h"
#include "mapreduce/task/coder.h"
#include "mapreduce/task/misspellings.h"

namespace tusk::mapreduce {

// The type of an optional function that a job does not have. Telling absence by name, and not by
// signature, makes a mistyped function an error instead of something silently ignored.
struct Absent {};
template <typename T>
concept IsAbsent = std::same_as<std::remove_cvref_t<T>, Absent>;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is a name.
#define TUSK_JOB_HAS(member)   \
  (!requires {                 \
    { J::member } -> IsAbsent; \
  })

template <typename J>
class JobInstance {
  static_assert(std::default_initializable<J>, "a job must have a constructor with no arguments");
  static_assert(TUSK_JOB_HAS(Reduce) || !(TUSK_JOB_DECLARES(reduce) || TUSK_JOB_DECLARES(Reducer)),
                "a function of the job is misspelt: name it Reduce");
  static_assert(TUSK_JOB_HAS(Combine) ||
                    !(TUSK_JOB_DECLARES(combine) || TUSK_JOB_DECLARES(Combiner)),
                "a function of the job is misspelt: name it Combine");
  static_assert(TUSK_JOB_HAS(Partition) ||
                    !(TUSK_JOB_DECLARES(partition) || TUSK_JOB_DECLARES(Partitioner)),
                "a function of the job is misspelt: name it Partition");
  static_assert(TUSK_JOB_HAS(Compare) || !TUSK_JOB_DECLARES(compare),
                "a function of the job is misspelt: name it Compare");
  static_assert(TUSK_JOB_HAS(Setup) || !(TUSK_JOB_DECLARES(setup) || TUSK_JOB_DECLARES(SetUp)),
                "a function of the job is misspelt: name it Setup");
  static_assert(TUSK_JOB_HAS(CleanupMap) || TUSK_JOB_HAS(CleanupReduce) ||
                    !(TUSK_JOB_DECLARES(cleanup) || TUSK_JOB_DECLARES(Cleanup) ||
                      TUSK_JOB_DECLARES(CleanUp)),
                "a function of the job is misspelt: name it CleanupMap or CleanupReduce");

 public:
  using Key = typename J::Key;
  using Value = typename J::Value;

  static constexpr bool kHasCombine = TUSK_JOB_HAS(Combine);
  static constexpr bool kCombineIsFold =
      requires(J job, Value& accumulated, View<Value> value) { job.Combine(accumulated, value); };

  static_assert(
      !kCombineIsFold || !requires(J job, View<Value> value) { job.Combine(Value(), value); },
      "Combine must take what it accumulates by reference: Combine(Value& sum, value)");
  static_assert(!kCombineIsFold || IsPlain<Value>,
                "a Writable may point into the record that it came from, so it cannot accumulate; "
                "write Combine(key, auto& values, auto& out)");
  static_assert(!(TUSK_JOB_HAS(Partition) && J::kTotalOrder),
                "a job cannot have both a Partition function and kTotalOrder");
  static_assert(!TUSK_JOB_HAS(SameGroup) || TUSK_JOB_HAS(Partition),
                "a job with SameGroup needs a Partition function that keeps each group together");

  explicit JobInstance(Context& context) : reduces_(context.facts().reduces) {
    job_.AttachTo(context);
    if constexpr (TUSK_JOB_HAS(Setup)) {
      static_assert(requires { job_.Setup(); }, "Setup must be void Setup()");
      job_.Setup();
    }
  }

  J& job() { return job_; }

  // Empty if keys are ordered as their encoded bytes are.
  KeyOrder Order() {
    if constexpr (kOrdersAsBytes) return nullptr;
    return [this](std::string_view a, std::string_view b) { return Compare(a, b); };
  }

  int PartitionOf(std::string_view key, std::span<const std::string> boundaries) {
    if constexpr (TUSK_JOB_HAS(Partition)) {
      static_assert(
          requires {
            { job_.Partition(left_.Decode(key), 1) } -> std::integral;
          }, "Partition must be int Partition(key, int reduces)");
      const auto partition = static_cast<int64_t>(job_.Partition(left_.Decode(key), reduces_));
      if (partition >= 0 && partition < reduces_) return static_cast<int>(partition);
      ThrowInvalid("Partition returned {}, which is not from 0 to {}", partition, reduces_ - 1);
    } else if constexpr (J::kTotalOrder) {
      const auto less = [this](std::string_view a, std::string_view b) {
        return Compare(a, b) < 0;
      };
      return std::upper_bound(boundaries.begin(), boundaries.end(), key, less) - boundaries.begin();
    } else {
      if (reduces_ == 1) return 0;
      return PartitionOfHash(Type<Key>::Hash(left_.Decode(key)), reduces_);
    }
  }

  bool SameKey(std::string_view a, std::string_view b) {
    if constexpr (kOrdersAsBytes) return a == b;
    return Compare(a, b) == 0;
  }

  bool SameGroup(std::string_view a, std::string_view b) {
    if constexpr (TUSK_JOB_HAS(SameGroup)) {
      static_assert(
          requires {
            { job_.SameGroup(left_.Decode(a), right_.Decode(b)) } -> std::same_as<bool>;
          }, "SameGroup must be bool SameGroup(key, key)");
      return job_.SameGroup(left_.Decode(a), right_.Decode(b));
    } else {
      return SameKey(a, b);
    }
  }

  template <typename Values, typename Out>
  void CombineGroup(const View<Key>& key, Values& values, Out& out) {
    if constexpr (kCombineIsFold) {
      auto next = values.begin();
      Value accumulated(*next);
      while (++next != values.end()) job_.Combine(accumulated, *next);
      out.Emit(key, accumulated);
    } else {
      static_assert(
          requires { job_.Combine(key, values, out); },
          "Combine must be (Value& accumulated, value) or (key, auto& values, auto& out)");
      job_.Combine(key, values, out);
    }
  }

 private:
  static constexpr bool kOrdersAsBytes = !TUSK_JOB_HAS(Compare) && !io::Writable<Key>;

  int Compare(std::string_view a, std::string_view b) {
    if constexpr (kOrdersAsBytes) {
      return a.compare(b);
    } else if constexpr (TUSK_JOB_HAS(Compare)) {
      static_assert(
          requires {
            { job_.Compare(left_.Decode(a), right_.Decode(b)) < 0 };
            requires !std::same_as<decltype(job_.Compare(left_.Decode(a), right_.Decode(b))), bool>;
          }, "Compare(key, key) must return a <=> b, or a negative, zero or positive int");
      const auto order = job_.Compare(left_.Decode(a), right_.Decode(b));
      return order < 0 ? -1 : static_cast<int>(order > 0);
    } else {
      static_assert(io::IsOrdered<Key>,
                    "a Writable key needs operator<=> or CompareRaw, or its job needs Compare");
      return io::CompareSerialized<Key>(a, b);
    }
  }

  J job_;
  const int reduces_;
  Coder<Key> left_;
  Coder<Key> right_;
};

// Calls `produce(out)`, writes what it emits as the task's main output, and counts it.
template <typename Format, typename Key, typename Value, typename Produce>
void WriteMainOutput(Context& context, const CounterName& records, const Produce& produce) {
  Output<Format, Key, Value> output(context.FileNamed("part"));
  if (!context.configuration().Get(keys::kLazyOutput)) output.Open();
  auto out = MakeEmitter<Key, Value>(
      [&](const View<Key>& key, const View<Value>& value) { output.Emit(key, value); });
  produce(out);
  output.Close();
  context.counters().Add(records, output.records());
}

template <typename Format, typename Key, typename Value>
void TryOutput(Context& context) {
  if constexpr (requires { Format::kTriedAtSubmission; }) {
    Output<Format, Key, Value> output(context.FileNamed("part"));
    output.Open();
    output.Close();
  }
}

}  // namespace tusk::mapreduce
