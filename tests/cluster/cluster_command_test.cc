#include <algorithm>
#include <csignal>

#include <nlohmann/json.hpp>

#include "common/net/socket.h"
#include "tests/cluster/test_application.h"
#include "yarn/local_resources.h"

namespace tusk::test {
namespace {

namespace stdfs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

void ExpectRefusal(const CommandResult& result, const std::string& text) {
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_EQ(result.out, "");
  EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result;
  EXPECT_THAT(result.err, HasSubstr(text));
}

// The processes whose working folder is, or was, under `folder`.
int ProcessesIn(const stdfs::path& folder) {
  int count = 0;
  for (const stdfs::directory_entry& process : stdfs::directory_iterator("/proc")) {
    std::error_code gone;
    if (stdfs::read_symlink(process.path() / "cwd", gone).native().starts_with(folder.native())) {
      ++count;
    }
  }
  return count;
}

TEST(ClusterCommandTest, BadInputGivesOneLineAndLeavesNothing) {
  const TempDir scratch;
  const Listener taken = Must(Listener::Bind({"127.0.0.1", 0}));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"-Dyarn.resourcemanager.address=" + taken.address().ToString(), "is in use; stop what"},
      {"-Ddfs.replication=many", "dfs.replication"},
      {"-Dnovalue", "novalue"},
      {"-Dfs.defaultFS=file:///", "set it to hdfs://host:8020"},
      {"--workers=0", "--workers"},
      {"--racks=2", "raise --workers"},
      {"--nameservices=0", "--nameservices"},
      {"--only=nobody", "no daemon or role 'nobody'"},
      {"--wokers=2", "--wokers"},
      // Only the last daemon to start finds this one out.
      {"-Dyarn.nodemanager.local-dirs=relative", "cannot start nodemanager-1"}};
  for (const auto& [option, message] : cases) {
    SCOPED_TRACE(option);
    ExpectRefusal(RunTusk({"cluster", "start", "--dir", scratch / "a/b", "--free-ports", option}),
                  message);
    EXPECT_TRUE(stdfs::is_empty(scratch.path()));
    EXPECT_EQ(ProcessesIn(scratch.path()), 0);
  }
}

TEST(ClusterCommandTest, LeavesAFolderWithOtherContentsAlone) {
  const TempDir scratch;
  WriteFile(scratch / "data/thesis", "mine");
  ExpectRefusal(RunTusk({"cluster", "start", "--dir", scratch.path(), "--free-ports"}),
                "holds other files");
  ExpectRefusal(RunTusk({"cluster", "stop", "--dir", scratch.path()}), "there is no cluster");
  EXPECT_EQ(ReadFile(scratch / "data/thesis"), "mine");
}

TEST(ClusterCommandTest, DescribesItselfAndStartsOnlyWhatIsMissing) {
  const TestCluster cluster({.workers = 2, .settings = {{"dfs.blocksize", "1m"}}});
  const std::string folder = cluster.folder();
  EXPECT_EQ(cluster.configuration().Find("dfs.replication"), "2");
  EXPECT_THAT(ReadFile(folder + "/conf/hdfs-site.xml"), HasSubstr("dfs.blocksize"));
  EXPECT_THAT(cluster.configuration().Warnings(), ElementsAre());
  EXPECT_THAT(cluster.MustRun({"cluster", "env", "--dir", folder}),
              HasSubstr("export TUSK_CONF_DIR='" + folder + "/conf'\n"));

  cluster.Kill("datanode-2");
  const auto status =
      nlohmann::json::parse(cluster.MustRun({"cluster", "status", "--json", "--dir", folder}));
  EXPECT_EQ(status["env"].get<Environment>(), cluster.environment());
  EXPECT_EQ(status["default_fs"].get<std::string>(), cluster.configuration().Find("fs.defaultFS"));
  std::vector<std::string> rows;
  for (const auto& daemon : status["daemons"]) {
    rows.push_back(fmt::format("{} {} {}", daemon["name"].get<std::string>(),
                               daemon["running"].dump(), daemon["ha_state"].dump()));
  }
  EXPECT_THAT(
      rows, ElementsAre("namenode true \"active\"", "resourcemanager true \"active\"",
                        "historyserver true null", "datanode-1 true null", "datanode-2 false null",
                        "nodemanager-1 true null", "nodemanager-2 true null"));

  const CommandResult again = RunTusk({"cluster", "start", "--dir", folder, "--workers", "3"});
  EXPECT_EQ(again.exit_code, 0) << again;
  EXPECT_THAT(again.err, HasSubstr("keeps the settings it had"));
  EXPECT_EQ(cluster.Process("namenode")->pid(), status["daemons"][0]["pid"].get<int>());
  EXPECT_EQ(ProcessesIn(folder), 7);

  cluster.Pause("datanode-1");
  cluster.MustRun({"cluster", "stop", "--dir", folder});
  EXPECT_EQ(ProcessesIn(folder), 0);
}

