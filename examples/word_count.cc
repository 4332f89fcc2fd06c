#include <cstdint>
#include <string>
#include <string_view>

#include "examples.h"
#include "mapreduce/job.h"

namespace {

// How often each word occurs.
struct WordCount : tusk::Job<std::string, int64_t> {
  static constexpr int kReduces = tusk::kAutoReduces;

  void Map(std::string_view line, auto& out) {
    for (const std::string_view word : tusk::Words(line)) out.Emit(word, 1);
  }
  static void Combine(int64_t& sum, int64_t count) { sum += count; }
};

}  // namespace

void RunWordCount(tusk::Driver& driver) { tusk::RunOne<WordCount>(driver); }
