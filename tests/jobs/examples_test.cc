#include "tests/jobs/job_testing.h"

namespace tusk::test {
namespace {

using testing::HasSubstr;
using ExamplesTest = StandaloneTest;

TEST_F(ExamplesTest, TeraSortOrdersWhatTeraGenMakesAndTeraValidateNoticesAnythingElse) {
  const CommandResult made =
      RunTusk({"example", "teragen", "-Dmapreduce.job.maps=3", "20k", dir_ / "in"});
  EXPECT_EQ(ReadFile(dir_ / "in/part-m-00000").substr(0, 10), "JimGrayRIP");
  RunTusk({"example", "teragen", "-Dmapreduce.job.maps=1", "20000", dir_ / "whole"});
  EXPECT_TRUE(Shell("cat $1/in/part-*", dir_.path()) == ReadFile(dir_ / "whole/part-m-00000"));
  EXPECT_THAT(Job({"example", "teravalidate"}).err, HasSubstr("out of order"));

  const Settings small_splits = {{"mapreduce.input.fileinputformat.split.maxsize", "70001"},
                                 {"mapreduce.job.reduces", "3"}};
  Job({"example", "terasort"}, small_splits);
  Shell("rm -r $1/in; mv $1/out $1/in", dir_.path());
  Job({"example", "teravalidate"}, small_splits);
  EXPECT_EQ(Output(), fmt::format("checksum\t{:x}\n", CounterIn(made, "CHECKSUM")));
  Shell("mv $1/in/part-r-00000 $1/in/part-r-00009", dir_.path());
  EXPECT_THAT(Job({"example", "teravalidate"}).err, HasSubstr("part-r-00009 is out of order"));
}

TEST_F(ExamplesTest, GrepChainsTwoJobsAndRemovesWhatLayBetween) {
  WriteFile(dir_ / "in", "x=1 y=2\nx=2 x=2\n");
  RunTusk({"example", "grep", dir_ / "in", dir_ / "a,[b]/out", "(\\w)=\\d", "1"});
  EXPECT_EQ(ReadFile(dir_ / "a,[b]/out/part-r-00000"), "3\tx\n1\ty\n");
  EXPECT_EQ(Shell("ls -A $1/a,*", dir_.path()), "out\n");
  EXPECT_THAT(RunTusk({"example", "grep", dir_ / "in", dir_ / "out", "("}),
              FailsInOneLine("not valid"));
}

TEST_F(ExamplesTest, SecondarySort) {
  WriteFile(dir_ / "in", "2 10\n-1 5\n2 9\n2 9\n");
  Job({"example", "secondarysort"});
  EXPECT_EQ(Output(), fmt::format("{0:-<48}\n-1\t5\n{0:-<48}\n2\t9\n2\t9\n2\t10\n", ""));
}

TEST_F(ExamplesTest, JoinGivesEachInputItsOwnMapper) {
  WriteFile(dir_ / "left", "1\tone\n2\ttwo\n3\tthree\n");
  WriteFile(dir_ / "in", "3\tc\n1\ta\n4\td\n1\tb\n");
  Job({"example", "join", "-Dmapreduce.job.reduces=3", dir_ / "left"});
  EXPECT_EQ(Shell("sort $1/out/part-*", dir_.path()), "1\tone\ta\n1\tone\tb\n3\tthree\tc\n");
}

TEST_F(ExamplesTest, Pi) {
  const CommandResult job =
      RunningCommand({"/bin/sh", "-c", R"(cd "$1" && "$0" example pi 4 250000)",
                      BuiltExecutable("tusk"), dir_.path()})
          .Wait();
  EXPECT_THAT(job.out, HasSubstr("Estimated value of Pi is 3.141")) << job;
  EXPECT_EQ(Listing(), "");
}

TEST_F(ExamplesTest, SmallFilesCanShareAMap) {
  for (int i = 0; i < 300; ++i) WriteFile(dir_ / fmt::format("in/{}", i), "a b");
  const CommandResult job =
      Job({"example", "wordcount"}, {{"tusk.input.combine.files", "true"},
                                     {"mapreduce.input.fileinputformat.split.maxsize", "8m"}});
  EXPECT_THAT(job.err, HasSubstr("number of splits:3\n"));
  EXPECT_EQ(Output(), "a\t300\nb\t300\n");
}

}  // namespace
}  // namespace tusk::test
