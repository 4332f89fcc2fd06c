#include "datanode/replica_store.h"

#include "common/bytes.h"
#include "tests/datanode/stores.h"
#include "tests/support/power_loss_disk.h"

namespace tusk::datanode {
namespace {

using test::FailsWith;
using test::Must;
using test::PowerLossDisk;
using testing::ElementsAre;
using testing::IsEmpty;

class ReplicaStoreTest : public testing::Test {
 protected:
  void Reopen() {
    store.reset();
    store = Must(
        OpenStore(disk, folders, {.on_change = [this](int64_t id) { changes.push_back(id); }}));
  }
  void SetUp() override { Reopen(); }

  const test::TempDir dir;
  PowerLossDisk disk{dir.path()};
  const std::vector<Volume::Path> folders = {dir / "a", dir / "b"};
  const std::string data = test::SeededBytes(3000, 1);
  std::vector<int64_t> changes;
  std::unique_ptr<ReplicaStore> store;
};

TEST_F(ReplicaStoreTest, SpreadsReplicasOverVolumesAndFindsThemAgain) {
  const StorageIdentity identity = store->identity();
  Must(Put(*store, 1, data));
  Must(Put(*store, 2, "two"));
  EXPECT_THAT(changes, ElementsAre(1, 2));
  Reopen();
  EXPECT_EQ(store->identity(), identity);
  EXPECT_EQ(DataPathOf(*store, 1), dir / "a/blocks/00/blk_1");
  EXPECT_EQ(DataPathOf(*store, 2), dir / "b/blocks/00/blk_2");
  EXPECT_EQ(ContentsOf(*store, 1), data);
  EXPECT_TRUE(store->Find(1)->finalized());
  EXPECT_EQ(store->Usage().used(), 3003);
}

TEST_F(ReplicaStoreTest, WritesTheDocumentedChecksumFile) {
  Must(Put(*store, 7, "123456789"));
  const std::string file = test::ReadFile(dir / "a/blocks/00/blk_7_1001.meta");
  EXPECT_EQ(file.substr(0, 20), std::string("TKCS\0\1\0\2\0\0\2\0\0\0\0\0\0\0\0\7", 20));
  EXPECT_EQ(file.substr(20),
            SumsOf(file.substr(0, 20)) + std::string(12, '\0') + "\xe3\x06\x92\x83");
}

TEST_F(ReplicaStoreTest, ServesOnlyACurrentReplicaOfItsOwnPool) {
  Must(Put(*store, 1, data));
  EXPECT_OK(store->Open(Block(1, 1000)));
  EXPECT_THAT(store->Open(Block(1, 1002)), FailsWith(ErrorKind::kReplicaNotFound, "stale"));
  pb::ExtendedBlock foreign = Block(1);
  foreign.set_pool_id("other");
  EXPECT_THAT(store->Open(foreign), FailsWith(ErrorKind::kReplicaNotFound, "pool"));
  EXPECT_THAT(Put(*store, 1, "again"), FailsWith(ErrorKind::kReplicaAlreadyExists, "blk_1"));
  EXPECT_EQ(ContentsOf(*store, 1), data);
}

TEST_F(ReplicaStoreTest, JoinsPacketsThatRepeatOrContinueAChunk) {
  const auto writer = Must(store->Create(Block(1), kCrc32c));
  for (const auto& [from, to] : {std::pair(0, 700),
                                 {512, 900},
                                 {0, 600},
                                 {900, 1000},
                                 {1000, 1024},
                                 {0, 1100},
                                 {1024, 3000}}) {
    ASSERT_OK(Write(*writer, from, data.substr(from, to - from)));
    ASSERT_EQ(ContentsOf(*store, 1), data.substr(0, writer->length()));
  }
  EXPECT_EQ(writer->length(), 3000);
  EXPECT_THAT(Write(*writer, 3072, "gap"), FailsWith(ErrorKind::kInvalidArgument, "follow"));
  EXPECT_THAT(Write(*writer, 3000, data.substr(0, 100)),
              FailsWith(ErrorKind::kInvalidArgument, "follow"));
}

TEST_F(ReplicaStoreTest, AWriterCannotReviveOrReplaceADeletedReplica) {
  const auto writer = Must(store->Create(Block(1), kCrc32c));
  Must(Write(*writer, 0, data));
  Must(store->Delete(1));
  EXPECT_THAT(Must(disk.List(dir / "a/blocks/00")), IsEmpty());
  EXPECT_EQ(store->Usage().used(), 0);
  Must(Put(*store, 1, "successor"));
  EXPECT_THAT(writer->Finalize(), FailsWith(ErrorKind::kReplicaNotFound, "deleted"));
  EXPECT_EQ(ContentsOf(*store, 1), "successor");
}

TEST_F(ReplicaStoreTest, ReservesRoomOnlyWhileAWriterLives) {
  pb::ExtendedBlock block = Block(1);
  block.set_num_bytes(store->Usage().remaining() / 3 * 2);
  auto first = Must(store->Create(block, kCrc32c));
  block.set_block_id(2);
  const auto second = Must(store->Create(block, kCrc32c));
  block.set_block_id(3);
  EXPECT_THAT(store->Create(block, kCrc32c), FailsWith(ErrorKind::kNoSpace, "free some space"));
  first.reset();
  EXPECT_OK(store->Create(block, kCrc32c));
}

TEST_F(ReplicaStoreTest, KeepsTheCheckedPrefixOfAnInterruptedReplica) {
  Must(Write(*Must(store->Create(Block(1), kCrc32c)), 0, data.substr(0, 1000)));
  test::WriteFile(DataPathOf(*store, 1),
                  data);  // The checksums of these last bytes were never written.
  Reopen();
  EXPECT_EQ(store->Find(1)->state, ReplicaState::kInterrupted);
  EXPECT_EQ(ContentsOf(*store, 1), data.substr(0, 1000));
}

TEST_F(ReplicaStoreTest, DamageAmongDurableBytesIsNoTornTail) {
  for (const int64_t length : {2560, 3000}) {
    const int64_t id = length;
    Must(Put(*store, id, data.substr(0, length)));
    Must(store->Reopen(Block(id), {1002, length, length}));
    FlipByte(*store, id, 2000);
    store.reset();
    int damage_reports = 0;
    store =
        Must(OpenStore(disk, folders, {.on_damage = [&](const Replica&) { ++damage_reports; }}));
    EXPECT_EQ(Must(store->Freeze(id, 1003))->length, length);
    EXPECT_EQ(damage_reports, 1);
    EXPECT_THAT(store->Seal(id, 1003, 1536), FailsWith(ErrorKind::kChecksum, "1536"));
    EXPECT_EQ(std::ssize(test::ReadFile(DataPathOf(*store, id))), length);
    Reopen();
  }
}

TEST_F(ReplicaStoreTest, RefusesAVisibleLengthBelowTheRecordedOne) {
  Must(Put(*store, 1, data));
  pb::ExtendedBlock block = Block(1);
  block.set_num_bytes(3000);
  EXPECT_EQ(Must(store->VisibleLength(block)), 3000);
  block.set_num_bytes(3001);
  EXPECT_THAT(store->VisibleLength(block), FailsWith(ErrorKind::kIo, "only 3000"));
  block.set_block_id(2);
  EXPECT_THAT(store->VisibleLength(block), FailsWith(ErrorKind::kIo, "only 0"));
  EXPECT_THAT(store->VisibleLength(Block(2)), FailsWith(ErrorKind::kReplicaNotFound, "blk_2"));
}

TEST_F(ReplicaStoreTest, AnAppendNeedsRoom) {
  Must(Put(*store, 1, data.substr(0, 512)));
  Volume& volume = *store->Find(1)->volume;
  const auto writer = Must(store->Reopen(Block(1), {1002, 512, 512}));
  volume.Hold(INT64_MAX / 2);
  EXPECT_THAT(Write(*writer, 512, data.substr(512)), FailsWith(ErrorKind::kNoSpace, "no room"));
  volume.Hold(-(INT64_MAX / 2));
  EXPECT_OK(Write(*writer, 512, data.substr(512)));
}

TEST_F(ReplicaStoreTest, SyncKeepsAnUnfinishedReplicaThroughPowerLoss) {
  const auto writer = Must(store->Create(Block(1), kCrc32c));
  Must(Write(*writer, 0, data));
  Must(writer->Sync());
  const test::TempDir after;
  disk.CopySurvivors(after / "disk");
  EXPECT_EQ(ContentsOf(*Must(OpenStore(RealDisk(), {after / "disk/a"})), 1), data);
}

TEST_F(ReplicaStoreTest, NeverRemovesDataWhoseChecksumsAreLostOrDamaged) {
  Must(Put(*store, 1, data));
  Must(Put(*store, 2, data));
  Must(disk.Remove(dir / "a/blocks/00/blk_1_1001.meta"));
  test::WriteFile(dir / "b/blocks/00/blk_2_1001.meta", std::string(48, 'x'));
  Reopen();
  EXPECT_THAT(store->Open(Block(1)), FailsWith(ErrorKind::kReplicaNotFound, "blk_1"));
  EXPECT_THAT(store->Open(Block(2)), FailsWith(ErrorKind::kCorrupt, "blk_2_1001.meta"));
  EXPECT_EQ(test::ReadFile(dir / "a/blocks/00/blk_1"), data);
  EXPECT_EQ(test::ReadFile(dir / "b/blocks/00/blk_2"), data);
}

TEST_F(ReplicaStoreTest, RefusesFoldersThatAreNotItsOwn) {
  EXPECT_THAT(OpenStore(disk, folders), FailsWith(ErrorKind::kAlreadyExists, "another process"));
  store.reset();
  EXPECT_THAT(OpenStorage(disk, {dir / "new", dir / "a"}, "other", "pool"),
              FailsWith(ErrorKind::kInvalidArgument, "belongs to cluster"));
  EXPECT_FALSE(disk.Exists(dir / "new"));
  Must(OpenStore(disk, {dir / "other-node"}));
  EXPECT_THAT(CheckDataFolders(disk, {"[SSD]file://" + dir / "a", dir / "other-node"}),
              FailsWith(ErrorKind::kInvalidArgument, "belongs to node"));
  EXPECT_THAT(CheckDataFolders(disk, {}),
              FailsWith(ErrorKind::kInvalidArgument, "dfs.datanode.data.dir"));
}

// Formats two volumes and writes three blocks. Returns how many of them were finalized.
int WriteUntilFailure(Disk& disk, const test::TempDir& dir, std::string_view data) {
  const auto store = OpenStore(disk, {dir / "a", dir / "b"});
  int finalized = 0;
  while (store.ok() && finalized < 3 && Put(**store, finalized, data).ok()) ++finalized;
  return finalized;
}

void ExpectSoundAfterRestart(const std::filesystem::path& root, int finalized,
                             const std::string& data) {
  PowerLossDisk disk(root);
  const auto store = Must(OpenStore(disk, {root / "a", root / "b"}));
  for (int id = 0; id < 3; ++id) {
    const std::optional<Replica> replica = store->Find(id);
    ASSERT_TRUE(id >= finalized || (replica && replica->finalized())) << "block " << id;
    if (!replica || (!replica->finalized() && replica->length == 0)) continue;
    EXPECT_EQ(ContentsOf(*store, id),
              replica->finalized() ? data : data.substr(0, replica->length));
  }
}

TEST(ReplicaStoreCrashTest, KeepsEveryFinalizedReplicaWhicheverStepFails) {
  const std::string data = test::SeededBytes(10 * kKiB + 1, 2);
  for (const auto fault : {PowerLossDisk::Fault::kCrash, PowerLossDisk::Fault::kNoSpace}) {
    for (int step = 0;; ++step) {
      SCOPED_TRACE(step);
      const test::TempDir dir;
      PowerLossDisk disk(dir.path());
      disk.FailAfter(step, fault);
      const int finalized = WriteUntilFailure(disk, dir, data);
      ASSERT_TRUE(finalized == 3 || disk.has_failed());

      const test::TempDir after;
      disk.CopySurvivors(after / "synced");
      ExpectSoundAfterRestart(after / "synced", finalized, data);
      for (int seed = 0; seed < 4; ++seed) {
        disk.CopyTornSurvivors(after / std::to_string(seed), seed);
        ExpectSoundAfterRestart(after / std::to_string(seed), finalized, data);
      }
      ExpectSoundAfterRestart(dir.path(), finalized, data);  // Only the process died.
      if (!disk.has_failed()) break;
    }
  }
}

}  // namespace
}  // namespace tusk::datanode
