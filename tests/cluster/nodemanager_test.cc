// The NodeManager's limits, disks and logs, with real processes.

#include "common/protocols/yarn_logs.h"
#include "common/text.h"
#include "tests/cluster/test_application.h"
#include "yarn/application_logs.h"
#include "yarn/collected_logs.h"
#include "yarn/local_resources.h"

namespace tusk::test {
namespace {

namespace stdfs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TestClusterOptions Options(bool hdfs, Settings settings = {}) {
  settings.insert(settings.begin(), {{"yarn.nodemanager.resource.memory-mb", "1024"},
                                     {"yarn.nodemanager.resource.cpu-vcores", "4"},
                                     {"tusk.nodemanager.log.check-interval-ms", "50"}});
  return {.settings = settings, .hdfs = hdfs};
}

stdfs::path LogRoot(const TestCluster& cluster) { return cluster.folder() / "logs/nodemanager-1"; }

// The NodeManager's subtree, if it has one in version 1.
std::optional<stdfs::path> Subtree(const TestCluster& cluster, const std::string& what) {
  const std::string log = cluster.Log("nodemanager-1");
  const std::string before = what + " is limited under ";
  if (log.find(before) == std::string::npos) return std::nullopt;
  const size_t start = log.rfind(before) + before.size();
  const stdfs::path path = log.substr(start, log.find_first_of(";\n", start) - start);
  return stdfs::exists(path / "tasks") ? std::optional(path) : std::nullopt;
}

TEST(NodeManagerTest, TheKernelLimitsMemoryButNeverKillsForCachedFiles) {
  const TestCluster cluster(
      Options(false, {{"yarn.nodemanager.container-monitor.interval-ms", "1h"}}));
  if (!Subtree(cluster, "memory")) GTEST_SKIP() << "no cgroup of version 1 can be made";
  const CommandResult hog = cluster.Run(
      {"shell", "--memory", "32", "--", "dd if=/dev/zero of=/dev/null bs=99M count=1; sleep 600"});
  EXPECT_THAT(hog.err, AllOf(HasSubstr("--memory is too low"), HasSubstr("using 32 MB"),
                             HasSubstr("limit of 32 MB")));
  EXPECT_EQ(cluster.MustRun({"shell", "--memory", "16", "--",
                             "dd if=/dev/zero of=big bs=1M count=200 && cat big | wc -c"}),
            "209715200\n");
}

TEST(NodeManagerTest, CpuGoesByVcoresAndNoCgroupIsLeftBehind) {
  const TestCluster cluster(Options(
      false,
      {{"yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage", "true"}}));
  const std::optional<stdfs::path> subtree = Subtree(cluster, "CPU");
  if (!subtree) GTEST_SKIP() << "no cgroup of version 1 can be made";
  const std::string script =
      fmt::format("cd {}/$CONTAINER_ID && grep -qx $$ tasks && cat cpu.shares cpu.cfs_quota_us",
                  subtree->string());
  EXPECT_EQ(cluster.MustRun({"shell", "--vcores", "2", "--", script}),
            fmt::format("2048\n{}\n", UsableCores() * 50'000));
  const auto has_containers = [&] {
    return std::ranges::any_of(stdfs::directory_iterator(*subtree),
                               [](auto& entry) { return entry.is_directory(); });
  };
  EXPECT_TRUE(Eventually([&] { return !has_containers(); }));
  cluster.Restart("nodemanager-1");
  EXPECT_FALSE(stdfs::exists(*subtree));
  const stdfs::path next = Subtree(cluster, "CPU").value();
  cluster.Stop("nodemanager-1");
  EXPECT_FALSE(stdfs::exists(next));
}

TEST(NodeManagerTest, WithoutCgroupsMemoryIsSampled) {
  const TestCluster cluster(Options(false, {{"tusk.nodemanager.cgroups.enabled", "false"}}));
  EXPECT_THAT(
      cluster.Run({"shell", "--memory", "16", "--", "dd if=/dev/zero bs=30M count=1 | sleep 600"})
          .err,
      HasSubstr("over its limit of 16 MB"));
}

TEST(NodeManagerTest, ANodeWithoutAGoodFolderIsUnhealthyUntilOneComesBack) {
  const TestCluster cluster(
      Options(false, {{"yarn.nodemanager.disk-health-checker.interval-ms", "20"}}));
  const auto says = [&](const char* text) {
    return cluster.MustRun({"node", "-status", "127.0.0.1"}).find(text) != std::string::npos;
  };
  const stdfs::path local = cluster.DataDirs("nodemanager-1").at(0);
  stdfs::rename(local, cluster.folder() / "away");
  ASSERT_TRUE(Eventually([&] { return says("UNHEALTHY"); }));
  EXPECT_TRUE(says("too few local folders"));
  stdfs::rename(cluster.folder() / "away", local);
  EXPECT_EQ(cluster.MustRun({"shell", "-n", "2", "--", "echo back"}), "back\nback\n");
}

TEST(NodeManagerTest, LogsCanBeReadWhileRunningWhileMovingAndOnceCollected) {
  const TestCluster cluster(Options(true));
  yarn::Client client(cluster.configuration());
  const yarn::ApplicationId id = Submit(
      client, Shell("echo oops >&2; ln -s $0 $LOG_DIRS/link; echo hello world; exec sleep 600"));
  const auto logs = [&](std::vector<std::string> args = {}) {
    args.insert(args.begin(), {"logs", "-applicationId", id.ToString()});
    return cluster.Run(args).out;
  };
  ASSERT_TRUE(Eventually([&] { return logs().find("hello") != std::string::npos; }));
  EXPECT_THAT(logs(), AllOf(HasSubstr("LOCAL"), HasSubstr("oops"), Not(HasSubstr("link"))));
  rpc::GrpcClient stranger(yarn::FromProto(Must(client.Nodes()).at(0).node_id()), "bob");
  EXPECT_THAT(stranger.Call(yarn_logs::kList, ToProto(id)),
              FailsWith(ErrorKind::kAccessDenied, "not to bob"));

  yarn::ApplicationLogs opened = Must(yarn::ApplicationLogs::Open(cluster.configuration(), id));
  Must(client.Kill(id, ""));
  ASSERT_TRUE(Eventually([&] { return !stdfs::exists(LogRoot(cluster) / id.ToString()); }));
  std::string text;
  Must(opened.Read(opened.List().at(1), [&](std::string_view piece) {
    text += piece;
    return absl::OkStatus();
  }));
  EXPECT_EQ(text, "hello world\n");
  EXPECT_THAT(logs({"-log_files", "stdout", "-size", "-6"}),
              AllOf(HasSubstr("AGGREGATED"), HasSubstr("LogLength:12\nLogContents:\nworld\n"),
                    Not(HasSubstr("stderr"))));
  EXPECT_THAT(cluster.MustRun({"fs", "-ls", "-R", ".tusk/logs"}),
              AllOf(HasSubstr("drwx------"), HasSubstr("-rw-------"), Not(HasSubstr("partial"))));
}

TEST(NodeManagerTest, CollectionOutlastsHdfsBeingDownAndARestart) {
  const TestCluster cluster(Options(true));
  cluster.Kill("namenode");
  EXPECT_EQ(cluster.MustRun({"shell", "--", "echo kept"}), "kept\n");
  const std::string id = stdfs::directory_iterator(LogRoot(cluster))->path().filename();
  cluster.Restart("nodemanager-1");
  cluster.Start();
  ASSERT_TRUE(Eventually([&] { return !stdfs::exists(LogRoot(cluster) / id); }));
  EXPECT_THAT(cluster.MustRun({"logs", "-applicationId", id}), HasSubstr("LogContents:\nkept\n"));
}

TEST(NodeManagerTest, OrdinaryUsersLogsAreCollectedPrivatelyAndExpire) {
  for (const std::string shared : {"", "/var/logs"}) {
    const TestCluster cluster(
        Options(true, {{"yarn.nodemanager.remote-app-log-dir", shared},
                       {"yarn.log-aggregation.retain-check-interval-seconds", "1"}}));
    const auto as = [&](const std::string& user, std::vector<std::string> args) {
      Environment environment = cluster.environment();
      environment["HADOOP_USER_NAME"] = user;
      return RunTusk(std::move(args), environment);
    };
    std::map<std::string, std::string> ids;
    for (const std::string user : {"ann", "bob"}) {
      cluster.MustRun({"fs", "-mkdir", "-p", "/user/" + user});
      cluster.MustRun({"fs", "-chown", user, "/user/" + user});
      ASSERT_EQ(as(user, {"shell", "--", "echo for $USER"}).out, "for " + user + "\n");
      ids[user] =
          yarn::FromProto(
              Must(yarn::Client(cluster.configuration()).Applications()).back().application_id())
              .ToString();
    }
    ASSERT_TRUE(Eventually([&] { return stdfs::is_empty(LogRoot(cluster)); }));
    EXPECT_THAT(as("bob", {"logs", "-applicationId", ids["bob"]}).out,
                AllOf(HasSubstr("AGGREGATED"), HasSubstr("for bob")));
    EXPECT_THAT(as("ann", {"logs", "-applicationId", ids["bob"], "-appOwner", "bob"}).err,
                HasSubstr("not to ann"));

    fs::FileSystems file_systems(cluster.configuration());
    const auto folder_of = [&](const std::string& user) {
      return Must(file_systems.Resolve(yarn::CollectedLogsFolder(cluster.configuration(), user)))
          .Child(ids[user]);
    };
    const fs::Location old = folder_of("bob");
    EXPECT_THAT(as("ann", {"fs", "-ls", old.path}).err, HasSubstr("denied"));
    Must(old.fs->SetAttributes(old.path,
                               {.modified_millis = RealClock().WallMillis() - ToMillis(8 * 24h)}));
    EXPECT_TRUE(Eventually([&] { return !old.fs->Stat(old.path).ok(); }));
    EXPECT_OK(old.fs->Stat(folder_of("ann").path));
  }
}

TEST(NodeManagerTest, ARunningContainersLogsAreCappedAndEndedOnesTrimmed) {
  const TestCluster cluster(Options(false, {{"yarn.log-aggregation-enable", "false"},
                                            {"tusk.nodemanager.container-log.max.bytes", "64k"},
                                            {"tusk.nodemanager.log.max.bytes", "1k"}}));
  TestApplication application(cluster);
  const yarn::ContainerExit exit = application.Run(Shell(R"(
      seq 500000 >&2
      until (( $(du -k $LOG_DIRS/stderr | cut -f1) < 100 )); do sleep 0.01; done
      exit 3)"));
  EXPECT_THAT(exit.diagnostics, testing::EndsWith("499999\n500000"));
  const stdfs::path folder = LogRoot(cluster) / application.id().ToString();
  EXPECT_TRUE(Eventually([&] { return !stdfs::exists(folder / exit.id.ToString()); }));
  EXPECT_TRUE(stdfs::exists(folder / yarn::ContainerId{exit.id.attempt, 1}.ToString()));
}

TEST(NodeManagerTest, UncollectedLogsExpire) {
  const TestCluster cluster(Options(false, {{"yarn.nodemanager.log.retain-seconds", "0"}}));
  cluster.MustRun({"shell", "--", "echo brief"});
  EXPECT_TRUE(Eventually([&] { return stdfs::is_empty(LogRoot(cluster)); }));
}

TEST(NodeManagerTest, ShippingAFileAgainFreshensItButRarely) {
  const TestCluster cluster({.yarn = false});
  const TempDir folder;
  WriteFile(folder / "program", "bytes");
  fs::FileSystems file_systems(cluster.configuration());
  const auto ship = [&] { return Must(yarn::ShipFile(file_systems, folder / "program")); };
  const fs::Location file = Must(file_systems.Resolve(yarn::UriOf(ship().resource())));
  const int64_t now = RealClock().WallMillis();
  const auto time_after_reuse = [&](Duration age) {
    Must(file.fs->SetAttributes(file.path, {.modified_millis = now - ToMillis(age)}));
    ship();
    return Must(file.fs->Stat(file.path)).modified_millis;
  };
  EXPECT_LT(time_after_reuse(1h), now);
  EXPECT_GE(time_after_reuse(48h), now);
}

}  // namespace
}  // namespace tusk::test
