// What was closed or synced survives the death of every process, and the loss of power.

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "fs/file_util.h"
#include "tests/hdfs/small_hdfs.h"
#include "tests/support/test_cluster.h"

namespace tusk::fs {
namespace {

using test::Must;
using test::SmallHdfs;

// Writes files of many sizes on several threads, each until its first failure.
class Writers {
 public:
  Writers(Location folder, size_t max_bytes) : folder_(std::move(folder)), max_bytes_(max_bytes) {
    for (int i = 0; i < 4; ++i) threads_.emplace_back([this] { WriteFiles(); });
  }
  ~Writers() { Stop(); }

  void AwaitClosed(size_t files) {
    ASSERT_TRUE(test::Eventually([&] { return closed().size() >= files; }));
  }
  void Stop() {
    stopping_ = true;
    threads_.clear();
  }

  // Expects every file whose Close had succeeded to be in `folder`, whole.
  void ExpectClosedFilesIn(const Location& folder) {
    for (const uint64_t number : closed()) {
      const absl::StatusOr<std::string> contents = ReadAll(folder.Child(std::to_string(number)));
      ASSERT_OK(contents);
      ASSERT_TRUE(*contents == ContentsOf(number)) << "file " << number << " differs";
    }
  }

 private:
  std::string ContentsOf(uint64_t number) const {
    return test::SeededBytes(number * 2'654'435'761 % max_bytes_ >> number % 3 * 4, number);
  }

  void WriteFiles() {
    while (!stopping_) {
      const uint64_t number = next_++;
      if (!WriteAll(folder_.Child(std::to_string(number)), ContentsOf(number)).ok()) return;
      const std::lock_guard lock(mutex_);
      closed_.push_back(number);
    }
  }

  std::vector<uint64_t> closed() {
    const std::lock_guard lock(mutex_);
    return closed_;
  }

  const Location folder_;
  const size_t max_bytes_;
  std::atomic<uint64_t> next_ = 0;
  std::atomic<bool> stopping_ = false;
  std::mutex mutex_;
  std::vector<uint64_t> closed_;
  std::vector<std::jthread> threads_;
};

const Settings kImpatient = {{"dfs.client.namenode.retry.window", "0"}};

TEST(DurabilityTest, ClosedFilesSurvivePowerLossOnEveryNode) {
  const test::TempDir before;
  SmallHdfs hdfs(before.path(), 3, kImpatient);
  Writers writers(hdfs.At("/files"), 3 * SmallHdfs::kBlockBytes);
  writers.AwaitClosed(30);
  hdfs.disk().Crash();
  hdfs.StopNameNode();
  writers.Stop();

  const test::TempDir after;
  hdfs.disk().CopySurvivors(after / "synced");
  hdfs.disk().CopyTornSurvivors(after / "torn-1", 1);
  hdfs.disk().CopyTornSurvivors(after / "torn-2", 2);
  for (const char* survivors : {"synced", "torn-1", "torn-2"}) {
    SCOPED_TRACE(survivors);
    SmallHdfs restarted(after / survivors, 3);
    EXPECT_OK(WriteAll(restarted.At("/new"), "still writable"));
    // One node is enough, since each acknowledged every block.
    restarted.StopDataNode(0);
    restarted.StopDataNode(1);
    writers.ExpectClosedFilesIn(restarted.At("/files"));
  }
}

TEST(DurabilityTest, SyncedAndClosedBytesSurvivePowerLossWhileTheirFilesGrow) {
  const std::string data = test::SeededBytes(1000, 1);
  const test::TempDir before;
  SmallHdfs hdfs(before.path(), 3, kImpatient);
  const std::shared_ptr<FileSystem> fs = hdfs.At("/").fs;
  Must(WriteAll(hdfs.At("/appended"), data.substr(0, 700)));
  const std::unique_ptr<Writer> appender = Must(fs->Append("/appended"));
  const std::unique_ptr<Writer> syncer = Must(fs->Create("/synced", {}));
  Must(syncer->Write(data.substr(0, 700)));
  Must(syncer->Sync());
  for (Writer* writer : {appender.get(), syncer.get()}) {
    Must(writer->Write(data.substr(700)));
    Must(writer->Flush());
  }
  const test::TempDir after;
  for (int seed = 0; seed < 3; ++seed)
    hdfs.disk().CopyTornSurvivors(after / std::to_string(seed), seed);

  for (int seed = 0; seed < 3; ++seed) {
    const SmallHdfs restarted(after / std::to_string(seed), 3);
    for (const char* path : {"/appended", "/synced"}) {
      const Location file = restarted.At(path);
      Must(file.fs->RecoverLease(path));
      ASSERT_TRUE(test::Eventually([&] { return Must(file.fs->IsClosed(path)); }));
      const std::string contents = Must(ReadAll(file));
      EXPECT_GE(contents.size(), 700) << path;
      EXPECT_TRUE(data.starts_with(contents)) << path;
    }
  }
}

TEST(DurabilityTest, ClosedFilesSurviveKillingEveryDaemonAgainAndAgain) {
  const test::TestCluster cluster(
      {.workers = 3, .settings = {{"dfs.blocksize", "1m"}}, .yarn = false});
  FileSystems file_systems(Must(cluster.configuration().With(kImpatient)));
  std::map<std::string, std::unique_ptr<Writers>> rounds;
  for (const char* folder : {"/first", "/second", "/third"}) {
    auto writers = std::make_unique<Writers>(Must(file_systems.Resolve(folder)), 3 << 20);
    writers->AwaitClosed(12);
    cluster.KillAll();
    writers->Stop();
    rounds[folder] = std::move(writers);
    cluster.Start();
    for (const auto& [path, written] : rounds) {
      written->ExpectClosedFilesIn(Must(file_systems.Resolve(path)));
    }
  }
}

}  // namespace
}  // namespace tusk::fs
