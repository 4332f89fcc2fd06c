#include "io/map_file/map_file.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/sequence_file/sorter.h"
#include "tests/support/testing.h"

namespace tusk::io {
namespace {

using test::FailsWith;
using test::Must;
using Found = MapFileReader::Found;
using Numbers = std::vector<std::pair<int8_t, int32_t>>;

std::string Key(int8_t number) { return Serialize(ByteWritable{number}); }
std::string Value(int32_t number) { return Serialize(IntWritable{number}); }

class SortedFileTest : public testing::TestWithParam<const char*> {
 protected:
  SortedFileTest() {
    options.data = Must(SequenceWriteOptions::From(
        test::MakeConfiguration({{"io.seqfile.compression.type", GetParam()}})));
    options.data.header.key_class = ByteWritable::kClassName;
    options.data.header.value_class = IntWritable::kClassName;
    options.data.block_bytes = 20;
    options.index_interval = 3;
  }

  fs::Location NewPath() { return Must(file_systems.Resolve(dir / std::to_string(paths++))); }
  fs::Location WriteSequence(const Numbers& records) {
    fs::Location file = NewPath();
    SequenceWriter writer = Must(SequenceWriter::Create(file, options.data));
    for (const auto& [key, value] : records) Must(writer.AppendRaw(Key(key), Value(value)));
    Must(writer.Close());
    return file;
  }
  static Numbers ReadSequence(const fs::Location& file) {
    const std::unique_ptr<fs::Reader> in = Must(file.fs->Open(file.path));
    SequenceReader reader = Must(SequenceReader::Open(*in, file.path));
    Numbers records;
    while (Must(reader.Next())) {
      records.emplace_back(Must(Deserialize<ByteWritable>(reader.key())).value,
                           Must(Deserialize<IntWritable>(reader.value())).value);
    }
    return records;
  }

  test::TempDir dir;
  fs::FileSystems file_systems{Configuration()};
  MapWriteOptions options;
  int paths = 0;
};

INSTANTIATE_TEST_SUITE_P(Types, SortedFileTest, testing::Values("NONE", "RECORD", "BLOCK"));

TEST_P(SortedFileTest, LookupsAgreeWithAMapBeforeAndAfterARebuild) {
  options.bloom = Must(BloomFilter::Create(10, 0.01F));
  EXPECT_TRUE(rc::check([&](Numbers records, bool rebuild, const std::vector<int8_t>& probes) {
    std::ranges::sort(records);
    const fs::Location folder = NewPath();
    MapFileWriter writer = Must(MapFileWriter::Create(folder, options));
    for (const auto& [key, value] : records) Must(writer.AppendRaw(Key(key), Value(value)));
    Must(writer.Close());
    if (rebuild) RC_ASSERT(Must(RebuildMapIndex(folder, 2)) == std::ssize(records));
    std::map<int8_t, int32_t> model;
    for (const auto& [key, value] : records) model.try_emplace(key, value);
    MapFileReader reader = Must(MapFileReader::Open(folder));
    const auto text = [](const Found& found) { return std::string(found.value_or("none")); };
    for (const int8_t probe : probes) {
      const auto low = model.lower_bound(probe);
      const auto high = model.upper_bound(probe);
      RC_ASSERT(text(Must(reader.Get(Key(probe)))) == (low == high ? "none" : Value(low->second)));
      RC_ASSERT(text(Must(reader.ClosestAfter(Key(probe)))) ==
                (low == model.end() ? "none" : Key(low->first)));
      RC_ASSERT(text(Must(reader.ClosestBefore(Key(probe)))) ==
                (high == model.begin() ? "none" : Key(std::prev(high)->first)));
    }
  }));
}

TEST_P(SortedFileTest, ArrayFileNumbersItsElementsAndRefusesAnEarlierKey) {
  options.data.header.key_class = LongWritable::kClassName;
  const fs::Location folder = NewPath();
  MapFileWriter writer = Must(MapFileWriter::Create(folder, options));
  for (int i = 0; i < 10; ++i) ASSERT_OK(writer.AppendElement(Value(i * i)));
  EXPECT_THAT(writer.AppendRaw(Serialize(LongWritable{3}), Value(0)),
              FailsWith(ErrorKind::kInvalidArgument, "out of order"));
  ASSERT_OK(writer.Close());
  MapFileReader reader = Must(MapFileReader::Open(folder));
  EXPECT_EQ(Must(reader.GetElement(3)), Value(9));
  EXPECT_EQ(Must(reader.GetElement(10)), std::nullopt);
}

TEST_P(SortedFileTest, SortIsStableThroughSpillsAndMergePasses) {
  EXPECT_TRUE(rc::check([&](Numbers first, const Numbers& second) {
    const fs::Location output = NewPath();
    Must(SortSequenceFiles({WriteSequence(first), WriteSequence(second)}, output,
                           {.memory_bytes = 700, .merge_factor = 2}));
    first.insert(first.end(), second.begin(), second.end());
    std::ranges::stable_sort(first, {}, &Numbers::value_type::first);
    RC_ASSERT(ReadSequence(output) == first);
  }));
}

TEST_P(SortedFileTest, MergeRefusesUnsortedInputAndLeavesNothingBehind) {
  const fs::Location sorted = WriteSequence({{1, 0}, {3, 0}});
  const fs::Location output = NewPath();
  EXPECT_THAT(MergeSequenceFiles({sorted, WriteSequence({{2, 1}, {1, 1}})}, output),
              FailsWith(ErrorKind::kInvalidArgument, "out of order"));
  EXPECT_EQ(Must(output.fs->List(dir.path())).size(), 2);
  ASSERT_OK(MergeSequenceFiles({sorted, WriteSequence({{1, 1}, {2, 1}})}, output));
  EXPECT_EQ(ReadSequence(output), (Numbers{{1, 0}, {1, 1}, {2, 1}, {3, 0}}));
}

TEST(MapWriteOptionsTest, FollowHadoopsKeys) {
  const Configuration configuration =
      test::MakeConfiguration({{"io.map.index.interval", "7"},
                               {"io.mapfile.bloom.size", "100"},
                               {"io.mapfile.bloom.error.rate", "0.25"}});
  EXPECT_FALSE(Must(MapWriteOptions::From(configuration)).bloom.has_value());
  const MapWriteOptions options = Must(MapWriteOptions::From(configuration, /*with_bloom=*/true));
  EXPECT_EQ(options.index_interval, 7);
  EXPECT_EQ(options.bloom.value().Serialize(), Must(BloomFilter::Create(100, 0.25F)).Serialize());
}

TEST(BloomFilterTest, GrowsKeepsEveryKeyAndRulesOutMostOthers) {
  BloomFilter written = Must(BloomFilter::Create(100, 0.005F));
  for (int i = 0; i < 300; ++i) written.Add(std::to_string(i));
  const std::string bytes = written.Serialize();
  const BloomFilter filter = Must(BloomFilter::Parse(bytes));
  int claimed = 0;
  for (int i = 0; i < 300; ++i) EXPECT_TRUE(filter.MayContain(std::to_string(i)));
  for (int i = 300; i < 1300; ++i) claimed += filter.MayContain(std::to_string(i)) ? 1 : 0;
  EXPECT_LT(claimed, 50);
  EXPECT_THAT(BloomFilter::Parse(bytes.substr(0, bytes.size() - 1)),
              FailsWith(ErrorKind::kCorrupt, "damaged"));
}

}  // namespace
}  // namespace tusk::io
