// Placement, re-replication, repair, decommissioning and balancing.

#include <filesystem>

#include "namenode/blocks/placement.h"
#include "tests/namenode/simulated_cluster.h"

namespace tusk::namenode {
namespace {

using test::FailsWith;
using test::Must;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class HealingTest : public SimulatedClusterTest {
 protected:
  void SetReplication(const std::string& path, int replication) {
    Must(Do(&Namesystem::SetReplication,
            fmt::format("path: '{}' replication: {}", path, replication)));
  }
  bool IsOnTwoRacks(int64_t block) const {
    const std::vector<int> nodes = OnDisk(block);
    return std::ranges::any_of(nodes, [&](int node) { return node % 2 != nodes[0] % 2; });
  }
  // As a reader would.
  void Blame(const std::string& path) {
    Must(Do(&Namesystem::ReportBadBlocks, "blocks {" + Locate(path).blocks(0).DebugString() + "}"));
  }
  void DamageUnnoticed(int node, int64_t block) {
    nodes_[node].scans = false;
    nodes_[node].replicas.at(block).corrupt = true;
  }
  void Lose(int node, int64_t block) {
    nodes_[node].replicas.erase(block);
    nodes_[node].changed.insert(block);
  }
};

TEST(PlacementTest, AvoidsBusyAndNearlyFullNodesWhileThereAreOthers) {
  std::vector<DataNode> nodes(5);
  NodeList all;
  for (DataNode& node : nodes) {
    node.usage.set_remaining(1000);
    all.push_back(&node);
  }
  nodes[0].id.set_ip_address("writer");
  nodes[0].usage.set_transfers(50);
  nodes[1].incoming_blocks = 10;
  std::mt19937_64 random(1);
  EXPECT_THAT(ChooseNodes(all, 3, {}, 100, "writer", random),
              testing::UnorderedElementsAre(&nodes[2], &nodes[3], &nodes[4]));
  EXPECT_THAT(ChooseNodes(all, 9, {}, 100, "writer", random), SizeIs(5));
}

TEST(TopologyTest, AsksTheScriptOnceAboutEachHostThatTheTableLacks) {
  const test::TempDir dir;
  test::WriteFile(dir / "table", "a /listed\n");
  test::WriteFile(dir / "script",
                  "#!/bin/sh\necho $1 >>\"$0.log\"\n[ $1 != broken ] && echo /rack-$1\n");
  const Configuration configuration =
      test::MakeConfiguration({{"net.topology.table.file.name", dir / "table"},
                               {"net.topology.script.file.name", dir / "script"}});
  EXPECT_THAT(Topology::Load(configuration), FailsWith(ErrorKind::kAccessDenied, "cannot run"));
  std::filesystem::permissions(dir / "script", std::filesystem::perms::owner_all);
  const Topology topology = Must(Topology::Load(configuration));
  for (const char* host : {"a", "b", "b", "broken"}) topology.Learn(host);
  EXPECT_EQ(topology.RackOf("a"), "/listed");
  EXPECT_EQ(topology.RackOf("b"), "/rack-b");
  EXPECT_EQ(topology.RackOf("broken"), kDefaultRack);
  EXPECT_EQ(topology.RackOf("unasked"), kDefaultRack);
  EXPECT_EQ(test::ReadFile(dir / "script.log"), "b\nbroken\n");
}

TEST_F(HealingTest, LostRackIsMadeUpForAndTheSpreadReturnsWithIt) {
  StartCluster(6, {}, /*racks=*/true);
  std::vector<int64_t> blocks;
  blocks.reserve(30);
  for (int i = 0; i < 30; ++i) blocks.push_back(Put(fmt::format("/{}", i)));
  for (const int node : {1, 3, 5}) Kill(node);
  RunFor(10min, 20s);
  EXPECT_EQ(copies_made_, 0) << "they may yet come back";
  RunFor(1min, 20s);
  for (const int node : {2, 4, 6}) EXPECT_THAT(nodes_[node].replicas, SizeIs(30));

  nodes_[1].replicas.clear();
  Revive(1);
  RunFor(2s);
  for (const int node : {3, 5}) Revive(node);
  RunFor(2s);
  for (const int64_t block : blocks) {
    EXPECT_THAT(OnDisk(block), SizeIs(3));
    EXPECT_TRUE(IsOnTwoRacks(block));
  }
}

TEST_F(HealingTest, CopiesTheMostEndangeredFirstAndFewAtATime) {
  StartCluster(3, {{"dfs.namenode.replication.max-streams", "1"}});
  const int64_t first = Put("/0");
  for (int i = 1; i < 5; ++i) Put(fmt::format("/{}", i));
  const int64_t last_copy = Put("/last");
  ASSERT_OK(Do(&Namesystem::SetSafeMode, "action: ENTER"));
  for (int64_t block = first; block <= last_copy; ++block) Lose(3, block);
  Lose(2, last_copy);
  Settle();
  EXPECT_EQ(copies_made_, 0);
  ASSERT_OK(Do(&Namesystem::SetSafeMode, "action: LEAVE"));

  const pb::DataNodeHeartbeatResponse commands = Poll(1);
  ASSERT_THAT(commands.copies(), SizeIs(1));
  EXPECT_EQ(commands.copies(0).block().block_id(), last_copy);
  EXPECT_THAT(Poll(2).copies(), IsEmpty());
  Obey(1, commands);
  RunFor(1s);
  EXPECT_EQ(copies_made_, 7);
}

TEST_F(HealingTest, FailedCopyIsTriedElsewhereAndALostOneAgain) {
  StartCluster(3);
  const int64_t block = Put("/f", 1, /*replication=*/1);
  nodes_[2].refuses_copies = nodes_[3].refuses_copies = true;
  SetReplication("/f", 2);
  Settle();
  nodes_[3].refuses_copies = false;
  RunFor(25s);
  EXPECT_THAT(OnDisk(block), ElementsAre(1, 3));

  nodes_[2].refuses_copies = false;
  SetReplication("/f", 3);
  EXPECT_EQ(Poll(1).copies_size() + Poll(3).copies_size(), 1);
  RunFor(290s, 10s);
  EXPECT_THAT(OnDisk(block), SizeIs(2));
  RunFor(10s);
  EXPECT_THAT(OnDisk(block), SizeIs(3));
}

TEST_F(HealingTest, BlockThatClosesShortIsCopiedAtOnceButOneThatIsFinishingIsNot) {
  StartCluster(1);
  Writer writer = Must(OpenNew("/short"));
  ASSERT_OK(Write(writer, 1));
  Revive(2);
  Revive(3);
  Settle();
  ASSERT_OK(Close(writer));
  Settle();
  EXPECT_EQ(copies_made_, 2);

  const int64_t file = Must(Create("/slow"));
  pb::ExtendedBlock block = Must(AddBlock(file)).block();
  block.set_num_bytes(1);
  Report(1, {block});
  Report(2, {block});
  ASSERT_TRUE(Must(Complete(file, &block)));
  const auto commands = [&](int node) {
    const pb::DataNodeHeartbeatResponse response = Poll(node);
    return response.copies_size() + response.delete_replicas_size();
  };
  EXPECT_EQ(commands(1) + commands(2) + commands(3), 0);
  Advance(5s);
  EXPECT_EQ(commands(1) + commands(2), 1);
}

TEST_F(HealingTest, RestartsCauseNoCopies) {
  StartCluster(4);
  for (int i = 0; i < 10; ++i) Put(fmt::format("/{}", i));
  Register(1);
  Advance(1s);
  for (const int node : {2, 3, 4}) Obey(node, Poll(node));
  nodes_[1].must_report_all = true;
  RunFor(2s);
  Kill(2);
  RestartNameNode();
  RunFor(20s);
  Revive(2);
  RunFor(1min);
  EXPECT_EQ(copies_made_, 0);
}

TEST_F(HealingTest, SurplusIsKeptIfAnotherReplicaIsLostFirst) {
  StartCluster(2);
  const int64_t block = Put("/f", 1, /*replication=*/2);
  nodes_[2].capacity /= 2;
  Settle();
  SetReplication("/f", 1);
  Obey(1, Poll(1));
  FinishWork();
  ASSERT_THAT(Readable("/f"), ElementsAre(1));
  Lose(1, block);
  Settle();
  EXPECT_THAT(Readable("/f"), ElementsAre(2));
}

TEST_F(HealingTest, CorruptReplicaIsReplacedWhereItIsOnThreeNodes) {
  StartCluster(3);
  const int64_t block = Put("/f");
  before_deletion_ = [](int, int64_t) { ADD_FAILURE() << "a damaged copy is better than none"; };
  nodes_[1].replicas[block].corrupt = nodes_[2].replicas[block].corrupt = true;
  Settle();
  for (const int node : {1, 2, 3}) EXPECT_FALSE(nodes_[node].replicas.at(block).corrupt);
  EXPECT_THAT(Readable("/f"), SizeIs(3));
}

TEST_F(HealingTest, CorruptReplicasStayWhenTheLastGoodOneProvesCorruptToo) {
  StartCluster(4);
  const int64_t block = Put("/f");
  const std::vector<int> holders = OnDisk(block);
  for (const int node : holders) nodes_[node].replicas[block].corrupt = true;
  nodes_[holders[2]].scans = false;
  RunFor(2min);
  EXPECT_EQ(OnDisk(block), holders);
  EXPECT_TRUE(Locate("/f").blocks(0).corrupt());
}

TEST_F(HealingTest, WronglyBlamedReplicaIsCleared) {
  StartCluster(2);
  const int64_t block = Put("/f", 1, /*replication=*/1);
  ASSERT_OK(
      Do(&Namesystem::ReportBadBlocks, "blocks {" + Locate("/f").blocks(0).DebugString() + "}"));
  ASSERT_TRUE(Locate("/f").blocks(0).corrupt());
  Settle();
  EXPECT_FALSE(Locate("/f").blocks(0).corrupt());
  EXPECT_THAT(OnDisk(block), SizeIs(1));
}

TEST_F(HealingTest, WronglyBlamedReplicaOnTheOnlyNodeIsClearedDespiteFailedTries) {
  StartCluster(1);
  Put("/f");
  Blame("/f");
  EXPECT_THAT(Poll(1).verifications(), SizeIs(1));  // The answer is lost.
  nodes_[1].gives_verdicts = false;
  RunFor(6min, 10s);
  ASSERT_TRUE(Locate("/f").blocks(0).corrupt());
  nodes_[1].gives_verdicts = true;
  RunFor(15s);
  EXPECT_FALSE(Locate("/f").blocks(0).corrupt());
  EXPECT_OK(OpenToAppend("/f"));
}

TEST_F(HealingTest, ConfirmedDamageIsRecheckedOnlyHourly) {
  StartCluster(1);
  const int64_t block = Put("/f");
  nodes_[1].replicas[block].corrupt = true;
  RunFor(50min, 20s);
  EXPECT_EQ(verifications_made_, 1);
  EXPECT_TRUE(Locate("/f").blocks(0).corrupt());
  nodes_[1].replicas[block].corrupt = false;
  RunFor(11min, 20s);
  EXPECT_FALSE(Locate("/f").blocks(0).corrupt());
}

TEST_F(HealingTest, LoweringReplicationKeepsTheOnlySoundReplica) {
  StartCluster(3);
  for (const int sound : {1, 2, 3}) {
    const std::string path = fmt::format("/{}", sound);
    const int64_t block = Put(path);
    for (const int node : {1, 2, 3}) {
      if (node != sound) DamageUnnoticed(node, block);
    }
    SetReplication(path, 1);
    Settle();
    EXPECT_THAT(OnDisk(block), ElementsAre(sound));
  }
}

TEST_F(HealingTest, BlamedReplicaIsNotDeletedInFavourOfADamagedOne) {
  StartCluster(2);
  const int64_t block = Put("/f", 1, /*replication=*/2);
  DamageUnnoticed(1, block);
  pb::LocatedBlock blamed = Locate("/f").blocks(0);
  blamed.mutable_locations()->DeleteSubrange(NodesOf(blamed)[0] == 1 ? 0 : 1, 1);
  SetReplication("/f", 1);
  ASSERT_OK(Do(&Namesystem::ReportBadBlocks, "blocks {" + blamed.DebugString() + "}"));
  Settle();
  EXPECT_THAT(OnDisk(block), ElementsAre(2));
  EXPECT_FALSE(Locate("/f").blocks(0).corrupt());
}

TEST_F(HealingTest, NothingIsDeletedWithoutAVerdict) {
  StartCluster(3);
  const int64_t block = Put("/f");
  for (auto& [number, node] : nodes_) node.gives_verdicts = false;
  SetReplication("/f", 1);
  RunFor(1min);
  EXPECT_THAT(OnDisk(block), SizeIs(3));
  for (auto& [number, node] : nodes_) node.gives_verdicts = true;
  RunFor(15s);
  EXPECT_THAT(OnDisk(block), SizeIs(1));
}

TEST_F(HealingTest, DecommissionedNodeIsEmptiedOfDutyAndCanReturn) {
  StartCluster(4);
  const int64_t block = Put("/f");
  Exclude({1});
  EXPECT_EQ(InfoOf(1).admin_state(), pb::DataNodeInfo::DECOMMISSION_IN_PROGRESS);
  EXPECT_FALSE(InfoOf(1).has_decommission_obstacle());
  EXPECT_THAT(OnDisk(Put("/g")), ElementsAre(2, 3, 4));
  RunFor(2s);
  EXPECT_EQ(InfoOf(1).admin_state(), pb::DataNodeInfo::DECOMMISSIONED);
  EXPECT_THAT(OnDisk(block), SizeIs(4));
  EXPECT_EQ(Readable("/f").back(), 1);
  Exclude({});
  Settle();
  EXPECT_THAT(OnDisk(block), SizeIs(3));
}

TEST_F(HealingTest, DecommissionSaysAtOnceThatThereAreTooFewNodes) {
  StartCluster(3);
  Put("/f");
  Exclude({3});
  EXPECT_THAT(InfoOf(3).decommission_obstacle(), HasSubstr("3 replicas, but only 2 DataNodes"));
  SetReplication("/f", 2);
  RunFor(2s);
  EXPECT_EQ(InfoOf(3).admin_state(), pb::DataNodeInfo::DECOMMISSIONED);
}

TEST_F(HealingTest, DecommissionAwaitsTheFlushedBytesOfAnOpenFile) {
  StartCluster(6);
  Writer writer = Must(OpenNew("/f"));
  ASSERT_OK(Write(writer, 10));
  Exclude(writer.pipeline);
  RunFor(30s);
  EXPECT_EQ(InfoOf(1).admin_state(), pb::DataNodeInfo::DECOMMISSION_IN_PROGRESS);
  EXPECT_THAT(InfoOf(1).decommission_obstacle(), HasSubstr("1 open files"));
  ASSERT_OK(Close(writer));
  RunFor(2s);
  EXPECT_EQ(InfoOf(1).admin_state(), pb::DataNodeInfo::DECOMMISSIONED);
  EXPECT_THAT(OnDisk(writer.block->block_id()), SizeIs(6));
}

TEST_F(HealingTest, OnlyIncludedHostsMayRegister) {
  const test::TempDir dir;
  test::WriteFile(dir / "hosts", "10.0.0.1 10.0.0.2:9866 # The other has another port.\n");
  StartCluster(1, {{"dfs.hosts", dir / "hosts"}});
  EXPECT_THAT(Do(&Namesystem::Register,
                 "id {ip_address: '10.0.0.2' transfer_port: 1} "
                 "namespace_info {cluster_id: 'cluster' block_pool: 'pool'}"),
              FailsWith(ErrorKind::kAccessDenied, "refreshNodes"));
  test::WriteFile(dir / "hosts", "10.0.0.2\n");
  Exclude({});
  EXPECT_TRUE(namesystem_->TakeCommands(sessions_[1], clock_.Now()).must_register());
}

TEST_F(HealingTest, BalancerFillsNewNodesAndKeepsCopiesAndRacks) {
  StartCluster(3, {}, /*racks=*/true);
  std::vector<int64_t> blocks;
  blocks.reserve(120);
  for (int i = 0; i < 120; ++i) blocks.push_back(Put(fmt::format("/{}", i), kBlockSize));
  for (const int node : {4, 5, 6}) Revive(node);
  Settle();
  EXPECT_THAT(Do(&Namesystem::Balance, "threshold_percent: 0"),
              FailsWith(ErrorKind::kInvalidArgument, "threshold"));
  for (int round = 0; round < 3; ++round) {
    ASSERT_OK(Do(&Namesystem::Balance, "threshold_percent: 1 start_round: true"));
    Settle();
  }
  const pb::BalanceResponse state = Must(Do(&Namesystem::Balance, "threshold_percent: 1"));
  EXPECT_FALSE(state.running());
  EXPECT_EQ(state.bytes_to_move(), 0);
  EXPECT_EQ(state.bytes_moved(), copies_made_ * kBlockSize);
  EXPECT_EQ(verifications_made_, 0) << "a fresh copy needs none";
  for (const auto& [number, node] : nodes_) EXPECT_NEAR(node.replicas.size(), 60, 10) << number;
  for (const int64_t block : blocks) {
    EXPECT_THAT(OnDisk(block), SizeIs(3));
    EXPECT_TRUE(IsOnTwoRacks(block));
  }
}

}  // namespace
}  // namespace tusk::namenode
