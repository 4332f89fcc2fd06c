// The job API, through the harness that users test their own jobs with.
#include "mapreduce/in_memory.h"

#include "tests/support/testing.h"

namespace tusk {
namespace {

using testing::ElementsAre;
using testing::Pair;

struct Mean : Job<std::string, std::tuple<double, int64_t>, std::string, double> {
  void Map(std::string_view key, int64_t number, auto& out) { out.Emit(key, {number, 1}); }
  static void Combine(Value& sum, const Value& more) {
    sum = {get<0>(sum) + get<0>(more), get<1>(sum) + get<1>(more)};
  }
  void Reduce(std::string_view key, auto& parts, auto& out) {
    Value sum;
    for (const Value part : parts) Combine(sum, part);
    out.Emit(key, get<0>(sum) / get<1>(sum));
  }
};

TEST(InMemoryTest, TakesKeysAndValuesAndFoldsTuples) {
  const auto result = RunInMemory<Mean, std::string, int64_t>({{"b", 1}, {"a", 4}, {"b", 2}});
  EXPECT_THAT(result.records, ElementsAre(Pair("a", 4), Pair("b", 1.5)));
  EXPECT_EQ(result.counters.Get(mapreduce::counter::kCombineOutputRecords), 2);
}

// Words by length, the longest first, and within a length in order.
struct ByLength : Job<std::string, Null, int64_t, std::string> {
  static Settings Defaults() { return {{"least", "1"}}; }
  void Setup() { least = context().IntSetting("least"); }
  void Map(std::string_view line, auto& out) {
    if (std::ssize(line) >= least) return out.Emit(line);
    ++context().Counter("Words", "Short");
    context().NamedOutput<std::string, Null>(fmt::format("short/{}/part", line.size())).Emit(line);
  }
  void CleanupMap(auto& out) { out.Emit("the end"); }

  static auto Compare(std::string_view a, std::string_view b) {
    return std::pair(b.size(), a) <=> std::pair(a.size(), b);
  }
  static bool SameGroup(std::string_view a, std::string_view b) { return a.size() == b.size(); }
  static int Partition(std::string_view word, int reduces) {
    return static_cast<int>(word.size()) % reduces;
  }

  void Reduce(std::string_view first, auto& values, auto& out) {
    std::string words;
    for ([[maybe_unused]] const Null value : values) words += values.key();
    out.Emit(std::ssize(first), words);
    ++groups;
  }
  void CleanupReduce(auto& out) const { out.Emit(-groups, "groups"); }

  int64_t least = 0;
  int64_t groups = 0;
};

TEST(InMemoryTest, RunsEveryOptionalFunction) {
  const auto result = RunInMemory<ByLength>({"bb", "c", "ddd", "aa", "e"},
                                            {{"least", "2"}, {"mapreduce.job.reduces", "2"}});
  EXPECT_THAT(result.records, ElementsAre(Pair(2, "aabb"), Pair(-1, "groups"), Pair(7, "the end"),
                                          Pair(3, "ddd"), Pair(-2, "groups")));
  EXPECT_EQ(result.counters.Get({"Words", "Short"}), 2);
  EXPECT_THAT(result.files, ElementsAre(Pair("short/1/part-m-00000", "c\ne\n")));
  EXPECT_THAT(Catching([] { RunInMemory<ByLength>({}, {{"least", "few"}}); }),
              test::FailsWith(ErrorKind::kInvalidArgument, "least cannot be 'few'"));
}

struct FileByLine : Job<Null, Null> {
  static constexpr int kReduces = 0;
  void Map(std::string_view line, auto& /*out*/) {
    context().NamedOutput<int32_t, Null>(line).Emit(1);
  }
};

TEST(InMemoryTest, ANamedOutputStaysInsideTheJobsFolder) {
  for (const char* name : {"../up", "/root", "a//b", "", "part"}) {
    EXPECT_THROW(RunInMemory<FileByLine>({name}), Failure) << name;
  }
  EXPECT_THAT(
      Catching([] { RunInMemory<FileByLine>({"a", "b", "c"}, {{"tusk.output.max.open", "2"}}); }),
      test::FailsWith(ErrorKind::kInvalidArgument, "CloseOutput"));
}

}  // namespace
}  // namespace tusk
