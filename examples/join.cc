#include <string>
#include <tuple>
#include <vector>

#include "examples.h"
#include "mapreduce/formats/lines.h"
#include "mapreduce/job.h"

namespace {

// An inner join of two tables of "key<TAB>rest" lines. The key that is sorted says which table a
// row is from, so a key's left rows come first, and only they are held.
struct Join : tusk::Job<std::tuple<std::string, bool>, std::string, std::string,
                        std::tuple<std::string, std::string>> {
  using Input = tusk::KeyValueInput;
  static constexpr int kReduces = tusk::kAutoReduces;

  static int Partition(const auto& key, int reduces) {
    return tusk::HashPartition<std::string>(get<0>(key), reduces);
  }
  static bool SameGroup(const auto& a, const auto& b) { return get<0>(a) == get<0>(b); }

  void Reduce(const auto& key, auto& rows, auto& out) {
    lefts.clear();
    for (const std::string_view row : rows) {
      if (const bool is_right = get<1>(rows.key()); !is_right) {
        lefts.emplace_back(row);
        continue;
      }
      for (const std::string& left : lefts) out.Emit(get<0>(key), {left, row});
    }
  }

  std::vector<std::string> lefts;
};

template <bool kIsRight>
struct Table : Join {
  void Map(std::string_view key, std::string_view rest, auto& out) {
    out.Emit({key, kIsRight}, rest);
  }
};

}  // namespace

void RunJoin(tusk::Driver& driver) {
  const std::vector<std::string>& args = driver.Arguments("LEFT RIGHT OUTPUT", 3, 3);
  tusk::Submission<Join>(driver)
      .Input<Table<false>>(args[0])
      .Input<Table<true>>(args[1])
      .Output(args[2])
      .Run();
}
