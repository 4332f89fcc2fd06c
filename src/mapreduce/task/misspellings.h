// Finds a job's functions that have a likely misspelling for a name, and would never be called.
#pragma once

#include <type_traits>

namespace tusk::mapreduce {

// NOLINTBEGIN(readability-identifier-naming): these are the wrong names.
struct WrongNames {
  int reduce, Reducer, combine, Combiner, partition, Partitioner, compare, setup, SetUp, cleanup,
      Cleanup, CleanUp;
};
// NOLINTEND(readability-identifier-naming)

// A name that J has too is ambiguous here. That finds templates and overloads, whatever their
// signatures. A final job cannot be examined.
template <typename J>
struct WithWrongNames : std::conditional_t<std::is_final_v<J>, std::true_type, J>, WrongNames {};

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a name.
#define TUSK_JOB_DECLARES(name)                  \
  (                                              \
      !requires { &WithWrongNames<J>::name; } && \
      !requires { requires std::is_member_object_pointer_v<decltype(&J::name)>; })
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace tusk::mapreduce
