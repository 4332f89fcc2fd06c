#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "mapreduce/job.h"

// Each line behind its offset, without reducers: shows how text input is split and read.
struct Lines : tusk::Job<int64_t, std::string> {
  static constexpr int kReduces = 0;

  void Map(int64_t offset, std::string_view line, auto& out) { out.Emit(offset, line); }
};
