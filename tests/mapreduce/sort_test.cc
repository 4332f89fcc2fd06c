// The sort buffer, the fold table and the merger, against the standard library.
#include <random>

#include "mapreduce/api/failure.h"
#include "mapreduce/sort/fold_table.h"
#include "mapreduce/sort/merger.h"
#include "mapreduce/sort/sort_buffer.h"
#include "tests/support/testing.h"

namespace tusk::mapreduce {
namespace {

using test::FailsWith;
using test::Must;
using Pair = std::pair<std::string, std::string>;

// Keys that tie in every way: empty, with zero bytes, prefixes of each other, with long shared
// starts, and repeated.
std::string AwkwardKey(std::mt19937& random) {
  constexpr size_t kSharedLengths[] = {0, 0, 5, 7, 14, 200};
  constexpr char kAlphabet[] = {'\0', 'a', 'b', '\xff'};
  std::string key(kSharedLengths[random() % std::size(kSharedLengths)], 'a');
  for (size_t left = random() % 11; left > 0; --left) key += kAlphabet[random() % 4];
  return key;
}

// The parameter is whether a comparator reverses the order.
class SortTest : public testing::TestWithParam<bool> {
 protected:
  std::vector<shuffle::Run> RunsOf(const pb::MapOutputIndex& index, int partition) {
    std::vector<shuffle::Run> runs;
    for (const pb::RunExtent& extent : index.runs()) {
      if (extent.partition() == partition) runs.push_back({file_, extent, /*map=*/7});
    }
    return runs;
  }

  test::TempDir dir_;
  std::shared_ptr<File> file_ = Must(OpenScratchFile(dir_.path()));
  shuffle::RunWriter writer_{*file_, 0};
  std::atomic<int64_t> bytes_read_ = 0;
  std::atomic<bool> has_moved_ = false;
  Merger::Progress progress_{bytes_read_, has_moved_};
};

INSTANTIATE_TEST_SUITE_P(Reversed, SortTest, testing::Bool());

TEST_P(SortTest, SpillsMergeIntoEachPartitionInOrder) {
  constexpr int kPartitions = 3;
  std::mt19937 random(1);
  KeyOrder order;
  if (GetParam()) order = [](std::string_view a, std::string_view b) { return b.compare(a); };
  SortBuffer buffer(kMiB, kPartitions + 1, writer_, order, nullptr);
  std::vector<Pair> expected[kPartitions + 1];
  for (int i = 0; i < 60'000; ++i) {
    const int partition = static_cast<int>(random() % kPartitions);
    const Pair& record = expected[partition].emplace_back(
        AwkwardKey(random), i % 9999 == 0 ? std::string(300 * kKiB, 'v') : std::to_string(i));
    buffer.Add({record.first, record.second}, partition);
  }
  const pb::MapOutputIndex index = buffer.Finish();
  EXPECT_GT(index.runs_size(), 4 * kPartitions);

  for (int partition = 0; partition <= kPartitions; ++partition) {
    Merger merger(RunsOf(index, partition), progress_, order);
    std::vector<Pair> merged;
    for (shuffle::Record record; merger.Next(record);)
      merged.emplace_back(record.key, record.value);
    EXPECT_EQ(merger.failed(), nullptr);
    if (order) std::ranges::reverse(merged);
    EXPECT_TRUE(std::ranges::is_sorted(merged, {}, &Pair::first));
    std::ranges::sort(merged);
    std::ranges::sort(expected[partition]);
    EXPECT_TRUE(merged == expected[partition]);
  }
  EXPECT_EQ(bytes_read_, writer_.offset());
}

TEST_F(SortTest, EqualKeysComeInTheOrderOfTheirRuns) {
  pb::MapOutputIndex index;
  for (const char* value : {"1", "2", "3", "4", "5"}) {
    for (const char* key : {"short", "some key longer than a prefix"}) writer_.Add({key, value});
    *index.add_runs() = writer_.EndRun();
  }
  ASSERT_OK(writer_.Flush());
  Merger merger(RunsOf(index, 0), progress_);
  std::string values;
  for (shuffle::Record record; merger.Next(record);) values += record.value;
  EXPECT_EQ(values, "1234512345");
}

TEST_F(SortTest, AnyDamagedByteEndsTheMergeAndNamesTheMap) {
  writer_.Add({"key", "value"});
  pb::MapOutputIndex index;
  *index.add_runs() = writer_.EndRun();
  ASSERT_OK(writer_.Flush());
  for (int64_t offset = 0; offset < writer_.offset(); ++offset) {
    char byte = 0;
    ASSERT_OK(file_->ReadExactlyAt(offset, {&byte, 1}));
    ASSERT_OK(file_->WriteAt(offset, std::string(1, static_cast<char>(byte ^ 2))));
    Merger merger(RunsOf(index, 0), progress_);
    shuffle::Record record;
    EXPECT_FALSE(merger.Next(record));
    ASSERT_NE(merger.failed(), nullptr);
    EXPECT_THAT(merger.failed()->status(), FailsWith(ErrorKind::kChecksum, "damaged"));
    EXPECT_EQ(merger.failed()->run().map, 7);
    ASSERT_OK(file_->WriteAt(offset, {&byte, 1}));
  }
}

TEST_F(SortTest, ARecordLargerThanTheBufferIsAnError) {
  SortBuffer buffer(kKiB, 1, writer_, nullptr, nullptr);
  EXPECT_THAT(Catching([&] { buffer.Add({std::string(kKiB, 'k'), ""}, 0); }),
              FailsWith(ErrorKind::kInvalidArgument, "mapreduce.map.memory.mb"));
}

TEST(FoldTableTest, SumsAsAMapDoesWhetherItGrowsOrDrains) {
  for (const size_t bytes : {400, 100'000, 64'000'000}) {
    std::mt19937 random(2);
    std::map<std::string, int64_t> expected;
    std::map<std::string, int64_t> sums;
    size_t sunk = 0;
    const auto fold = [](int64_t& sum, int64_t value) { sum += value; };
    const auto sink = [&](std::string_view key, int64_t value) {
      sums[std::string(key)] += value;
      ++sunk;
    };
    FoldTable<int64_t, decltype(fold), decltype(sink)> table(bytes, fold, sink);
    for (int64_t i = 0; i < 50'000; ++i) {
      const std::string key = AwkwardKey(random);
      expected[key] += i;
      table.Add(key, i);
    }
    table.Finish();
    EXPECT_TRUE(sums == expected) << bytes;
    EXPECT_EQ(sunk == expected.size(), bytes > kMiB) << "only a roomy table folds everything";
  }
}

}  // namespace
}  // namespace tusk::mapreduce
