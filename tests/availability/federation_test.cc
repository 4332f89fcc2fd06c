#include "tests/availability/availability_testing.h"

namespace tusk::test {
namespace {

using testing::HasSubstr;

TEST(FederationTest, AJobReadsOneNamespaceAndWritesAnother) {
  const TestCluster cluster({.workers = 2, .ha = true, .nameservices = 2});
  cluster.MustRun({"fs", "-put", "-", "hdfs://ns2/in"}, "b a b\n");
  cluster.MustRun({"example", "wordcount", "viewfs://cluster/ns2/in", "viewfs://cluster/ns1/out"});
  EXPECT_EQ(cluster.MustRun({"fs", "-cat", "hdfs://ns1/out/part-*"}), "a\t1\nb\t2\n");
  EXPECT_EQ(cluster.Run({"fs", "-test", "-e", "hdfs://ns1/in"}).exit_code, 1);
  EXPECT_THAT(cluster
                  .Run({"namenode", "-Ddfs.nameservice.id=ns2", "-Ddfs.ha.namenode.id=nn1",
                        "-Ddfs.namenode.shared.edits.dir.ns2=${dfs.namenode.shared.edits.dir.ns1}"})
                  .err,
              HasSubstr("have the same log"));
  EXPECT_THAT(cluster.Run({"haadmin", "-getAllServiceState"}).err, HasSubstr("[ns1, ns2]"));
  EXPECT_THAT(cluster.MustRun({"haadmin", "-ns", "ns2", "-getAllServiceState"}),
              HasSubstr("active"));
}

TEST(FederationTest, OneNamespaceWorksWhileAnotherIsDown) {
  const TestCluster cluster({.yarn = false, .nameservices = 2});
  // Both have a first block, under the same id.
  cluster.MustRun({"fs", "-put", "-", "viewfs://cluster/ns1/f"}, "one");
  cluster.MustRun({"fs", "-put", "-", "viewfs://cluster/ns2/f"}, "two");
  EXPECT_EQ(cluster.MustRun({"fs", "-cat", "viewfs://cluster/ns*/f"}), "onetwo");

  cluster.Kill("namenode-1");
  cluster.Restart("datanode-1");
  EXPECT_EQ(cluster.Run({"fs", "-cat", "viewfs://cluster/ns1/f"}).exit_code, 1);
  EXPECT_TRUE(Eventually(
      [&] { return cluster.Run({"fs", "-cat", "viewfs://cluster/ns2/f"}).out == "two"; }));
  cluster.MustRun({"fs", "-rm", "-skipTrash", "viewfs://cluster/ns2/f"});
  cluster.Start();
  EXPECT_EQ(cluster.MustRun({"fs", "-cat", "/f"}), "one");
}

TEST(FederationTest, ANameNodeThatLostItsDiskCostsNoOtherItsDataNodes) {
  const TestCluster cluster({.yarn = false, .nameservices = 2});
  cluster.MustRun({"fs", "-put", "-", "/f"}, "one");
  cluster.Kill("namenode-2");
  std::filesystem::remove_all(cluster.DataDirs("namenode-2").at(0));
  cluster.Restart("namenode-2");
  ASSERT_TRUE(
      Eventually([&] { return cluster.Log("datanode-1").find("unserved") != std::string::npos; }));
  EXPECT_EQ(cluster.MustRun({"fs", "-cat", "/f"}), "one");
  cluster.Restart("datanode-1");
  EXPECT_TRUE(Eventually([&] { return cluster.Run({"fs", "-cat", "/f"}).out == "one"; }));
}

TEST(FederationTest, ANamespaceIsAddedBesideOneThatHasData) {
  const TestCluster cluster({.yarn = false});
  cluster.MustRun({"fs", "-put", "-", "/f"}, "old");
  cluster.KillAll();
  const std::string clients = cluster.configuration().Find("fs.defaultFS").value_or("").substr(7);
  const std::string workers =
      cluster.configuration().Find("dfs.namenode.servicerpc-address").value_or("");
  const auto elsewhere = [](const std::string& address) {
    return "127.0.0.2" + address.substr(address.find(':'));
  };
  Reconfigure(cluster, {{"dfs.nameservices", "old,new"},
                        {"dfs.namenode.rpc-address.old", clients},
                        {"dfs.namenode.servicerpc-address.old", workers},
                        {"dfs.namenode.rpc-address.new", elsewhere(clients)},
                        {"dfs.namenode.servicerpc-address.new", elsewhere(workers)},
                        {"dfs.namenode.name.dir.new", "${tusk.cluster.dir}/data/new"}});
  cluster.Start();
  cluster.MustRun({"fs", "-put", "-", "hdfs://new/f"}, "new");
  cluster.KillAll();
  cluster.Start();
  EXPECT_EQ(cluster.MustRun({"fs", "-cat", "hdfs://old/f", "hdfs://new/f"}), "oldnew");
}

TEST(FederationTest, AMountTableIsOneTreeWhoseMountPointsStay) {
  const TestCluster cluster({.yarn = false, .nameservices = 2});
  const auto run = [&](std::vector<std::string> args) {
    args.insert(args.begin(),
                {"fs", "-fs", "viewfs://t", "-Dfs.viewfs.mounttable.t.linkFallback=hdfs://ns1/",
                 "-Dfs.viewfs.mounttable.t.link./data/logs=hdfs://ns2/kept"});
    return cluster.Run(std::move(args), "text");
  };
  for (const char* path : {"/data/logs/a", "/data/other"}) {
    ASSERT_EQ(run({"-mkdir", "-p", path}).exit_code, 0);
  }
  ASSERT_EQ(run({"-put", "-", "/data/logs/a/f"}).exit_code, 0);
  EXPECT_EQ(cluster.MustRun({"fs", "-cat", "hdfs://ns2/kept/a/f"}), "text");
  EXPECT_EQ(run({"-ls", "-R", "-C", "/data"}).out,
            "/data/logs\n/data/logs/a\n/data/logs/a/f\n/data/other\n");
  EXPECT_EQ(run({"-mv", "/data/logs/a/f", "/data/logs"}).exit_code, 0);
  EXPECT_THAT(run({"-mv", "/data/logs/f", "/data/other"}).err, HasSubstr("different file systems"));
  EXPECT_THAT(run({"-rm", "-r", "/data/logs"}).err, HasSubstr("read-only"));
  EXPECT_THAT(run({"-rm", "-r", "-skipTrash", "/data"}).err, HasSubstr("read-only"));
  EXPECT_THAT(run({"-rm", "/data/logs/f"}).err, HasSubstr("/.Trash/Current/kept/f"));
  EXPECT_THAT(cluster.Run({"fs", "-ls", "viewfs://none/"}).err, HasSubstr("no mount points"));
}

}  // namespace
}  // namespace tusk::test
