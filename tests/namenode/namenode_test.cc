// A whole NameNode, over its sockets, on a disk that can fail.

#include "namenode/namenode.h"

#include <future>

#include "common/protocols/client_namenode.h"
#include "common/protocols/datanode_namenode.h"
#include "common/rpc/grpc_client.h"
#include "common/rpc/ipc_client.h"
#include "namenode/admin/restore.h"
#include "namenode/loading.h"
#include "namenode/storage.h"
#include "tests/namenode/namesystem_fixture.h"
#include "tests/support/power_loss_disk.h"

namespace tusk::namenode {
namespace {

using test::FailsWith;
using test::Must;
using test::PowerLossDisk;
using testing::ElementsAre;
using testing::HasSubstr;

absl::StatusOr<std::unique_ptr<NameNode>> StartIn(Disk& disk, const test::TempDir& dir,
                                                  const Settings& settings = {},
                                                  Duration patience = 60s) {
  const Configuration base = test::MakeConfiguration({
      {"fs.defaultFS", "hdfs://127.0.0.1:0"},
      {"dfs.namenode.servicerpc-address", "127.0.0.1:0"},
      {"dfs.namenode.name.dir", "file://" + (dir / "name")},
      {"dfs.heartbeat.interval", "1h"},
  });
  return NameNode::Start(Must(base.With(settings)), disk, RealClock(), {.patience = patience});
}

absl::Status Mkdirs(rpc::IpcClient& client, const std::string& path) {
  return client
      .Call(client_namenode::kMkdirs,
            Parse<pb::MkdirsRequest>(
                fmt::format("path: '{}' permission {{mode: 0755}} create_parent: true", path)))
      .status();
}

absl::StatusOr<bool> Exists(rpc::IpcClient& client, const std::string& path) {
  ASSIGN_OR_RETURN(const auto response,
                   client.Call(client_namenode::kGetFileInfo,
                               Parse<pb::PathRequest>(fmt::format("path: '{}'", path))));
  return response.has_status();
}

template <typename T>
bool IsWaiting(const std::future<T>& call) {
  return call.wait_for(50ms) == std::future_status::timeout;
}

class NameNodeTest : public testing::Test {
 protected:
  void Start(const Settings& settings = {}, Duration patience = 60s) {
    namenode_.reset();
    namenode_ = Must(StartIn(disk_, dir_, settings, patience));
    client_.emplace(namenode_->rpc_address());
    datanode_.emplace(namenode_->service_address());
  }

  void RegisterDataNode() {
    auto request = Parse<pb::RegisterDataNodeRequest>(R"(
        id {ip_address: '127.0.0.1' host_name: 'one' uuid: 'one'
            transfer_port: 1 info_port: 0 ipc_port: 2}
        usage {remaining: 1000000000})");
    *request.mutable_namespace_info() =
        Must(datanode_->Call(datanode_namenode::kGetNamespaceInfo, {}));
    session_ = Must(datanode_->Call(datanode_namenode::kRegister, request)).session();
    Report("begins_full_report: true ends_full_report: true");
  }

  void Report(const std::string& fields) {
    auto request = Parse<pb::BlockReportRequest>(fields);
    *request.mutable_session() = session_;
    EXPECT_FALSE(Must(datanode_->Call(datanode_namenode::kBlockReport, request)).must_register());
  }

