#include <cstdint>
#include <string_view>

#include "examples.h"
#include "mapreduce/job.h"
#include "text_pair.h"

namespace {

// How often each word follows another within a line.
struct WordPairs : tusk::Job<TextPair, int64_t> {
  static constexpr int kReduces = tusk::kAutoReduces;

  void Map(std::string_view line, auto& out) {
    std::string_view previous;
    for (const std::string_view word : tusk::Words(line)) {
      if (!previous.empty()) out.Emit({{previous}, {word}}, 1);
      previous = word;
    }
  }
  static void Combine(int64_t& sum, int64_t count) { sum += count; }
};

}  // namespace

void RunWordPairs(tusk::Driver& driver) { tusk::RunOne<WordPairs>(driver); }