TEST(ClusterCommandTest, NeverSignalsAStrangerWithADaemonsOldPid) {
  const TestCluster cluster({.hdfs = false});
  const std::string old = cluster.Process("nodemanager-1")->identity();
  cluster.Kill("nodemanager-1");
  const RunningCommand stranger({"sleep", "600"});
  WriteFile(cluster.folder() / "run/nodemanager-1.pid",
            std::to_string(stranger.pid()) + old.substr(old.find(' ')));
  cluster.Stop("nodemanager-1");
  cluster.Start();
  EXPECT_NE(cluster.Process("nodemanager-1")->pid(), stranger.pid());
  EXPECT_TRUE(ProcessHandle::Open(stranger.pid()).has_value());
}

TEST(ClusterCommandTest, ACopyOfTheFolderCannotTouchTheOriginal) {
  const TestCluster cluster({.hdfs = false});
  const TempDir copy;
  stdfs::copy(cluster.folder(), copy.path(), stdfs::copy_options::recursive);
  ExpectRefusal(RunTusk({"cluster", "start", "--dir", copy.path()}), "if it has moved");
  EXPECT_EQ(RunTusk({"cluster", "stop", "--dir", copy.path()}).exit_code, 0);
  EXPECT_EQ(ProcessesIn(cluster.folder()), 3);
}

TEST(ClusterCommandTest, AFailedRestartKeepsTheClusterAsItWas) {
  const TestCluster cluster({.hdfs = false});
  const std::string folder = cluster.folder();
  cluster.KillAll();
  {
    const Listener squatter = Must(Listener::Bind(
        Must(Address::Parse(*cluster.configuration().Find("yarn.resourcemanager.address")))));
    ExpectRefusal(RunTusk({"cluster", "start", "--dir", folder}), "change the port in conf/");
  }
  const std::string site = folder + "/conf/yarn-site.xml";
  const std::string good = ReadFile(site);
  WriteFile(site, good.substr(0, good.size() / 2));
  ExpectRefusal(RunTusk({"cluster", "start", "--dir", folder}), "yarn-site.xml");
  EXPECT_EQ(ProcessesIn(folder), 0);

  WriteFile(site, good);
  cluster.Start();
  WriteFile(site, "<configuration");
  cluster.MustRun({"cluster", "stop", "--dir", folder});
  EXPECT_EQ(ProcessesIn(folder), 0);
}

TEST(ClusterCommandTest, AShippedExecutableIsCopiedOnceAndThenRunsWithoutHdfs) {
  const TestCluster cluster;
  const TempDir scratch;
  WriteFile(scratch / "job", "#!/bin/sh\nexit 5\n");
  fs::FileSystems file_systems(cluster.configuration());
  const pb::LocalResource job = Must(yarn::ShipFile(file_systems, scratch / "job"));
  const fs::Location copy = Must(file_systems.Resolve(yarn::UriOf(job.resource())));
  const int64_t shipped_at = Must(copy.fs->Stat(copy.path)).modified_millis;

  pb::ContainerLaunchContext context;
  (*context.mutable_local_resources())["job"] = job;
  context.add_argv("./job");
  EXPECT_EQ(TestApplication(cluster).Run(context).status, 5);
  EXPECT_EQ(Must(yarn::ShipFile(file_systems, scratch / "job")).sha256(), job.sha256());
  EXPECT_EQ(Must(copy.fs->Stat(copy.path)).modified_millis, shipped_at);
  cluster.Kill("namenode");
  EXPECT_EQ(TestApplication(cluster).Run(context).status, 5);
}

}  // namespace
}  // namespace tusk::test
