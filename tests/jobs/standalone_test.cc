#include <csignal>

#include "common/disk.h"
#include "tests/jobs/job_testing.h"

namespace tusk::test {
namespace {

using testing::HasSubstr;

TEST_F(StandaloneTest, CountsWordsOfVisibleFilesHoweverTheyWereSaved) {
  WriteFile(dir_ / "in/plain", "b a\ta\n");
  WriteFile(dir_ / "in/windows",
            "\xEF\xBB\xBF"
            "a c\r\nb\rb");
  WriteFile(dir_ / "in/empty", "");
  for (const char* hidden : {"in/_log", "in/.swp", "in/new._COPYING_"})
    WriteFile(dir_ / hidden, "x");
  const CommandResult job = Job({"example", "wordcount"});
  EXPECT_EQ(Output(), "a\t3\nb\t3\nc\t1\n");
  EXPECT_THAT(job.err, HasSubstr("number of splits:3\n"));
  EXPECT_EQ(CounterIn(job, "Map input records"), 4);
  EXPECT_EQ(CounterIn(job, "Map output records"), 7);
  EXPECT_EQ(CounterIn(job, "Reduce input groups"), 3);
  EXPECT_EQ(Shell("ls -A $1/out", dir_.path()),
            "._SUCCESS.crc\n.part-r-00000.crc\n_SUCCESS\npart-r-00000\n");
}

TEST_F(StandaloneTest, TheLastSplitMayBeATenthLarger) {
  for (const auto& [bytes, splits] : {std::pair(210, 2), {211, 3}}) {
    WriteFile(dir_ / "in", std::string(bytes, '\n'));
    const CommandResult job =
        Job({"example", "lines"}, {{"mapreduce.input.fileinputformat.split.maxsize", "100"}});
    EXPECT_THAT(job.err, HasSubstr(fmt::format("number of splits:{}\n", splits)));
    EXPECT_EQ(CounterIn(job, "Map output records"), bytes);
    EXPECT_EQ(Shell("ls $1/out/part-m-* | wc -l", dir_.path()), fmt::format("{}\n", splits));
  }
}

TEST_F(StandaloneTest, SortsThroughSpillsAndMergePassesIntoBalancedFiles) {
  Shell("seq 400000 | rev > $1/in", dir_.path());
  const CommandResult job = Job({"example", "sort"}, {{"mapreduce.job.reduces", "4"},
                                                      {"mapreduce.task.io.sort.mb", "1"},
                                                      {"mapreduce.task.io.sort.factor", "3"}});
  EXPECT_TRUE(Output() == Shell("sort $1/in", dir_.path()));
  EXPECT_GT(CounterIn(job, "Spilled Records"), 2 * 400'000);
  for (const char* part : {"out/part-r-00000", "out/part-r-00003"}) {
    EXPECT_NEAR(std::ranges::count(ReadFile(dir_ / part), '\n'), 100'000, 10'000);
  }
}

TEST_F(StandaloneTest, SortsCompressedInputIntoCompressedOutput) {
  Shell("mkdir $1/in; seq 200000 | rev | bzip2 -1 > $1/in/a.bz2; seq 9000 | gzip > $1/in/b.gz",
        dir_.path());
  const CommandResult job =
      Job({"example", "sort"}, {{"mapreduce.job.reduces", "2"},
                                {"mapreduce.input.fileinputformat.split.maxsize", "9000"},
                                {"mapreduce.output.fileoutputformat.compress", "true"},
                                {"mapreduce.output.fileoutputformat.compress.codec", "gzip"}});
  EXPECT_EQ(CounterIn(job, "Map input records"), 209'000) << job;
  EXPECT_TRUE(Shell("zcat $1/out/part-r-00000.gz $1/out/part-r-00001.gz", dir_.path()) ==
              Shell("{ bzcat $1/in/a.bz2; zcat $1/in/b.gz; } | sort", dir_.path()));
  Shell("truncate -s -5 $1/in/b.gz", dir_.path());
  EXPECT_THAT(Job({"example", "sort"}).err,
              HasSubstr("b.gz: the compressed data is cut short at byte"));
}

TEST_F(StandaloneTest, CompressedMapOutputIsSmallerAndGivesTheSameResult) {
  Shell("seq -f %050.0f 100000 | rev > $1/in", dir_.path());
  const int64_t plain = CounterIn(Job({"example", "sort"}), "Reduce shuffle bytes");
  const std::string expected = Output();
  const CommandResult job = Job({"example", "sort"}, {{"mapreduce.map.output.compress", "true"},
                                                      {"mapreduce.task.io.sort.mb", "1"},
                                                      {"mapreduce.task.io.sort.factor", "3"}});
  EXPECT_TRUE(Output() == expected) << job;
  EXPECT_LT(CounterIn(job, "Reduce shuffle bytes"), plain / 3);
}

TEST_F(StandaloneTest, FindsEachYearsHighestGoodTemperature) {
  std::string records;
  for (const auto& [year, reading] : {std::pair(1950, "+00111"),
                                      {1950, "+00221"},
                                      {1950, "+99991"},
                                      {1950, "+00332"},
                                      {1949, "-00119"}}) {
    records += fmt::format("{:15}{}{:68}{}\n", "", year, "", reading);
  }
  WriteFile(dir_ / "in", records);
  Job({"example", "maxtemp"});
  EXPECT_EQ(Output(), "1949\t-11\n1950\t22\n");
}

TEST_F(StandaloneTest, RunsPartitionersReducersAndBothKindsOfCombiner) {
  WriteFile(dir_ / "in", "ab\nb\nabc\nbb\n");
  Job({"run", USER_JOBS, "mean"});
  EXPECT_EQ(Output(), "2\t4.5\n1\t3.0\n3\t5.0\n");
  for (const char* name : {"fold", "reducer"}) {
    EXPECT_EQ(CounterIn(Job({"run", USER_JOBS, name}), "Combine output records"), 2);
    EXPECT_EQ(Output(), "a\tabc\nb\tbb\n");
  }
  EXPECT_THAT(Job({"run", "-D", "mapreduce.job.reduces=1", USER_JOBS, "mean"}).err,
              HasSubstr("Partition returned 1, which is not from 0 to 0"));
}

TEST_F(StandaloneTest, CsvMayBeCompressedButNotPacked) {
  Shell(R"(mkdir $1/in; cd $1/in; printf 'name,city\nAda,"Bath, UK"\n' | gzip > a.csv.gz
           printf 'city;name\r\nOslo;Bo\r\n' | bzip2 > b.csv.bz2)",
        dir_.path());
  ASSERT_EQ(Job({"run", USER_JOBS, "csv"}).exit_code, 0);
  EXPECT_EQ(Output(), "Ada\tBath, UK\nBo\tOslo\n");
  WriteFile(dir_ / "in/c.xlsx", "PK\3\4");
  EXPECT_THAT(Job({"run", USER_JOBS, "csv"}), FailsInOneLine("save it as CSV"));
  std::filesystem::rename(dir_ / "in/c.xlsx", dir_ / "in/c.csv.zip");
  EXPECT_THAT(Job({"run", USER_JOBS, "csv"}), FailsInOneLine("unpack it first"));
}

TEST_F(StandaloneTest, AFailedJobSaysWhereAndLeavesNothing) {
  WriteFile(dir_ / "in", "fine\nthrow\n");
  const CommandResult job = Job({"run", USER_JOBS, "obey"});
  EXPECT_EQ(job.exit_code, 1);
  EXPECT_THAT(job.err, HasSubstr("at byte 5 of file://" + dir_ / "in: the job threw: as ordered"));
  EXPECT_EQ(Listing(), "in\n");
}

TEST_F(StandaloneTest, AnInterruptedJobLeavesNothing) {
  const TempDir gate;
  const UniqueFd lock = Must(LockDirectory(gate.path()));
  WriteFile(dir_ / "in", "wait " + gate.path().native());
  RunningCommand job({USER_JOBS, "obey", dir_ / "in", dir_ / "out"});
  ASSERT_TRUE(Eventually([&] { return RealDisk().Exists(gate / "waiting"); }));
  ASSERT_EQ(kill(job.pid(), SIGTERM), 0);
  EXPECT_EQ(job.Wait().exit_code, 128 + SIGTERM);
  EXPECT_EQ(Listing(), "in\n");
}

TEST_F(StandaloneTest, InputsMayBeListsOfGlobsButNotBrokenLinks) {
  for (const char* name : {"in/a,b", "in/c", "in/d"}) WriteFile(dir_ / name, name);
  RunTusk({"example", "sort", dir_ / "in/a\\,b," + dir_ / "in/{c,x}", dir_ / "out"});
  EXPECT_EQ(Output(), "in/a,b\nin/c\n");
  std::filesystem::create_symlink("nowhere", dir_ / "in/link");
  EXPECT_THAT(Job({"example", "sort"}), FailsInOneLine("in/link"));
}

TEST_F(StandaloneTest, BadInputIsOneLineAndChangesNothing) {
  const std::vector<std::string> count = {"example", "wordcount"};
  EXPECT_THAT(Job(count), FailsInOneLine("Input path does not exist"));
  WriteFile(dir_ / "in/sub/a", "x");
  EXPECT_THAT(Job(count), FailsInOneLine("input.dir.recursive=true"));
  EXPECT_THAT(Job(count, {{"mapreduce.job.reduces", "many"}}), FailsInOneLine("a whole number"));
  EXPECT_THAT(Job({"example", "wc"}), FailsInOneLine("wordcount"));
  EXPECT_THAT(Job({"run", dir_ / "absent"}), FailsInOneLine("No such file"));
  EXPECT_THAT(RunTusk({"example", "sort", dir_ / "in/sub/a", dir_ / "in"}),
              FailsInOneLine("already exists"));
  std::filesystem::remove_all(dir_ / "in/sub");
  WriteFile(dir_ / "in/a.zip", "x");
  EXPECT_THAT(Job(count), FailsInOneLine("a.zip is in a format"));
  EXPECT_EQ(Listing(), "in\n");
}

}  // namespace
}  // namespace tusk::test
