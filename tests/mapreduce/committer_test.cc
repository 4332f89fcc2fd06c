#include "fs/file_util.h"
#include "mapreduce/output_committer.h"
#include "tests/support/testing.h"

namespace tusk::mapreduce {
namespace {

using test::FailsWith;
using test::Must;
using testing::ElementsAre;

class CommitterTest : public testing::Test {
 protected:
  OutputCommitter Master(int attempt) {
    return {Must(file_systems_.Resolve(dir_ / "out")), "job", attempt};
  }
  absl::Status Write(const OutputCommitter& master, const std::string& attempt) {
    return fs::WriteAll(Must(file_systems_.Resolve(master.AttemptUri(attempt) + ".0")), attempt,
                        {.make_parents = false});
  }
  void Prepare(const OutputCommitter& master, const std::string& attempt) {
    Must(master.SetUp());
    Must(Write(master, attempt));
    Must(master.CommitTask(attempt, {{"part-r-00000"}}));
  }
  std::vector<std::string> Names(const std::string& folder) {
    std::vector<std::string> names;
    const fs::Location location = Must(file_systems_.Resolve(dir_ / folder));
    for (const fs::FileStatus& entry : Must(location.fs->List(location.path))) {
      names.push_back(entry.path.substr(location.path.size() + 1));
    }
    return names;
  }

  test::TempDir dir_;
  fs::FileSystems file_systems_{Configuration()};
};

TEST_F(CommitterTest, OnlyTheAcceptedAttemptReachesTheOutput) {
  const OutputCommitter master = Master(1);
  Prepare(master, "winner");
  ASSERT_OK(Write(master, "loser"));
  EXPECT_THAT(Names("."), ElementsAre(".tusk-job-1"));
  ASSERT_OK(master.CommitJob());
  master.CleanUp();
  EXPECT_FALSE(Write(master, "late").ok());
  EXPECT_THAT(Names("."), ElementsAre("out"));
  EXPECT_THAT(Names("out"), ElementsAre("_SUCCESS", "part-r-00000"));
  EXPECT_EQ(test::ReadFile(dir_ / "out/part-r-00000"), "winner");
}

TEST_F(CommitterTest, NeverReplacesAFolderThatAppearedMeanwhile) {
  Prepare(Master(1), "a");
  std::filesystem::create_directory(dir_ / "out");
  EXPECT_THAT(Master(1).CommitJob(), FailsWith(ErrorKind::kAlreadyExists, "already exists"));
  EXPECT_THAT(Names("out"), ElementsAre());
}

TEST_F(CommitterTest, MakesFoldersForItsFilesUnlessItIsFenced) {
  const OutputCommitter master = Master(1);
  ASSERT_OK(master.SetUp());
  for (const char* attempt : {"a", "b", "c"}) ASSERT_OK(Write(master, attempt));
  ASSERT_OK(master.CommitTask("a", {{"1950/01/a"}}));
  ASSERT_OK(master.CommitTask("b", {{"1950/b"}}));
  EXPECT_THAT(Names(".tusk-job-1/output/1950"), ElementsAre("01", "b"));
  Must(Master(2).FenceEarlierMasters());
  EXPECT_FALSE(master.CommitTask("c", {{"1951/c"}}).ok());
  EXPECT_FALSE(master.CommitJob().ok());
}

TEST_F(CommitterTest, ALaterMasterFencesAnEarlierOne) {
  Prepare(Master(1), "old");
  EXPECT_FALSE(Must(Master(2).FenceEarlierMasters()));
  EXPECT_FALSE(Master(1).CommitJob().ok());
  EXPECT_FALSE(Must(Master(3).FenceEarlierMasters()));
  Prepare(Master(3), "new");
  ASSERT_OK(Master(3).CommitJob());
  EXPECT_TRUE(Must(Master(4).FenceEarlierMasters()));
  Master(4).CleanUp();
  EXPECT_THAT(Names("."), ElementsAre("out"));
  EXPECT_EQ(test::ReadFile(dir_ / "out/part-r-00000"), "new");
}

}  // namespace
}  // namespace tusk::mapreduce
