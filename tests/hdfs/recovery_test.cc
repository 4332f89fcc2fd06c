// Writers and DataNodes that die in mid-write, as real processes, and files that are reopened.

#include <algorithm>
#include <csignal>
#include <random>

#include "common/bytes.h"
#include "fs/file_util.h"
#include "tests/support/test_cluster.h"

namespace tusk::fs {
namespace {

using test::Eventually;
using test::FailsWith;
using test::Must;
using testing::Contains;
using testing::Not;
using testing::SizeIs;

constexpr int64_t kBlock = kMiB;

class RecoveryTest : public testing::Test {
 protected:
  explicit RecoveryTest(int workers = 3, Settings settings = {})
      : cluster(
            {.workers = workers, .settings = WithSmallBlocks(std::move(settings)), .yarn = false}) {
  }

  static Settings WithSmallBlocks(Settings settings) {
    settings.emplace_back("dfs.blocksize", std::to_string(kBlock));
    settings.emplace_back("dfs.client-write-packet-size", "64k");
    return settings;
  }

  // Through a client of its own.
  Location At(const std::string& path, const Settings& settings = {}) const {
    return Must(FileSystems(Must(cluster.configuration().With(settings))).Resolve(path));
  }

  static std::string DaemonAt(const std::string& host) {
    return "datanode-" + host.substr(host.rfind('.') + 1);
  }
  std::vector<std::string> HostsOfLastBlock() const {
    return Must(fs.BlockLocations(file.path)).back().hosts;
  }

  // How many of the first `workers` DataNodes have exactly these bytes as a replica.
  int CopiesOf(std::string_view block, int workers) const {
    int copies = 0;
    for (int i = 1; i <= workers; ++i) {
      const auto folder = cluster.DataDirs(fmt::format("datanode-{}", i)).at(0);
      for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        const bool is_replica = entry.is_regular_file() && !entry.path().has_extension();
        if (is_replica && test::ReadFile(entry.path()) == block) ++copies;
      }
    }
    return copies;
  }

  // In another process, which is then killed.
  void WriteAndDie(std::string_view bytes, bool flush) const {
    const auto write = [&] {
      const Location own = At(file.path);
      const auto writer = Must(own.fs->Create(own.path, {}));
      Must(writer->Write(bytes));
      if (flush) Must(writer->Flush());
      std::raise(SIGKILL);
    };
    EXPECT_EXIT(write(), testing::KilledBySignal(SIGKILL), "");
  }

  void Append(std::string_view bytes) const {
    const auto writer = Must(fs.Append(file.path));
    Must(writer->Write(bytes));
    Must(writer->Close());
  }

  bool Closes() const {
    return Eventually([&] { return Must(fs.IsClosed(file.path)); });
  }
  std::string Contents() const { return Must(ReadAll(file)); }

  const test::TestCluster cluster;
  const Location file = At("/file");
  FileSystem& fs = *file.fs;
  const std::string data = test::SeededBytes(2 * kBlock + 777, 1);
};

// The number of workers, and the place in the pipeline of the one that is lost.
class LostNodeTest : public RecoveryTest, public testing::WithParamInterface<std::tuple<int, int>> {
 protected:
  LostNodeTest() : RecoveryTest(std::get<0>(GetParam())) {}

  std::string Victim() const { return HostsOfLastBlock().at(std::get<1>(GetParam())); }

