#pragma once

#include <string>
#include <string_view>

#include "mapreduce/job.h"

// The lines in the order of their bytes, across all the output files.
struct Sort : tusk::Job<std::string, tusk::Null> {
  static constexpr int kReduces = tusk::kAutoReduces;
  static constexpr bool kTotalOrder = true;

  void Map(std::string_view line, auto& out) { out.Emit(line); }
};
