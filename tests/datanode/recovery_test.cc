// Replicas that change hands: append, pipeline recovery, block recovery and copies.

#include <thread>

#include "tests/datanode/stores.h"
#include "tests/support/power_loss_disk.h"

namespace tusk::datanode {
namespace {

using test::FailsWith;
using test::Must;
using test::PowerLossDisk;
using testing::ElementsAre;
using testing::IsEmpty;

const std::string kData = test::SeededBytes(200 * kKiB, 1);

std::string Start(int64_t length) { return kData.substr(0, length); }

absl::Status Copy(ReplicaStore& store, int64_t stamp, std::string_view data) {
  ASSIGN_OR_RETURN(const auto writer, store.CreateCopy(Block(1, stamp), kCrc32c));
  RETURN_IF_ERROR(Write(*writer, 0, data));
  return writer->FinishCopy(ReplicaState::kFinalized);
}

class RecoveryTest : public testing::Test {
 protected:
  std::unique_ptr<ReplicaWriter> WriterAt(int64_t flushed) {
    auto writer = Must(store->Create(Block(1), kCrc32c));
    Must(Flush(*writer, kData, flushed));
    return writer;
  }
  std::vector<std::string> Names(const std::string& folder) {
    std::vector<std::string> names;
    for (const DirectoryEntry& entry : Must(disk.List(dir / folder))) names.push_back(entry.name);
    return names;
  }