  const int workers = std::get<0>(GetParam());
};

TEST_P(LostNodeTest, KillingItWithPacketsInFlightLosesNothing) {
  const auto writer = Must(fs.Create(file.path, {}));
  Must(writer->Write(data.substr(0, 100'001)));
  Must(writer->Flush());
  const std::string victim = Victim();
  // Frozen first, so that the next packet is certain to be unacknowledged.
  cluster.Pause(DaemonAt(victim));
  Must(writer->Write(data.substr(100'001, 70'000)));
  cluster.Kill(DaemonAt(victim));
  Must(writer->Write(data.substr(170'001, 30'000)));
  Must(writer->Sync());
  EXPECT_TRUE(Contents() == data.substr(0, 200'001));
  EXPECT_THAT(HostsOfLastBlock(), testing::AllOf(SizeIs(workers - 1), Not(Contains(victim))));

  Must(writer->Write(data.substr(200'001)));
  Must(writer->Close());
  EXPECT_TRUE(Contents() == data);
  EXPECT_EQ(CopiesOf(data.substr(0, kBlock), workers), workers - 1);
}

TEST_P(LostNodeTest, KillingItJustBeforeTheCloseLosesNothing) {
  const auto writer = Must(fs.Create(file.path, {}));
  Must(writer->Write(data));
  Must(writer->Flush());
  cluster.Kill(DaemonAt(Victim()));
  Must(writer->Close());
  EXPECT_TRUE(Contents() == data);
}

INSTANTIATE_TEST_SUITE_P(WithAndWithoutASpare, LostNodeTest,
                         testing::Combine(testing::Values(3, 4), testing::Range(0, 3)));

TEST_F(RecoveryTest, AWriterLeavesBehindANodeThatHangs) {
  const Location impatient = At(file.path, {{"dfs.client.socket-timeout", "2s"}});
  const auto writer = Must(impatient.fs->Create(file.path, {}));
  Must(writer->Write("before "));
  Must(writer->Flush());
  const std::string first = DaemonAt(HostsOfLastBlock().front());
  cluster.Pause(first);
  Must(writer->Write("after"));
  Must(writer->Close());
  cluster.Resume(first);
  EXPECT_EQ(Contents(), "before after");
}

TEST_F(RecoveryTest, AReaderWaitsForANodeThatHangsInOneFileOnly) {
  const Location near_first =
      At("/", {{"dfs.client.socket-timeout", "1s"}, {"dfs.client.local.interfaces", "127.0.0.1"}});
  constexpr int kFiles = 10;
  for (int i = 0; i < kFiles; ++i) Must(WriteAll(At(fmt::format("/{}", i)), "data"));
  cluster.Pause("datanode-1");
  const MonoTime start = RealClock().Now();
  for (int i = 0; i < kFiles; ++i) {
    EXPECT_EQ(Must(ReadAll(near_first.Child(std::to_string(i)))), "data");
  }
  EXPECT_LT(RealClock().Now() - start, kFiles * 1s);
  cluster.Resume("datanode-1");
}

TEST_F(RecoveryTest, AWriteOutlivesAllButOneNodeAndFailsWithTheLast) {
  const auto writer = Must(fs.Create(file.path, {}));
  for (const char* daemon : {"datanode-1", "datanode-2", "datanode-3"}) {
    Must(writer->Write("kept "));
    Must(writer->Flush());
    cluster.Kill(daemon);
  }
  EXPECT_THAT(writer->Close(), FailsWith(ErrorKind::kIo, "DataNode 127.0.0.3"));
  EXPECT_FALSE(writer->Close().ok());

  cluster.Start();
  EXPECT_TRUE(Eventually([&] { return Must(At("/").fs->RecoverLease(file.path)); }));
  EXPECT_EQ(Contents(), "kept kept kept ");
}

class ShortLeaseTest : public RecoveryTest {
 protected:
  ShortLeaseTest() : RecoveryTest(3, {{"dfs.namenode.lease-hard-limit-sec", "6"}}) {}
};

TEST_F(ShortLeaseTest, FlushedBytesOutliveTheWriterAndARestartOfEveryDataNode) {
  const std::string flushed = data.substr(0, 1000);
  WriteAndDie(flushed, /*flush=*/true);
  for (const char* daemon : {"datanode-1", "datanode-2", "datanode-3"}) cluster.Kill(daemon);
  cluster.Start();
  EXPECT_TRUE(Contents() == flushed);
  ASSERT_TRUE(Closes());
  EXPECT_EQ(Must(fs.Stat(file.path)).length, 1000);
  EXPECT_TRUE(Contents() == flushed);
}

TEST_F(RecoveryTest, ABlockThatNeverGotDataIsDroppedPromptlyByLeaseRecovery) {
  // The last byte allocates a block, and is still in the writer when it dies.
  WriteAndDie(data.substr(0, kBlock + 1), /*flush=*/false);
  EXPECT_FALSE(Must(fs.IsClosed(file.path)));
  Must(fs.RecoverLease(file.path));
  ASSERT_TRUE(Eventually([&] { return Must(fs.IsClosed(file.path)); }, 10s));
  EXPECT_THAT(Must(fs.BlockLocations(file.path)), SizeIs(1));
  Append(data.substr(kBlock));
  EXPECT_TRUE(Contents() == data);
}

TEST_F(RecoveryTest, ASecondWriterIsRefusedUntilItTakesTheLease) {
  const Location other = At(file.path);
  const auto first = Must(other.fs->Create(file.path, {}));
  Must(first->Write("first "));
  Must(first->Flush());
  EXPECT_THAT(fs.Append(file.path), FailsWith(ErrorKind::kAlreadyBeingCreated, file.path));
  EXPECT_THAT(fs.Truncate(file.path, 0), FailsWith(ErrorKind::kAlreadyBeingCreated, file.path));
  EXPECT_FALSE(fs.Create(file.path, {}).ok());

  Must(fs.RecoverLease(file.path));
  ASSERT_TRUE(Closes());
  Append("second");
  first->Write("late").IgnoreError();
  EXPECT_FALSE(first->Close().ok());
  EXPECT_EQ(Contents(), "first second");
}

TEST_F(RecoveryTest, AppendsFlushesAndTruncatesInAnyOrderMatchAString) {
  std::mt19937_64 random(1);
  const auto some_size = [&] { return random() % (random() % 4 == 0 ? kBlock : 700); };
  std::string expected;
  Must(WriteAll(file, ""));
  for (int round = 0; round < 25; ++round) {
    const auto writer = Must(fs.Append(file.path));
    for (uint64_t writes = random() % 4; writes > 0; --writes) {
      const std::string bytes = test::SeededBytes(some_size(), random());
      expected += bytes;
      Must(writer->Write(bytes));
      if (random() % 3 == 0) continue;
      Must(random() % 2 == 0 ? writer->Flush() : writer->Sync());
      ASSERT_TRUE(Contents() == expected) << round;
    }
    Must(writer->Close());
    if (round % 3 == 2) {
      expected.resize(expected.size() - std::min(expected.size(), some_size()));
      Must(fs.Truncate(file.path, std::ssize(expected)));
      ASSERT_TRUE(Closes());
    }
    ASSERT_TRUE(Contents() == expected) << round;
  }
}

TEST_F(RecoveryTest, AnAppendGoesOnAfterAFullBlockAndInTheChunksOfAPartialOne) {
  Must(WriteAll(At(file.path, {{"dfs.bytes-per-checksum", "4096"}}), data.substr(0, 5000)));
  Append(data.substr(5000, kBlock - 5000));
  Append(data.substr(kBlock));
  EXPECT_TRUE(Contents() == data);
}

TEST_F(RecoveryTest, ANodeThatMissedAnAppendIsNeverReadAndCatchesUp) {
  Must(WriteAll(file, "old"));
  cluster.Kill("datanode-2");
  Append(" and new");
  cluster.Start();
  EXPECT_EQ(Must(ReadAll(At(file.path, {{"dfs.client.local.interfaces", "127.0.0.2"}}))),
            "old and new");
  ASSERT_TRUE(Eventually([&] { return HostsOfLastBlock().size() == 3; }));
  EXPECT_EQ(CopiesOf("old and new", 3), 3);
}

TEST_F(RecoveryTest, ConcatJoinsFilesWithPartialBlocksAndSurvivesARestart) {
  Must(WriteAll(file, data.substr(0, 100)));
  Must(WriteAll(At("/second"), data.substr(100, kBlock + 5)));
  Must(WriteAll(At("/third"), data.substr(kBlock + 105, 1000)));
  Must(fs.Concat(file.path, {"/second", "/third"}));
  Append(data.substr(kBlock + 1105));
  cluster.KillAll();
  cluster.Start();
  EXPECT_THAT(Must(fs.List("/")), SizeIs(1));
  EXPECT_TRUE(Contents() == data);
}

}  // namespace
}  // namespace tusk::fs
