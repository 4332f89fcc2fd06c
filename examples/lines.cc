#include <cstdint>
#include <string>
#include <string_view>

#include "examples.h"
#include "mapreduce/job.h"

namespace {

// Each line behind its offset, without reducers: shows how text input is split and read.
struct Lines : tusk::Job<int64_t, std::string> {
  static constexpr int kReduces = 0;

  void Map(int64_t offset, std::string_view line, auto& out) { out.Emit(offset, line); }
};

}  // namespace

void RunLines(tusk::Driver& driver) { tusk::RunOne<Lines>(driver); }