  const test::TempDir dir;
  PowerLossDisk disk{dir.path()};
  const std::unique_ptr<ReplicaStore> store = Must(OpenStore(disk, {dir / "a"}));
};

TEST_F(RecoveryTest, AppendsWithOrWithoutANewStamp) {
  Must(Put(*store, 1, Start(700)));
  for (const auto& [stamp, from, to] : {std::tuple(1001, 700, 900), {1002, 900, 1024}}) {
    const auto writer = Must(store->Reopen(Block(1), {stamp, from, from}));
    Must(Write(*writer, from, kData.substr(from, to - from)));
    Must(writer->Finalize());
    EXPECT_EQ(ContentsOf(*store, 1), Start(to));
  }
  EXPECT_THAT(Names("a/blocks/00"), ElementsAre("blk_1", "blk_1_1002.meta"));
}

TEST_F(RecoveryTest, AReaderIsNotDisturbedByAnAppend) {
  Must(Put(*store, 1, Start(700)));
  const OpenReplica open = Must(store->Open(Block(1)));
  Must(Flush(*Must(store->Reopen(Block(1), {1002, 700, 700})), kData, 2000));
  EXPECT_OK(open.VerifyFrom(0));
}

TEST_F(RecoveryTest, RefusesToAppendToTheWrongLengthOrToDamage) {
  Must(Put(*store, 1, Start(700)));
  EXPECT_THAT(store->Reopen(Block(1), {1002, 699, 699}),
              FailsWith(ErrorKind::kReplicaNotFound, "has 700 bytes"));
  EXPECT_THAT(store->Reopen(Block(1), {1002, 701, 701}),
              FailsWith(ErrorKind::kReplicaNotFound, "has 700 bytes"));
  FlipByte(*store, 1, 600);
  EXPECT_THAT(store->Reopen(Block(1), {1002, 700, 700}), FailsWith(ErrorKind::kChecksum, "512"));
  EXPECT_THAT(Names("a/blocks/00"), ElementsAre("blk_1", "blk_1_1001.meta"));
}

TEST_F(RecoveryTest, ATakeoverDropsWhatWasNotAcknowledged) {
  const auto old_writer = WriterAt(700);
  Must(old_writer->Write(512, kData.substr(512, 188) + std::string(900, '?'),
                         SumsOf(kData.substr(512, 1088))));
  const auto writer = Must(store->Reopen(Block(1), {1002, 512, 1600}));
  EXPECT_EQ(ContentsOf(*store, 1), Start(700));
  Must(Flush(*writer, kData, 1000));
  EXPECT_THAT(Write(*old_writer, 1536, std::string(512, '?')),
              FailsWith(ErrorKind::kReplicaNotFound, "taken over"));
  EXPECT_FALSE(old_writer->Acknowledge({}).ok());
  EXPECT_FALSE(old_writer->Sync().ok());
  EXPECT_FALSE(old_writer->Finalize().ok());
  Must(writer->Finalize());
  EXPECT_EQ(test::ReadFile(DataPathOf(*store, 1)), Start(1000));
}

TEST_F(RecoveryTest, NoWriteOfABusyWriterLandsAfterATakeover) {
  for (int round = 0; round < 50; ++round) {
    const auto old_writer = WriterAt(100);
    std::jthread busy([&] {
      while (old_writer->WriteVerified(old_writer->length(), "unacknowledged").ok()) {
      }
    });
    while (store->Find(1)->length == 100) std::this_thread::yield();
    Must(Must(store->Reopen(Block(1), {1002, 100, INT64_MAX}))->Finalize());
    busy.join();
    ASSERT_EQ(test::ReadFile(DataPathOf(*store, 1)), Start(100));
    ASSERT_EQ(ContentsOf(*store, 1), Start(100));
    Must(store->Delete(1));
  }
}

TEST_F(RecoveryTest, FreezingStopsTheWriterAndEveryOlderStamp) {
  const auto writer = WriterAt(700);
  Must(Write(*writer, 512, kData.substr(512, 400)));
  EXPECT_EQ(Must(store->Freeze(1, 1005))->length, 912);
  EXPECT_FALSE(Flush(*writer, kData, 1000).ok());
  const auto too_late = FailsWith(ErrorKind::kReplicaAlreadyExists, "moved on to 1005");
  EXPECT_THAT(store->Reopen(Block(1), {1004, 700, 912}), too_late);
  EXPECT_THAT(store->Freeze(1, 1004), too_late);
  EXPECT_THAT(store->Seal(1, 1004, 700), too_late);
  EXPECT_THAT(Copy(*store, 1001, "copy"), too_late);
  EXPECT_FALSE(store->Seal(1, 1006, 700).ok());
  EXPECT_FALSE(store->Seal(1, 1005, 913).ok());

  Must(store->Seal(1, 1005, 800));
  EXPECT_EQ(ContentsOf(*store, 1), Start(800));
  EXPECT_THAT(Names("a/blocks/00"), ElementsAre("blk_1", "blk_1_1005.meta"));
  EXPECT_FALSE(store->Seal(1, 1005, 10).ok());
}

TEST_F(RecoveryTest, FreezingABlockWithoutAReplicaKeepsALateWriterOut) {
  EXPECT_FALSE(Must(store->Freeze(1, 1002)));
  EXPECT_THAT(Put(*store, 1, "late"), FailsWith(ErrorKind::kReplicaAlreadyExists, "too late"));
}

TEST_F(RecoveryTest, FreezingOffersNoBytesThatArrivedDamaged) {
  const auto writer = WriterAt(700);
  Must(writer->Write(512, kData.substr(512, 188) + "bent", SumsOf(kData.substr(512, 192))));
  EXPECT_EQ(Must(store->Freeze(1, 1002))->length, 700);
  Must(store->Seal(1, 1002, 700));
  EXPECT_EQ(ContentsOf(*store, 1), Start(700));
}

TEST_F(RecoveryTest, TruncatingGivesDamageNoNewChecksum) {
  Must(Put(*store, 1, Start(2000)));
  FlipByte(*store, 1, 520);
  Must(store->Freeze(1, 1002));
  EXPECT_THAT(store->Seal(1, 1002, 600), FailsWith(ErrorKind::kChecksum, "512"));
  EXPECT_EQ(store->Find(1)->length, 2000);
}

TEST_F(RecoveryTest, ACopyReplacesAReplicaOnlyWhenItIsWholeAndNotOlder) {
  Must(Put(*store, 1, "damaged"));
  Must(Write(*Must(store->CreateCopy(Block(1), kCrc32c)), 0, "abandoned"));
  EXPECT_EQ(ContentsOf(*store, 1), "damaged");
  Must(Copy(*store, 1001, "repaired"));
  EXPECT_EQ(ContentsOf(*store, 1), "repaired");

  const auto slow = Must(store->CreateCopy(Block(1), kCrc32c));
  Must(Copy(*store, 1002, "newer"));
  EXPECT_THAT(slow->FinishCopy(ReplicaState::kFinalized),
              FailsWith(ErrorKind::kReplicaAlreadyExists, "too late"));
  Must(store->Delete(1, /*newest_stamp=*/1001));
  EXPECT_EQ(ContentsOf(*store, 1), "newer");
  EXPECT_THAT(Names("a/blocks/00"), ElementsAre("blk_1", "blk_1_1002.meta"));
  EXPECT_EQ(store->Usage().used(), 5);
}

// What a restart must find of block 1, given the steps that have succeeded.
struct Promise {
  int64_t min_length = 0;
  int64_t min_stamp = 0;
  std::set<int64_t> final_lengths;  // Those that a finalized replica may have.
};
using Scenario = std::function<absl::Status(ReplicaStore&, Promise&)>;

void ExpectKept(const std::filesystem::path& root, const Promise& promise) {
  PowerLossDisk disk(root);
  const auto store = Must(OpenStore(disk, {root / "a"}));
  EXPECT_THAT(Must(disk.List(root / "a/incoming")), IsEmpty());
  const Replica replica = store->Find(1).value_or(Replica{.state = ReplicaState::kInterrupted});
  ASSERT_GE(replica.length, promise.min_length);
  ASSERT_GE(replica.generation_stamp, promise.min_stamp);
  if (replica.finalized()) {
    ASSERT_THAT(promise.final_lengths, testing::Contains(replica.length));
  }
  if (replica.length == 0) return;
  ASSERT_TRUE(ContentsOf(*store, 1) == Start(replica.length));
  // And block recovery can close it as it is.
  Must(store->Freeze(1, 2000));
  Must(store->Seal(1, 2000, replica.length));
  ASSERT_TRUE(ContentsOf(*store, 1) == Start(replica.length));
}

// PowerLossDisk can lose both the old name and the new one of a file that is being renamed, which
// journaling file systems rule out.
bool HasSplitRename(const std::filesystem::path& torn, const std::filesystem::path& synced,
                    const std::filesystem::path& live) {
  const auto has_sums = [](const std::filesystem::path& root) {
    return std::ranges::any_of(
        RealDisk().List(root / "a/blocks/00").value_or(std::vector<DirectoryEntry>()),
        [](const DirectoryEntry& entry) { return entry.name.ends_with(".meta"); });
  };
  return has_sums(synced) && has_sums(live) && !has_sums(torn);
}

void FailAtEachStep(const Scenario& scenario) {
  for (const auto fault : {PowerLossDisk::Fault::kCrash, PowerLossDisk::Fault::kNoSpace}) {
    for (int step = 0; !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE(step);
      const test::TempDir dir;
      PowerLossDisk disk(dir.path());
      auto store = Must(OpenStore(disk, {dir / "a"}));
      disk.FailAfter(step, fault);
      Promise promise;
      const absl::Status status = scenario(*store, promise);
      ASSERT_TRUE(status.ok() || disk.has_failed()) << status;
      store.reset();

      const test::TempDir after;
      disk.CopySurvivors(after / "synced");
      for (int seed = 0; fault == PowerLossDisk::Fault::kCrash && seed < 6; ++seed) {
        const std::string torn = after / std::to_string(seed);
        disk.CopyTornSurvivors(torn, step * 6 + seed);
        if (!HasSplitRename(torn, after / "synced", dir.path())) ExpectKept(torn, promise);
      }
      ExpectKept(after / "synced", promise);
      ExpectKept(dir.path(), promise);  // Only the process died.
      if (!disk.has_failed()) break;
    }
  }
}

TEST(PowerLossTest, SyncedBytesSurviveLaterWritesToTheirChunk) {
  FailAtEachStep([](ReplicaStore& store, Promise& promise) -> absl::Status {
    ASSIGN_OR_RETURN(const auto writer, store.Create(Block(1), kCrc32c));
    // The last has its CRC in another sector than the anchor.
    for (const int64_t length : {100, 700, 70'000}) {
      RETURN_IF_ERROR(Flush(*writer, kData, length));
      RETURN_IF_ERROR(writer->Sync());
      promise.min_length = length;
      RETURN_IF_ERROR(Flush(*writer, kData, length + 50));
    }
    return absl::OkStatus();
  });
}

TEST(PowerLossTest, AClosedReplicaSurvivesAnAppendAndItsRecovery) {
  FailAtEachStep([](ReplicaStore& store, Promise& promise) -> absl::Status {
    promise.final_lengths = {700, 3000};
    RETURN_IF_ERROR(Put(store, 1, Start(700)));
    promise.min_length = 700;
    ASSIGN_OR_RETURN(auto writer, store.Reopen(Block(1), {1002, 700, 700}));
    promise.min_stamp = 1002;
    RETURN_IF_ERROR(Flush(*writer, kData, 800));
    RETURN_IF_ERROR(Write(*writer, 512, kData.substr(512, 1500)));
    ASSIGN_OR_RETURN(writer, store.Reopen(Block(1, 1002), {1003, 800, 2012}));
    promise.min_stamp = 1003;
    RETURN_IF_ERROR(Flush(*writer, kData, 3000));
    RETURN_IF_ERROR(writer->Finalize());
    promise = {3000, 1003, {3000}};
    return absl::OkStatus();
  });
}

TEST(PowerLossTest, WhatATruncateKeepsSurvivesIt) {
  FailAtEachStep([](ReplicaStore& store, Promise& promise) -> absl::Status {
    promise.final_lengths = {3000, 700};
    RETURN_IF_ERROR(Put(store, 1, Start(3000)));
    promise.min_length = 700;
    RETURN_IF_ERROR(store.Freeze(1, 1002).status());
    RETURN_IF_ERROR(store.Seal(1, 1002, 700));
    promise = {700, 1002, {700}};
    return absl::OkStatus();
  });
}

TEST(PowerLossTest, ACopyIsWholeOrAbsent) {
  FailAtEachStep([](ReplicaStore& store, Promise& promise) -> absl::Status {
    promise.final_lengths = {700, 3000};
    RETURN_IF_ERROR(Put(store, 1, Start(700)));
    RETURN_IF_ERROR(Copy(store, 1002, Start(3000)));
    promise = {3000, 1002, {3000}};
    return absl::OkStatus();
  });
}

}  // namespace
}  // namespace tusk::datanode
