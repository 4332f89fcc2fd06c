#include "datanode/scanner.h"

#include "tests/datanode/stores.h"

namespace tusk::datanode {
namespace {

using test::Must;
using testing::ElementsAre;
using testing::IsEmpty;

class ScannerTest : public testing::Test {
 protected:
  void SetUp() override {
    Restart();
    for (int id = 1; id <= 3; ++id) Must(Put(*store, id, data));
  }
  void Restart() {
    scanner.reset();
    store.reset();
    const auto on_damage = [this](const Replica& replica) { damaged.push_back(replica.block_id); };
    store = Must(OpenStore(RealDisk(), {dir / "a"}, {.on_damage = on_damage}));
    scanner.emplace(*store, *store->volumes()[0], clock, options);
  }
  // Returns the blocks that were reported meanwhile.
  std::vector<int64_t> RunFor(Duration duration) {
    for (const MonoTime end = clock.Now() + duration; clock.Now() < end;) {
      clock.Advance(scanner->Step());
    }
    return std::exchange(damaged, {});
  }
  void DamageEnd(int64_t block_id) { FlipByte(*store, block_id, data.size() - 1); }

  const test::TempDir dir;
  const std::string data = test::SeededBytes(400 * kKiB, 1);  // Four seconds' worth.
  ScannerOptions options{.period = 24h, .bytes_per_second = 100 * kKiB};
  test::SimulatedClock clock;
  std::vector<int64_t> damaged;
  std::unique_ptr<ReplicaStore> store;
  std::optional<VolumeScanner> scanner;
};

TEST_F(ScannerTest, FindsDamageNoFasterThanItsRate) {
  DamageEnd(3);
  EXPECT_THAT(RunFor(11s), IsEmpty());
  EXPECT_THAT(RunFor(1s), ElementsAre(3));
  EXPECT_TRUE(store->Find(3));
}

TEST_F(ScannerTest, RemembersAcrossRestartsWhenEachReplicaWasVerified) {
  RunFor(4s);
  clock.Advance(12h);
  RunFor(4s);
  for (int id = 1; id <= 3; ++id) DamageEnd(id);
  Restart();
  EXPECT_THAT(RunFor(1min), ElementsAre(3));
  clock.Advance(12h);
  Restart();
  EXPECT_THAT(RunFor(1min), ElementsAre(3, 1));
  clock.Advance(12h);
  EXPECT_THAT(RunFor(1min), ElementsAre(1, 3, 2));
}

TEST_F(ScannerTest, BreaksOffForAReplicaThatFailedARead) {
  RunFor(1s);
  std::filesystem::remove(DataPathOf(*store, 3));
  EXPECT_FALSE(store->Open(Block(3)).ok());
  EXPECT_THAT(RunFor(1ms), ElementsAre(3));
}

TEST_F(ScannerTest, VerifiesOnlySuspectsWhenTurnedOff) {
  options.period = -1h;
  Restart();
  DamageEnd(1);
  DamageEnd(2);
  store->volumes()[0]->AddSuspect(2);
  store->volumes()[0]->AddSuspect(3);
  EXPECT_THAT(RunFor(1min), ElementsAre(2));
}

TEST_F(ScannerTest, TakesNeitherATruncateNorALostDiskForDamage) {
  RunFor(1s);
  Must(store->Freeze(1, 1002));
  Must(store->Seal(1, 1002, 10));
  EXPECT_THAT(RunFor(1s), IsEmpty());
  std::filesystem::remove_all(dir / "a");
  EXPECT_THAT(RunFor(1min), IsEmpty());
  EXPECT_THAT(store->BlockIds(), IsEmpty());
}

TEST_F(ScannerTest, ItsLogOutlastsDamageAndStaysSmall) {
  const Volume& volume = *store->volumes()[0];
  ScanLog log(volume);
  for (int64_t id = 1; id <= 100; ++id) Must(log.Append({id, 10 * id}));
  std::string file = test::ReadFile(volume.StatePath("scans"));
  file[6 + 15] ^= 1;
  test::WriteFile(volume.StatePath("scans"), file + "torn");
  Must(log.Append({3, 33}));
  for (int load = 0; load < 2; ++load) {
    EXPECT_THAT(log.Load({1, 2, 3}),
                ElementsAre(testing::FieldsAre(1, 0), testing::FieldsAre(2, 20),
                            testing::FieldsAre(3, 33)));
  }
  EXPECT_EQ(std::filesystem::file_size(volume.StatePath("scans")), 6 + 3 * 20);
}

}  // namespace
}  // namespace tusk::datanode
