#include <string>
#include <tuple>

#include "common/text.h"
#include "examples.h"
#include "mapreduce/job.h"

namespace {

// Lines of two whole numbers, grouped by the first and in the order of both. The second is in the
// key, so the sort orders it and the reduce holds nothing.
struct SecondarySort
    : tusk::Job<std::tuple<int64_t, int64_t>, tusk::Null, std::string, tusk::Null> {
  void Map(std::string_view line, auto& out) {
    std::array<int64_t, 2> numbers{};
    size_t count = 0;
    for (const std::string_view word : tusk::Words(line)) {
      const std::optional<int64_t> number = tusk::ParseInt(word);
      if (!number) tusk::ThrowInvalid("'{}' is not a whole number", word);
      numbers[count] = *number;
      if (++count == numbers.size()) break;
    }
    if (count > 0) out.Emit({numbers[0], numbers[1]});
  }

  static int Partition(const Key& key, int reduces) {
    return static_cast<int>(static_cast<uint64_t>(get<0>(key)) % reduces);
  }
  static bool SameGroup(const Key& a, const Key& b) { return get<0>(a) == get<0>(b); }

  void Reduce(const Key& /*first*/, auto& values, auto& out) {
    out.Emit("------------------------------------------------");
    for ([[maybe_unused]] const tusk::Null value : values) {
      const auto [first, second] = values.key();
      out.Emit(fmt::format("{}\t{}", first, second));
    }
  }
};

}  // namespace

void RunSecondarySort(tusk::Driver& driver) { tusk::RunOne<SecondarySort>(driver); }