  // Creates /f with one block, and returns the request that closes it at 5 bytes.
  pb::CompleteRequest StartFile() {
    const std::string file = "path: '/f' client_name: 'writer' ";
    Must(client_->Call(client_namenode::kCreate,
                       Parse<pb::CreateRequest>(file + R"(permission {mode: 0644} flags: 1
                           create_parent: false replication: 1 block_size: 1048576)")));
    auto request = Parse<pb::CompleteRequest>(file);
    *request.mutable_last() =
        Must(client_->Call(client_namenode::kAddBlock, Parse<pb::AddBlockRequest>(file)))
            .block()
            .block();
    request.mutable_last()->set_num_bytes(5);
    return request;
  }

  void ReportFinalized(const pb::ExtendedBlock& block) {
    Report(fmt::format("replicas {{block_id: {} generation_stamp: {} length: {}}}",
                       block.block_id(), block.generation_stamp(), block.num_bytes()));
  }

  pb::AwaitNameNodeResponse AwaitReady(int64_t wait_millis) {
    return Must(datanode_->Call(
        datanode_namenode::kAwaitReady,
        Parse<pb::AwaitNameNodeRequest>(fmt::format("datanodes: 1 wait_millis: {}", wait_millis))));
  }

  test::TempDir dir_;
  PowerLossDisk disk_{dir_.path()};
  std::unique_ptr<NameNode> namenode_;
  std::optional<rpc::IpcClient> client_;
  std::optional<rpc::GrpcClient> datanode_;
  pb::DataNodeSession session_;
};

TEST_F(NameNodeTest, WaitingCallsReturnWhenTheirEventComes) {
  Start();
  EXPECT_THAT(AwaitReady(1).reason(), HasSubstr("only 0 of 1"));
  auto ready = std::async([&] { return AwaitReady(60'000); });
  EXPECT_TRUE(IsWaiting(ready));
  RegisterDataNode();
  EXPECT_TRUE(ready.get().ready());

  const pb::CompleteRequest close = StartFile();
  auto closed = std::async([&] { return client_->Call(client_namenode::kComplete, close); });
  EXPECT_TRUE(IsWaiting(closed));
  ReportFinalized(close.last());
  EXPECT_TRUE(Must(closed.get()).result());

  Start();
  auto made = std::async([&] { return Mkdirs(*client_, "/d"); });
  RegisterDataNode();
  EXPECT_TRUE(IsWaiting(made)) << "in safe mode";
  ReportFinalized(close.last());
  EXPECT_OK(made.get());

  auto beat = Parse<pb::DataNodeHeartbeatRequest>("usage {}");
  *beat.mutable_session() = session_;
  auto commands = std::async([&] { return datanode_->Call(datanode_namenode::kHeartbeat, beat); });
  EXPECT_TRUE(IsWaiting(commands));
  ASSERT_OK(client_->Call(client_namenode::kDelete,
                          Parse<pb::DeleteRequest>("path: '/f' recursive: false")));
  EXPECT_THAT(Must(commands.get()).delete_block_ids(), ElementsAre(close.last().block_id()));
}

TEST_F(NameNodeTest, WaitingCallsEndWithoutIt) {
  Start({{"dfs.heartbeat.interval", "10ms"}}, /*patience=*/10ms);
  RegisterDataNode();
  EXPECT_FALSE(Must(client_->Call(client_namenode::kComplete, StartFile())).result());
  auto beat = Parse<pb::DataNodeHeartbeatRequest>("usage {}");
  *beat.mutable_session() = session_;
  EXPECT_EQ(Must(datanode_->Call(datanode_namenode::kHeartbeat, beat)).epoch(), session_.epoch());
}

TEST_F(NameNodeTest, NothingLeavesThatWasNotCommitted) {
  Start();
  RegisterDataNode();
  StartFile();
  auto beat = Parse<pb::DataNodeHeartbeatRequest>("usage {}");
  *beat.mutable_session() = session_;
  auto commands = std::async([&] { return datanode_->Call(datanode_namenode::kHeartbeat, beat); });
  disk_.Crash();
  const auto failed = FailsWith(ErrorKind::kIo, "cannot write its edit log");
  EXPECT_THAT(client_->Call(client_namenode::kDelete,
                            Parse<pb::DeleteRequest>("path: '/f' recursive: false")),
              failed);
  EXPECT_THAT(commands.get(), failed);
  EXPECT_THAT(Exists(*client_, "/f"), failed);
}

TEST_F(NameNodeTest, PowerLossAmidConcurrentCallsKeepsAllThatWasAcknowledged) {
  Start();
  disk_.FailAfter(200, PowerLossDisk::Fault::kCrash);
  std::vector<std::future<int>> writers(4);
  for (size_t writer = 0; writer < writers.size(); ++writer) {
    writers[writer] = std::async([this, writer] {
      int made = 0;
      while (Mkdirs(*client_, fmt::format("/{}/{}", writer, made)).ok()) ++made;
      return made;
    });
  }
  for (const auto& writer : writers) writer.wait();

  const test::TempDir after;
  disk_.CopySurvivors(after.path());
  const auto restarted = Must(StartIn(RealDisk(), after));
  rpc::IpcClient client(restarted->rpc_address());
  int total = 0;
  for (size_t writer = 0; writer < writers.size(); ++writer) {
    for (int made = writers[writer].get(); made-- > 0; ++total) {
      ASSERT_TRUE(Must(Exists(client, fmt::format("/{}/{}", writer, made))));
    }
  }
  EXPECT_GE(total, 90);
}

TEST_F(NameNodeTest, CheckpointsByItselfAndFallsBackFromADamagedImage) {
  Start({{"dfs.namenode.checkpoint.txns", "1"}});
  ASSERT_OK(Mkdirs(*client_, "/in-image"));
  const std::string image = dir_ / "name/namespace/snapshot-0000000000000000001";
  ASSERT_TRUE(test::Eventually([&] { return disk_.Exists(image); }));
  Start();
  ASSERT_OK(Mkdirs(*client_, "/in-log"));
  std::string bytes = test::ReadFile(image);
  bytes[bytes.find("in-image")] = 'X';
  test::WriteFile(image, bytes);
  Start();
  EXPECT_TRUE(Must(Exists(*client_, "/in-image")));
  EXPECT_TRUE(Must(Exists(*client_, "/in-log")));
}

TEST_F(NameNodeTest, RefusesBadSettingsBeforeTouchingItsFolder) {
  const Listener taken = Must(Listener::Bind({"127.0.0.1", 0}));
  const auto start = [&](const char* key, const std::string& value) {
    return StartIn(disk_, dir_, {{key, value}}).status();
  };
  for (const char* key : {"dfs.namenode.rpc-address", "dfs.namenode.servicerpc-address"}) {
    EXPECT_THAT(start(key, taken.address().ToString()),
                FailsWith(ErrorKind::kAddressInUse, taken.address().ToString()));
  }
  constexpr ErrorKind kInvalid = ErrorKind::kInvalidArgument;
  EXPECT_THAT(start("dfs.namenode.name.dir", ""), FailsWith(kInvalid, "dfs.namenode.name.dir"));
  EXPECT_THAT(start("dfs.namenode.name.dir", "relative"), FailsWith(kInvalid, "absolute"));
  EXPECT_THAT(start("fs.defaultFS", "file:///"), FailsWith(kInvalid, "hdfs://"));
  EXPECT_FALSE(disk_.Exists(dir_ / "name"));
  test::WriteFile(dir_ / "racks", "a /r1\nb r2\n");
  EXPECT_THAT(start("net.topology.table.file.name", dir_ / "racks"), FailsWith(kInvalid, "line 2"));
}

TEST_F(NameNodeTest, RefusesFoldersThatAreNotItsOwnUntouched) {
  const auto expect_refused = [](const test::TempDir& dir, ErrorKind kind, const char* text) {
    PowerLossDisk disk(dir.path());
    disk.FailAfter(0, PowerLossDisk::Fault::kCrash);
    EXPECT_THAT(StartIn(disk, dir), FailsWith(kind, text));
    EXPECT_FALSE(disk.has_failed()) << "it wrote";
  };
  const test::TempDir other;
  test::WriteFile(other / "name/photos", "");
  expect_refused(other, ErrorKind::kInvalidArgument, "photos");
  test::WriteFile(other / "name/current/VERSION", "");
  expect_refused(other, ErrorKind::kInvalidArgument, "Apache Hadoop");
  ASSERT_OK(WriteStorageIdentity(RealDisk(), other / "name", {.role = "datanode"}));
  expect_refused(other, ErrorKind::kInvalidArgument, "belongs to a datanode");
  test::WriteFile(other / "name/identity", "X" + test::ReadFile(other / "name/identity"));
  expect_refused(other, ErrorKind::kCorrupt, "damaged");

  Start();
  expect_refused(dir_, ErrorKind::kAlreadyExists, "another process");
  namenode_.reset();
  std::filesystem::remove_all(dir_ / "name/namespace");
  EXPECT_THAT(StartIn(RealDisk(), dir_), FailsWith(ErrorKind::kCorrupt, "from a backup"));
}

TEST_F(NameNodeTest, NeverFormatsBesideAFolderThatItCannotReadOrMixesClusters) {
  const Settings both = {
      {"dfs.namenode.name.dir", fmt::format("{},{}", dir_ / "name", dir_ / "other")}};
  test::WriteFile(dir_ / "other", "not a folder");
  EXPECT_THAT(StartIn(RealDisk(), dir_, both), FailsWith(ErrorKind::kNotDirectory, "other"));
  EXPECT_FALSE(RealDisk().Exists(dir_ / "name/identity"));

  std::filesystem::remove(dir_ / "other");
  ASSERT_OK(StartIn(RealDisk(), dir_));
  ASSERT_OK(StartIn(RealDisk(), dir_, {{"dfs.namenode.name.dir", dir_ / "other"}}));
  EXPECT_THAT(StartIn(RealDisk(), dir_, both),
              FailsWith(ErrorKind::kInvalidArgument, "belongs to cluster"));
}

// Formats, then edits and checkpoints three times over. Counts the edits that were acknowledged.
absl::Status EditAndCheckpoint(Disk& disk, const test::TempDir& dir, int& acknowledged) {
  for (int round = 0; round < 3; ++round) {
    {
      ASSIGN_OR_RETURN(const auto namenode, StartIn(disk, dir));
      rpc::IpcClient client(namenode->rpc_address());
      RETURN_IF_ERROR(Mkdirs(client, fmt::format("/{}", acknowledged)));
      ++acknowledged;
    }
    ASSIGN_OR_RETURN(const Storage storage,
                     OpenStorage({&disk, {dir / "name"}}, {"root", "root", 0}));
    RETURN_IF_ERROR(Checkpoint(*storage.log, storage.log->committed()));
  }
  return absl::OkStatus();
}

class NameNodeFaultTest : public testing::TestWithParam<PowerLossDisk::Fault> {};

TEST_P(NameNodeFaultTest, StartsWithEveryAcknowledgedEditWhicheverStepFails) {
  for (int step = 0;; ++step) {
    SCOPED_TRACE(step);
    const test::TempDir dir;
    PowerLossDisk disk(dir.path());
    disk.FailAfter(step, GetParam());
    int acknowledged = 0;
    const absl::Status status = EditAndCheckpoint(disk, dir, acknowledged);

    const test::TempDir synced;
    const test::TempDir torn;
    disk.CopySurvivors(synced.path());
    disk.CopyTornSurvivors(torn.path(), step);
    for (const test::TempDir* after : {&dir, &synced, &torn}) {
      PowerLossDisk next_disk(after->path());
      const Storage storage =
          Must(OpenStorage({&next_disk, {*after / "name"}}, {"root", "root", 0}));
      const LoadedMetadata loaded = Must(LoadMetadata(*storage.log, storage.log->committed()));
      for (int i = 0; i < acknowledged; ++i)
        ASSERT_OK(loaded.metadata->Find(fmt::format("/{}", i)));
    }
    if (!disk.has_failed()) {
      EXPECT_OK(status);
      EXPECT_GT(step, 80);
      break;
    }
  }
}

TEST_P(NameNodeFaultTest, ARestoreIntoTwoFoldersIsWholeOrCanBeRunAgainWhicheverStepFails) {
  const test::TempDir backups;
  Metadata saved("root", "root", 0);
  ASSERT_OK(saved.Apply(Parse<pb::NamespaceEdit>("make_directory {path: '/saved'}")));
  const journal::BackupLabel label{Parse<pb::LogOwner>("cluster_id: 'old'"), 3, 7};
  ASSERT_OK(journal::WriteBackup(RealDisk(), journal::BackupPath(backups.path(), label.id), label,
                                 RecordsOf(saved)));
  test::WriteFile(journal::BackupPath(backups.path(), 8), "damaged");

  for (int step = 0;; ++step) {
    SCOPED_TRACE(step);
    const test::TempDir dir;
    PowerLossDisk disk(dir.path());
    disk.FailAfter(step, GetParam());
    const bool was_restored = Restore({&disk, {dir / "a", dir / "b"}}, {backups.path()}).ok();

    const test::TempDir after;
    disk.CopyTornSurvivors(after.path(), step);
    PowerLossDisk next_disk(after.path());
    const NameFolders both{&next_disk, {after / "b", after / "a"}};
    const absl::Status again = Restore(both, {backups.path()}).status();
    ASSERT_TRUE(Is(again, ErrorKind::kAlreadyExists) || (again.ok() && !was_restored)) << again;
    for (const NameFolders& folders :
         {both, NameFolders{&next_disk, {after / "a"}}, NameFolders{&next_disk, {after / "b"}}}) {
      const Storage storage = Must(OpenStorage(folders, {"root", "root", 0}));
      ASSERT_EQ(storage.identity.cluster_id, "old");
      ASSERT_EQ(storage.log->committed(), label.id);
      ASSERT_OK(Must(LoadStorage(storage)).metadata->Find("/saved"));
    }
    if (!disk.has_failed()) {
      EXPECT_TRUE(was_restored);
      EXPECT_GT(step, 40);
      break;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, NameNodeFaultTest,
                         testing::Values(PowerLossDisk::Fault::kCrash,
                                         PowerLossDisk::Fault::kNoSpace));

}  // namespace
}  // namespace tusk::namenode
