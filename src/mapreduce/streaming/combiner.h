#pragma once

#include <string>

#include "mapreduce/api/context.h"
#include "mapreduce/sort/sort_buffer.h"

namespace tusk::streaming {

inline constexpr std::string_view kAggregate = "aggregate";

// `command` is a script, which is started for each partition of each spill, or kAggregate.
mapreduce::SortBuffer::Combiner MakeCombiner(std::string command, Context& context);

}  // namespace tusk::streaming
