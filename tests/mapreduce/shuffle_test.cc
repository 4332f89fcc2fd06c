#include "common/keys/mapreduce.h"
#include "shuffle/fetcher.h"
#include "shuffle/output_file.h"
#include "shuffle/server.h"
#include "tests/support/testing.h"

namespace tusk::shuffle {
namespace {

using test::FailsWith;
using test::Must;

class ShuffleTest : public testing::Test {
 protected:
  ShuffleTest() {
    RunWriter writer(*file_, 0);
    pb::MapOutputIndex index;
    for (const auto& [partition, key] : {std::pair(1, "a"), {0, "b"}, {1, "c"}}) {
      writer.Add({key, std::string(kMiB, 'v')});
      pb::RunExtent& run = *index.add_runs() = writer.EndRun();
      run.set_partition(partition);
    }
    Must(writer.Flush());
    Must(AppendIndex(*file_, index));
    server_->OnApplicationStarted(
        {.id = kApplication, .local_dirs = {dir_ / "other", dir_.path()}, .data = "secret"});
  }

  // The keys of a partition, fetched as if from `host`.
  absl::StatusOr<std::string> Fetch(int partition, const std::string& host,
                                    const std::string& secret = "secret",
                                    const std::string& attempt = "attempt") {
    pb::MapOutputLocation location;
    location.set_attempt(attempt);
    location.set_host("127.0.0.1");
    location.mutable_endpoint()->ParseFromString(server_->Metadata());
    Fetcher fetcher({kApplication.ToString(), secret, partition, host, dir_.path()});
    ASSIGN_OR_RETURN(const std::vector<shuffle::Run> runs, fetcher.Fetch(0, location));
    std::string keys;
    std::atomic<int64_t> bytes_read = 0;
    for (const shuffle::Run& run : runs) {
      RunReader reader(run, bytes_read);
      for (Record record; reader.Next(record);) keys += record.key;
      RETURN_IF_ERROR(reader.status());
    }
    return keys;
  }

  static constexpr yarn::ApplicationId kApplication{1, 1};
  test::TempDir dir_;
  std::unique_ptr<File> file_ =
      Must(RealDisk().Open(OutputPath(dir_.path(), "attempt"), OpenMode::kCreateNew));
  std::unique_ptr<yarn::AuxService> server_ =
      Must(StartServer(test::MakeConfiguration({{keys::kShufflePort.name(), "0"}}), "127.0.0.1"));
};

TEST_F(ShuffleTest, ServesAPartitionByDescriptorAndOverTcp) {
  for (const char* host : {"127.0.0.1", "127.0.0.2"}) {
    EXPECT_EQ(Must(Fetch(0, host)), "b");
    EXPECT_EQ(Must(Fetch(1, host)), "ac");
    EXPECT_EQ(Must(Fetch(2, host)), "");
  }
}

TEST_F(ShuffleTest, ServesOnlyWholeOutputOfARunningJobToItsOwnTasks) {
  const std::string host = "127.0.0.2";
  EXPECT_THAT(Fetch(0, host, "guess!"), FailsWith(ErrorKind::kIo, "secret"));
  EXPECT_THAT(Fetch(0, host, "secret", "other/../attempt"), FailsWith(ErrorKind::kIo, "name"));
  EXPECT_THAT(Fetch(0, host, "secret", "absent"), FailsWith(ErrorKind::kIo, "no output"));
  ASSERT_OK(file_->Truncate(Must(file_->Size()) - 1));
  EXPECT_THAT(Fetch(0, host), FailsWith(ErrorKind::kIo, "not whole"));
  server_->OnApplicationFinished(kApplication);
  EXPECT_THAT(Fetch(0, host), FailsWith(ErrorKind::kIo, "no job"));
}

}  // namespace
}  // namespace tusk::shuffle
