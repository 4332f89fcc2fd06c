// Jobs that read and write formats other than text.
#include <random>

#include "io/sequence_file/writer.h"
#include "io/writable/scalars.h"
#include "tests/jobs/job_testing.h"

namespace tusk::test {
namespace {

using testing::HasSubstr;

constexpr char kMaxSplit[] = "mapreduce.input.fileinputformat.split.maxsize";
constexpr char kCompress[] = "mapreduce.output.fileoutputformat.compress";

class JobFormatsTest : public StandaloneTest {
 protected:
  // Runs from "in" to "out", through a job's code.
  CommandResult Convert(const std::string& conversion, const Settings& settings = {}) {
    std::vector<std::string> args = {"run", USER_JOBS, "convert"};
    for (const auto& [name, value] : settings) args.push_back(fmt::format("-D{}={}", name, value));
    args.push_back(conversion);
    return Job(args);
  }
  void OutputBecomesInput() { Shell("rm -r $1/in; mv $1/out $1/in", dir_.path()); }
  std::string Printed(const std::string& glob) { return RunTusk({"fs", "-text", dir_ / glob}).out; }

  // Returns the table as sorted text.
  std::string WriteTable() {
    std::mt19937 random(1);
    std::map<std::pair<std::string, int64_t>, std::string> rows;
    std::string lines;
    for (int i = 0; i < 20'000; ++i) {
      const std::string name = std::string("a\0b\xff", 4).substr(random() % 4, random() % 4);
      const int64_t number = (i - 10'000) * int64_t{1'000'003};
      lines += rows[{name, number}] =
          fmt::format("{}\t{}\t{}\n", name, number, i % 7 == 0 ? "" : fmt::format("{}.5", i));
    }
    WriteFile(dir_ / "in", lines);
    lines.clear();
    for (const auto& [key, line] : rows) lines += line;
    return lines;
  }

  template <typename K, typename V>
  void WriteSequence(const std::string& name, const std::vector<std::pair<K, V>>& records) {
    io::SequenceWriter writer = Must(io::SequenceWriter::Create(
        Must(file_systems_.Resolve(dir_ / name)),
        {.header = {std::string(K::kClassName), std::string(V::kClassName)},
         .sync_interval = 500}));
    for (const auto& [key, value] : records) Must(writer.Append(key, value));
    Must(writer.Close());
  }

  fs::FileSystems file_systems_{Configuration()};
};

class TableFormatTest : public JobFormatsTest, public testing::WithParamInterface<std::string> {};

TEST_P(TableFormatTest, KeepsEveryRecordAcrossSplitsAndRefusesAFileCutShort) {
  const std::string sorted = WriteTable();
  const CommandResult written =
      Convert("to-" + GetParam(), {{kCompress, "true"}, {"mapreduce.job.reduces", "3"}});
  ASSERT_EQ(written.exit_code, 0) << written;
  OutputBecomesInput();
  const CommandResult read = Convert("from-" + GetParam(), {{kMaxSplit, "17001"}});
  EXPECT_GT(CounterIn(read, "Bytes Read"), 0) << read;
  EXPECT_THAT(read.err, testing::Not(HasSubstr("number of splits:3\n")));
  EXPECT_TRUE(Output() == sorted);

  Shell("rm $1/in/.*.crc; truncate -s -3 $1/in/part-r-00001*", dir_.path());
  const CommandResult cut = Convert("from-" + GetParam(), {{kMaxSplit, "17001"}});
  EXPECT_EQ(cut.exit_code, 1);
  EXPECT_THAT(cut.err, HasSubstr("in/part-r-00001"));
  EXPECT_EQ(Listing(), "in\n");
}

INSTANTIATE_TEST_SUITE_P(RowFormats, TableFormatTest, testing::Values("sequence", "avro"));

#ifdef HAS_COLUMNAR
INSTANTIATE_TEST_SUITE_P(ColumnFormats, TableFormatTest, testing::Values("parquet", "orc"));

TEST_F(JobFormatsTest, ColumnarInputHasOnlyTheColumnsAskedFor) {
  WriteTable();
  EXPECT_THAT(Convert("to-orc", {{"orc.compress", "rot13"}}), FailsInOneLine("rot13"));
  Convert("to-parquet");
  OutputBecomesInput();
  EXPECT_THAT(Convert("from-parquet", {{"tusk.input.columns", "number,name"}}).err,
              HasSubstr("score"));
  EXPECT_EQ(Convert("from-parquet", {{"tusk.input.columns", "score,number,name"}}).exit_code, 0);
}
#endif

TEST_F(JobFormatsTest, AnIndexedLzoFileIsSplit) {
  Shell("mkdir $1/in; seq 300000 | rev | lzop > $1/in/a.lzo", dir_.path());
  if (RunTusk({"lzo-index", dir_ / "in"}).err.find("has no LZO") != std::string::npos) GTEST_SKIP();
  const CommandResult job =
      Job({"example", "sort"}, {{kMaxSplit, "200000"}, {"mapreduce.job.reduces", "2"}});
  EXPECT_THAT(job.err, testing::Not(HasSubstr("number of splits:1\n")));
  EXPECT_TRUE(Output() == Shell("seq 300000 | rev | sort", "")) << job;
}

TEST_F(JobFormatsTest, AvroOutputFollowsAGivenSchemaOrRefusesItAtOnce) {
  const auto schema = [](std::string_view score) {
    return Settings{
        {"avro.schema.output.key",
         fmt::format(R"({{"type":"record","name":"R","fields":[)"
                     R"({{"name":"a","type":"bytes"}},{{"name":"b","type":["null","long"]}},)"
                     R"({{"name":"c","type":{}}}]}})",
                     score)}};
  };
  WriteFile(dir_ / "in", "x\t-4\t\ny\t5\t0.25\n");
  EXPECT_THAT(Convert("to-avro", schema(R"("double")")),
              FailsInOneLine("'c' of avro.schema.output.key cannot hold the optional double"));
  const Settings good = schema(R"(["double","null"])");
  Convert("to-avro", good);
  const std::string expected = R"({"a":"x","b":{"long":-4},"c":null})"
                               "\n"
                               R"({"a":"y","b":{"long":5},"c":{"double":0.25}})"
                               "\n";
  EXPECT_EQ(Printed("out/part-r-00000.avro"), expected);
  OutputBecomesInput();
  EXPECT_THAT(Convert("from-avro").err, HasSubstr("the record has no field '"));
  EXPECT_THAT(Convert("copy-avro"), FailsInOneLine("encoded records need a schema"));
  Convert("copy-avro", good);
  EXPECT_EQ(Printed("out/part-m-00000.avro"), expected);
}

TEST_F(JobFormatsTest, PlainTypesReadTheWritablesThatFitThem) {
  WriteSequence<io::VIntWritable, io::BytesWritable>("in/a", {{{-300}, {"bytes"}}});
  WriteSequence<io::LongWritable, io::Text>("in/b", {{{int64_t{1} << 40}, {"text"}}});
  const CommandResult job = Convert("widen");
  EXPECT_EQ(Printed("out/part-r-00000"), "-300\tbytes\n1099511627776\ttext\n") << job;
  WriteSequence<io::DoubleWritable, io::Text>("in/c", {});
  EXPECT_THAT(Convert("widen").err, HasSubstr("in/c: the file holds org.apache.hadoop.io.Double"));
}

TEST_F(JobFormatsTest, SortsSequenceFilesByTheOrderOfTheirKeyClass) {
  std::vector<std::pair<io::VIntWritable, io::Text>> records;
  std::string expected;
  for (int i = -4000; i < 4000; ++i) {
    records.push_back({{i}, {"v"}});
    expected += fmt::format("{}\tv\n", i);
  }
  std::ranges::shuffle(records, std::mt19937(2));
  WriteSequence("in/a", records);
  const CommandResult job =
      Job({"example", "sort"}, {{"mapreduce.job.reduces", "3"}, {kMaxSplit, "9000"}});
  EXPECT_TRUE(Printed("out/part-*") == expected) << job;
  EXPECT_NEAR(std::ranges::count(Printed("out/part-r-00001"), '\n'), 8000 / 3.0, 500);

  WriteSequence<io::Text, io::Text>("in/b", {});
  EXPECT_THAT(Job({"example", "sort"}).err, HasSubstr("unlike the first file"));
}

TEST_F(JobFormatsTest, AMapFileIsReadByItsDataAndSalvageIsExplicit) {
  WriteSequence<io::LongWritable, io::Text>("in/map/data", {{{1}, {"one"}}, {{2}, {"two"}}});
  WriteSequence<io::LongWritable, io::LongWritable>("in/map/index", {{{1}, {99}}});
  Convert("widen");
  EXPECT_EQ(Printed("out/part-*"), "1\tone\n2\ttwo\n");
  Shell("rm $1/in/map/.data.crc; truncate -s -1 $1/in/map/data", dir_.path());
  EXPECT_EQ(Convert("widen").exit_code, 1);
  EXPECT_THAT(Convert("widen", {{"tusk.io.salvage", "true"}}).err, HasSubstr("WARN"));
  EXPECT_EQ(Printed("out/part-*"), "1\tone\n");
}

TEST_F(JobFormatsTest, AWritableKeyHasItsOwnOrderHashAndText) {
  WriteFile(dir_ / "in", "b a b a\nab a\n\xff z\n");
  Job({"example", "wordpairs"});
  EXPECT_EQ(Output(), "a\tb\t1\nab\ta\t1\nb\ta\t2\n\xff\tz\t1\n");
  // Text hashes "a" to 128 and "b" to 129, and 128 * 163 + 129 leaves 3 when divided by 5.
  Job({"example", "wordpairs"}, {{"mapreduce.job.reduces", "5"}});
  EXPECT_THAT(ReadFile(dir_ / "out/part-r-00003"), HasSubstr("a\tb\t1\n"));
}

}  // namespace
}  // namespace tusk::test
