// `tusk fsck` and the audit log, on real daemons.
#include "common/bytes.h"
#include "tests/support/test_cluster.h"

namespace tusk::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

TEST(FsckTest, ShowsFilesBlocksAndReplicas) {
  const TestCluster cluster(
      {.workers = 2, .racks = 2, .settings = {{"dfs.blocksize", "1m"}}, .yarn = false});
  cluster.MustRun({"fs", "-mkdir", "/d"});
  cluster.MustRun({"fs", "-put", "-", "/d/two"}, SeededBytes(kMiB + 1, 1));
  cluster.MustRun({"fs", "-Ddfs.replication=3", "-put", "-", "/wanting"}, "x");
  EXPECT_THAT(
      cluster.MustRun({"fsck", "/", "-files", "-blocks", "-racks"}),
      AllOf(HasSubstr("/d <dir>\n"),
            HasSubstr("/d/two 1048577 bytes, replicated: replication=2, 2 block(s):  OK\n"),
            ContainsRegex(R"(1\. BP-.*:blk_[0-9_]+ len=1 Live_repl=2  \[/.*/127\.0\.0\.)"),
            HasSubstr("/wanting:  Under replicated"),
            HasSubstr("Under-replicated blocks:\t1 (33.3 %)\n"), HasSubstr("'/' is HEALTHY\n")));
  EXPECT_THAT(cluster.MustRun({"fsck", "/d/two"}), HasSubstr("Total files:\t1\n"));
  EXPECT_EQ(cluster.Run({"fsck", "/absent"}).exit_code, 1);
}

TEST(FsckTest, FindsALostBlockAndSalvagesTheRest) {
  const TestCluster cluster(
      {.settings = {{"dfs.blocksize", "1m"}, {"dfs.namenode.safemode.threshold-pct", "0"}},
       .yarn = false});
  const std::string data = SeededBytes(3 * kMiB, 2);
  cluster.MustRun({"fs", "-put", "-", "/file"}, data);
  cluster.KillAll();
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(cluster.DataDirs("datanode-1")[0])) {
    if (entry.is_regular_file() && ReadFile(entry.path()) == data.substr(kMiB, kMiB)) {
      std::filesystem::remove(entry.path());
    }
  }
  cluster.Start();

  const CommandResult found = cluster.Run({"fsck", "/"});
  EXPECT_EQ(found.exit_code, 1);
  EXPECT_THAT(found.out, AllOf(HasSubstr("/file: MISSING"), HasSubstr("Missing blocks:\t\t1\n"),
                               HasSubstr("is CORRUPT")));
  EXPECT_THAT(cluster.Run({"fsck", "-list-corruptfileblocks"}).out,
              ContainsRegex("blk_[0-9]+\t/file\n"));
  cluster.Run({"fsck", "/", "-move", "-delete"});
  EXPECT_TRUE(cluster.MustRun({"fs", "-cat", "/lost+found/file/*"}) ==
              data.substr(0, kMiB) + data.substr(2 * kMiB));
  EXPECT_THAT(cluster.MustRun({"fsck"}), HasSubstr("is HEALTHY"));
}

TEST(AuditLogTest, RecordsWhatWasDoneAndDeniedOneLineEach) {
  const TempDir dir;
  const TestCluster cluster(
      {.settings = {{"dfs.namenode.audit.log.file", dir / "audit"}}, .yarn = false});
  cluster.MustRun({"fs", "-mkdir", "/a\tb\nc"});
  Environment bob = cluster.environment();
  bob["HADOOP_USER_NAME"] = "bob";
  EXPECT_THAT(RunTusk({"fs", "-mkdir", "/bobs"}, bob).err,
              HasSubstr("Permission denied: user=bob"));
  EXPECT_THAT(
      ReadFile(dir / "audit"),
      AllOf(HasSubstr("\tcmd=mkdirs\tsrc=/a\\tb\\nc\tdst=null\t"),
            HasSubstr(
                "allowed=false\tugi=bob (auth:SIMPLE)\tip=/127.0.0.1\tcmd=mkdirs\tsrc=/bobs\t")));
}

}  // namespace
}  // namespace tusk::test
