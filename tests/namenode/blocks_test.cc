#include <random>
#include <set>

#include "tests/namenode/namesystem_fixture.h"

namespace tusk::namenode {
namespace {

using test::FailsWith;
using test::Must;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

class BlocksTest : public NamesystemTest {
 protected:
  static pb::ExtendedBlock WithLength(pb::ExtendedBlock block, int64_t length) {
    block.set_num_bytes(length);
    return block;
  }
  pb::GetFsStatsResponse Stats() { return Must(Do(&Namesystem::GetFsStats, "")); }
  void ReportCorrupt(const pb::ExtendedBlock& block, int node) {
    Must(Do(&Namesystem::ReportBadBlocks,
            fmt::format("blocks {{block {{{}}} locations {{id {{uuid: '{}'}}}}}}",
                        block.DebugString(), node)));
  }
};

TEST(BlockMapTest, FindsExactlyTheBlocksThatItHolds) {
  BlockMap blocks;
  std::map<int64_t, Index> model;
  std::mt19937 random(1);
  for (int i = 0; i < 50'000; ++i) {
    const int64_t id = random() % 5000 * (i % 2 == 0 ? 1 : 4096);
    const auto known = model.find(id);
    ASSERT_EQ(blocks.Find(id), known == model.end() ? kNone : known->second) << i;
    if (known == model.end()) {
      model[id] = blocks.Add({.id = id});
    } else {
      blocks.Remove(model.extract(known).mapped());
    }
  }
}

TEST_F(BlocksTest, LocatesTheBlocksOfARange) {
  StartNodes(3);
  const auto blocks = WriteFile("/f", {kBlockSize, kBlockSize, 5});
  const pb::LocatedBlocks all = Locate("/f");
  EXPECT_EQ(all.file_length(), 2 * kBlockSize + 5);
  EXPECT_EQ(all.blocks_size(), 3);
  EXPECT_EQ(all.blocks(2).storage_ids_size(), 3);
  EXPECT_EQ(all.blocks(2).locations(0).rack(), "/default-rack");
  EXPECT_EQ(Readable("/f").front(), 1) << "the reader's own host";

  const pb::LocatedBlocks middle =
      Must(Do(&Namesystem::GetBlockLocations,
              fmt::format("path: '/f' offset: {0} length: {0}", kBlockSize)))
          .locations();
  ASSERT_EQ(middle.blocks_size(), 1);
  EXPECT_EQ(middle.blocks(0).block().block_id(), blocks[1].block_id());
  EXPECT_EQ(middle.blocks(0).offset(), kBlockSize);
  EXPECT_EQ(middle.last_block().block().block_id(), blocks[2].block_id());
}

TEST_F(BlocksTest, OpenFileLeavesOutItsUnfinishedBlock) {
  StartNodes(3);
  const int64_t file = Must(Create("/f"));
  const pb::ExtendedBlock first = Finalize(Must(AddBlock(file)), kBlockSize);
  ASSERT_OK(AddBlock(file, &first));
  ASSERT_OK(Do(&Namesystem::Fsync, "path: '/f' client_name: 'writer' last_block_length: 9"));
  const pb::LocatedBlocks located = Locate("/f");
  EXPECT_TRUE(located.under_construction());
  EXPECT_FALSE(located.is_last_block_complete());
  EXPECT_EQ(located.file_length(), kBlockSize);
  EXPECT_EQ(located.last_block().block().num_bytes(), 9);
  EXPECT_EQ(located.last_block().locations_size(), 3);
}

TEST_F(BlocksTest, CompleteNeedsTwoReplicasOfTheRightLength) {
  StartNodes(3);
  const int64_t file = Must(Create("/f"));
  const pb::ExtendedBlock block = WithLength(Must(AddBlock(file)).block(), 10);
  Report(1, {block});
  Report(2, {WithLength(block, 9)});
  EXPECT_FALSE(Must(Complete(file, &block)));
  EXPECT_THAT(AddBlock(file, &block), FailsWith(ErrorKind::kNotReplicatedYet, "too few"));
  Report(3, {block});
  EXPECT_TRUE(Must(Complete(file, &block)));
  EXPECT_THAT(Readable("/f"), ElementsAre(1, 3));
  EXPECT_EQ(Stats().under_replicated_blocks(), 1);
}

TEST_F(BlocksTest, OneReplicaIsEnoughOnlyWhenNoOtherNodeIsWritable) {
  StartNodes(2);
  const int64_t file = Must(Create("/f"));
  const pb::ExtendedBlock block = WithLength(Must(AddBlock(file)).block(), 10);
  Report(1, {block});
  EXPECT_FALSE(Must(Complete(file, &block)));
  Advance(30s);
  Heartbeat(1);
  EXPECT_TRUE(Must(Complete(file, &block)));
}

TEST_F(BlocksTest, RepeatedAddBlockAndCompleteChangeNothing) {
  StartNodes(5);
  const int64_t file = Must(Create("/f"));
  const pb::LocatedBlock first = Must(AddBlock(file));
  EXPECT_EQ(Must(AddBlock(file)).DebugString(), first.DebugString());
  const pb::ExtendedBlock previous = Finalize(first, kBlockSize);
  const int64_t second = Must(AddBlock(file, &previous)).block().block_id();

  Restart();
  StartNode(1, {previous});
  const pb::LocatedBlock again = Must(AddBlock(file, &previous));
  EXPECT_EQ(again.block().block_id(), second);
  EXPECT_EQ(again.offset(), kBlockSize);
  const pb::ExtendedBlock last = Finalize(again, 1);
  EXPECT_THAT(Complete(file, &previous), FailsWith(ErrorKind::kIo, "last block"));
  ASSERT_TRUE(Must(Complete(file, &last)));
  EXPECT_TRUE(
      Must(Do(&Namesystem::Complete,
              fmt::format("path: '/f' client_name: 'writer' last {{{}}}", last.DebugString())))
          .result());
}

TEST_F(BlocksTest, AbandonedBlockIsDeletedAndItsNodeAvoided) {
  StartNodes(3);
  ASSERT_OK(Create("/f"));
  const std::string file = "path: '/f' client_name: 'writer' ";
  const pb::ExtendedBlock block = Must(Do(&Namesystem::AddBlock, file)).block().block();
  ASSERT_OK(Do(&Namesystem::AbandonBlock, file + "block {" + block.DebugString() + "}"));
  EXPECT_THAT(Heartbeat(2), ElementsAre(block.block_id()));
  const auto next = Must(Do(&Namesystem::AddBlock, file + "excluded {id {uuid: '1'}}")).block();
  EXPECT_THAT(NodesOf(next), UnorderedElementsAre(2, 3));
  EXPECT_GT(next.block().block_id(), block.block_id());
}

TEST_F(BlocksTest, PlacesOnTheWriterThenTwiceOnAnotherRack) {
  const test::TempDir dir;
  std::string table = "# host rack\n";
  for (int node = 1; node <= 9; ++node) table += fmt::format("10.0.0.{}\t/r{}\n", node, node % 3);
  test::WriteFile(dir / "racks", table);
  Restart({{"net.topology.table.file.name", dir / "racks"}});
  StartNodes(9);
  std::set<int> used;
  for (int i = 0; i < 50; ++i) {
    const std::vector<int> nodes = NodesOf(Must(AddBlock(Must(Create(fmt::format("/{}", i))))));
    ASSERT_EQ(nodes.size(), 3);
    EXPECT_EQ(nodes[0], 1);
    EXPECT_NE(nodes[1] % 3, 1);
    EXPECT_EQ(nodes[2] % 3, nodes[1] % 3);
    EXPECT_NE(nodes[2], nodes[1]);
    used.insert(nodes[1]);
  }
  EXPECT_EQ(used.size(), 6);
}

TEST_F(BlocksTest, SaysWhyNoNodeCanTakeABlock) {
  const int64_t file = Must(Create("/f"));
  EXPECT_THAT(AddBlock(file), FailsWith(ErrorKind::kIo, "no DataNode has registered"));
  StartNodes(2);
  Advance(30s);
  Heartbeat(1, /*remaining=*/kBlockSize - 1);
  EXPECT_THAT(AddBlock(file),
              FailsWith(ErrorKind::kIo, "1 dead or starting, 0 failed by this client, 1 full"));
}

TEST_F(BlocksTest, RemovedAndReplacedFilesLoseTheirReplicas) {
  StartNodes(3);
  const auto removed = WriteFile("/d/f", {kBlockSize, 1});
  const auto replaced = WriteFile("/g");
  EXPECT_THAT(namesystem_->TakeNodesWithCommands(), IsEmpty());
  ASSERT_TRUE(Must(Delete("/d")));
  ASSERT_OK(Create("/g", "flags: 3"));
  EXPECT_THAT(namesystem_->TakeNodesWithCommands(), ElementsAre("1", "2", "3"));
  EXPECT_THAT(Heartbeat(3), UnorderedElementsAre(removed[0].block_id(), removed[1].block_id(),
                                                 replaced[0].block_id()));
  EXPECT_THAT(Heartbeat(3), IsEmpty());
  // As when that reply was lost.
  StartNode(3, replaced);
  EXPECT_THAT(Heartbeat(3), ElementsAre(replaced[0].block_id()));
}

TEST_F(BlocksTest, FullReportForgetsWhatItOmitsOnlyAtItsEnd) {
  StartNodes(1);
  const auto kept = WriteFile("/kept");
  WriteFile("/lost");
  Report(1, kept, "begins_full_report: true");
  WriteFile("/meanwhile");
  EXPECT_THAT(Readable("/lost"), ElementsAre(1));
  Report(1, {}, "ends_full_report: true");
  EXPECT_THAT(Readable("/lost"), IsEmpty());
  FinishWork();
  StartNode(2);  // Takes over the holder that the sweep freed.
  EXPECT_THAT(Readable("/lost"), IsEmpty());
  EXPECT_THAT(Readable("/kept"), ElementsAre(1));
  EXPECT_THAT(Readable("/meanwhile"), ElementsAre(1));
  EXPECT_EQ(Stats().missing_blocks(), 1);
}

TEST_F(BlocksTest, TracksMoreThanThreeReplicas) {
  StartNodes(6);
  const int64_t file = Must(Create("/f", "replication: 6"));
  const pb::ExtendedBlock block = Finalize(Must(AddBlock(file)), 1);
  ASSERT_TRUE(Must(Complete(file, &block)));
  Report(2, {}, fmt::format("deleted_block_ids: {}", block.block_id()));
  EXPECT_THAT(Readable("/f"), UnorderedElementsAre(1, 3, 4, 5, 6));
}

TEST_F(BlocksTest, SilentNodeIsReadLastAndThenDies) {
  StartNodes(2);
  const auto blocks = WriteFile("/f");
  Advance(30s);
  Heartbeat(2);
  EXPECT_THAT(Readable("/f"), ElementsAre(2, 1));
  Advance(10min);
  EXPECT_THAT(Readable("/f"), ElementsAre(2));
  EXPECT_TRUE(namesystem_->TakeCommands(sessions_[1], clock_.Now()).must_register());
  StartNode(1, blocks);
  EXPECT_THAT(Readable("/f"), ElementsAre(1, 2));
}

TEST_F(BlocksTest, CorruptReplicasAreOfferedOnlyAsALastResortAndNeverDeleted) {
  StartNodes(2);
  const auto blocks = WriteFile("/f");
  ReportCorrupt(blocks[0], 1);
  StartNode(1, blocks);
  EXPECT_THAT(Readable("/f"), ElementsAre(2));
  ReportCorrupt(blocks[0], 2);
  EXPECT_TRUE(Locate("/f").blocks(0).corrupt());
  EXPECT_THAT(Readable("/f"), ElementsAre(1, 2));
  EXPECT_EQ(Stats().corrupt_blocks(), 1);
  EXPECT_THAT(Heartbeat(1), IsEmpty());
  ASSERT_TRUE(Must(Delete("/f")));
  EXPECT_THAT(Heartbeat(1), ElementsAre(blocks[0].block_id()));
}

TEST_F(BlocksTest, RefusesANodeOfAnotherCluster) {
  EXPECT_THAT(Do(&Namesystem::Register, "namespace_info {cluster_id: 'other' block_pool: 'pool'}"),
              FailsWith(ErrorKind::kInvalidArgument, "cluster other"));
}

TEST_F(BlocksTest, StartsInSafeModeUntilTheBlocksAreReported) {
  StartNodes(1);
  const auto first = WriteFile("/first");
  const auto second = WriteFile("/second");
  const auto removed = WriteFile("/removed");
  ASSERT_TRUE(Must(Delete("/removed")));
  Restart();
  EXPECT_TRUE(namesystem_->TakeCommands(sessions_[1], clock_.Now()).must_register());
  StartNode(1, {first[0], removed[0], WithLength(second[0], 1)});
  EXPECT_THAT(Mkdirs("/d"), FailsWith(ErrorKind::kSafeMode, "1 more of its 2 blocks"));
  EXPECT_THAT(Readable("/first"), ElementsAre(1));
  EXPECT_THAT(Do(&Namesystem::GetBlockLocations, "path: '/second' length: 1"),
              FailsWith(ErrorKind::kSafeMode, "awaits"));
  EXPECT_THAT(Heartbeat(1), IsEmpty());
  StartNode(2, second);
  EXPECT_OK(Mkdirs("/d"));
  EXPECT_THAT(Heartbeat(1), ElementsAre(removed[0].block_id()));
}

TEST_F(BlocksTest, OldMetadataDeletesNothingUntilForced) {
  StartNodes(1);
  const auto known = WriteFile("/known");
  const size_t backup = log_.size();
  WriteFile("/between");
  const auto newer = WriteFile("/newer");
  Restart({}, backup);
  StartNode(1, {known[0], newer[0]});
  EXPECT_THAT(Mkdirs("/d"), FailsWith(ErrorKind::kSafeMode, "newer than its metadata"));
  EXPECT_THAT(Do(&Namesystem::SetSafeMode, "action: LEAVE"),
              FailsWith(ErrorKind::kSafeMode, "forceExit"));
  EXPECT_THAT(Heartbeat(1), IsEmpty());

  ASSERT_OK(Do(&Namesystem::SetSafeMode, "action: FORCE_EXIT"));
  EXPECT_THAT(Heartbeat(1), ElementsAre(newer[0].block_id()));
  Restart();
  StartNode(1, known);
  EXPECT_GT(WriteFile("/next")[0].block_id(), newer[0].block_id());
}

TEST_F(BlocksTest, OldMetadataIsNoticedAfterItHasReusedTheIds) {
  StartNodes(1);
  const auto newer = WriteFile("/newer");
  Restart({}, /*edits=*/0);
  StartNode(2);
  ASSERT_EQ(WriteFile("/other")[0].block_id(), newer[0].block_id());
  StartNode(1, newer);
  EXPECT_TRUE(InSafeMode());
  EXPECT_THAT(Readable("/other"), ElementsAre(2));
}

TEST_F(BlocksTest, FileHasOneWriterWhoKeepsItAcrossARename) {
  StartNodes(1);
  const int64_t file = Must(Create("/f"));
  EXPECT_THAT(Create("/f", "client_name: 'rival'"),
              FailsWith(ErrorKind::kAlreadyBeingCreated, "writer"));
  EXPECT_THAT(Do(&Namesystem::AddBlock, "path: '/f' client_name: 'rival'"),
              FailsWith(ErrorKind::kLeaseExpired, "writer"));
  ASSERT_OK(Do(&Namesystem::Rename, "from: '/f' to: '/g'"));
  EXPECT_OK(AddBlock(file));
  ASSERT_OK(Create("/g", "client_name: 'rival' flags: 3"));
  EXPECT_THAT(Complete(file), FailsWith(ErrorKind::kNotFound, "replaced"));
}

}  // namespace
}  // namespace tusk::namenode
