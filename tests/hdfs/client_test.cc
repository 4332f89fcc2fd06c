// The file client against a NameNode and DataNodes in this process.

#include <random>
#include <set>

#include "common/bytes.h"
#include "common/crc.h"
#include "fs/file_util.h"
#include "tests/hdfs/small_hdfs.h"

namespace tusk::fs {
namespace {

using test::FailsWith;
using test::Must;
using test::SmallHdfs;
using testing::SizeIs;

constexpr int64_t kBlock = SmallHdfs::kBlockBytes;

void FlipByte(const std::filesystem::path& file, size_t offset) {
  std::string bytes = test::ReadFile(file);
  bytes.at(offset) ^= 1;
  test::WriteFile(file, bytes);
}

std::string ReadNext(Reader& reader, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(Must(reader.Read(bytes)));
  return bytes;
}

// Each has a name that no other socket ever has.
std::set<std::string> OpenSockets() {
  std::set<std::string> names;
  for (const auto& descriptor : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code closed;
    const std::string name = std::filesystem::read_symlink(descriptor, closed);
    if (name.starts_with("socket:")) names.insert(name);
  }
  return names;
}

class HdfsClientTest : public testing::Test {
 protected:
  Location From(int datanode) const {
    return hdfs.At(file.path,
                   {{"dfs.client.local.interfaces", fmt::format("127.0.0.{}", datanode + 1)}});
  }

  const test::TempDir dir;
  SmallHdfs hdfs{dir.path(), 3, {{"dfs.ls.limit", "3"}}};
  const Location file = hdfs.At("/folder/file");
  FileSystem& fs = *file.fs;
  const std::string data = test::SeededBytes(3 * kBlock + 1000, 1);
};

TEST_F(HdfsClientTest, ReadsBackEverySizeAroundAChunkAPacketAndABlock) {
  for (const int64_t edge : {int64_t{1}, int64_t{512}, int64_t{16384}, kBlock, 2 * kBlock}) {
    for (const int64_t size : {edge - 1, edge, edge + 1}) {
      Must(WriteAll(file, data.substr(0, size), {.overwrite = true}));
      EXPECT_TRUE(Must(ReadAll(file)) == data.substr(0, size)) << size;
      EXPECT_THAT(Must(fs.BlockLocations(file.path)), SizeIs((size + kBlock - 1) / kBlock));
    }
  }
}

TEST_F(HdfsClientTest, SeeksAnywhereInAFileOfManyBlocks) {
  const std::string large = test::SeededBytes(40 * kBlock + 5, 2);
  Must(WriteAll(file, large));
  const auto reader = Must(fs.Open(file.path));
  std::mt19937_64 random(1);
  for (int i = 0; i < 300; ++i) {
    const int64_t nearby = reader->position() + static_cast<int64_t>(random() % 30'000);
    const size_t position = (i % 3 == 0 ? random() : nearby) % (large.size() + 1);
    const size_t size = random() % (i % 2 == 0 ? 100 : 200'000);
    Must(reader->Seek(static_cast<int64_t>(position)));
    ASSERT_TRUE(ReadNext(*reader, size) == large.substr(position, size)) << position;
  }
  EXPECT_THAT(reader->Seek(reader->length() + 1), FailsWith(ErrorKind::kEndOfFile, "seek"));
}

TEST_F(HdfsClientTest, PutsAClientsOwnNodeFirst) {
  Must(WriteAll(From(1), data, {.replication = 1}));
  EXPECT_THAT(hdfs.Replicas(1), SizeIs(4));
  Must(WriteAll(file, data, {.overwrite = true}));
  // A file closes once two replicas are reported.
  ASSERT_TRUE(test::Eventually([&] {
    return std::ranges::all_of(Must(fs.BlockLocations(file.path)),
                               [](const BlockLocation& block) { return block.hosts.size() == 3; });
  }));
  for (const BlockLocation& block : Must(From(2).fs->BlockLocations(file.path))) {
    EXPECT_THAT(block.hosts, testing::ElementsAre("127.0.0.3", testing::_, testing::_));
  }
}

TEST_F(HdfsClientTest, ListsAcrossPagesAndReportsKindsOfError) {
  for (int i = 0; i < 10; ++i) Must(WriteAll(hdfs.At(fmt::format("/folder/{}", i)), ""));
  const std::vector<FileStatus> listing = Must(fs.List("/folder"));
  ASSERT_THAT(listing, SizeIs(10));
  EXPECT_EQ(listing[9].path, "/folder/9");
  EXPECT_EQ(listing[9].mode, 0644);
  EXPECT_EQ(Must(fs.List("/folder/3")).at(0).path, "/folder/3");
  EXPECT_THAT(fs.Stat("/no"), FailsWith(ErrorKind::kNotFound, "/no"));
  EXPECT_THAT(fs.List("/no"), FailsWith(ErrorKind::kNotFound, "/no"));
  EXPECT_THAT(fs.Open("/no"), FailsWith(ErrorKind::kNotFound, "/no"));
  EXPECT_THAT(fs.Delete("/no", true), FailsWith(ErrorKind::kNotFound, "/no"));
  EXPECT_THAT(fs.Delete("/folder", false), FailsWith(ErrorKind::kDirectoryNotEmpty, "/folder"));
  EXPECT_THAT(fs.Create("/folder/1", {}), FailsWith(ErrorKind::kAlreadyExists, "/folder/1"));
  EXPECT_THAT(fs.Rename("/folder/1", "/folder/2", false),
              FailsWith(ErrorKind::kAlreadyExists, "/folder/2"));
  EXPECT_THAT(fs.Create("/odd", {.block_size = 1000}),
              FailsWith(ErrorKind::kInvalidArgument, "multiple"));
}

TEST_F(HdfsClientTest, ReadsThroughDamageWhileAnyReplicaHasEachChunk) {
  Must(WriteAll(file, data));
  for (int node = 0; node < 3; ++node) FlipByte(hdfs.Replicas(node).at(1), 1000 * (node + 1));
  for (int node = 0; node < 3; ++node) EXPECT_TRUE(Must(ReadAll(From(node))) == data);

  for (int node = 0; node < 3; ++node) FlipByte(hdfs.Replicas(node).at(2), 7);
  EXPECT_THAT(ReadAll(file), FailsWith(ErrorKind::kChecksum, file.path));
  const std::string salvaged = ReadNext(*Must(fs.OpenUnverified(file.path)), data.size());
  EXPECT_EQ(salvaged.at(2 * kBlock + 7), data[2 * kBlock + 7] ^ 1);
}

TEST_F(HdfsClientTest, ReadsPastTruncatedAndMissingReplicas) {
  Must(WriteAll(file, data));
  std::filesystem::resize_file(hdfs.Replicas(0).at(0), 30'000);
  std::filesystem::remove(hdfs.Replicas(0).at(1));
  EXPECT_TRUE(Must(ReadAll(From(0))) == data);
}

TEST_F(HdfsClientTest, ReadsOnAsDataNodesStopAndNamesThemWhenNoneIsLeft) {
  Must(WriteAll(file, data));
  const Location near_first = From(0);
  const auto reader = Must(near_first.fs->Open(file.path));
  std::string read = ReadNext(*reader, 100);
  hdfs.StopDataNode(0);
  hdfs.StopDataNode(1);
  EXPECT_TRUE(read + ReadNext(*reader, data.size()) == data);
  hdfs.StopDataNode(2);
  EXPECT_THAT(ReadAll(file), FailsWith(ErrorKind::kBlockMissing, "DataNode 127.0.0.3"));
}

TEST_F(HdfsClientTest, NeverMixesTwoFilesThatHadOneName) {
  Must(WriteAll(file, data));
  const auto reader = Must(fs.Open(file.path));
  Must(WriteAll(file, test::SeededBytes(data.size(), 9), {.overwrite = true}));
  for (int node = 0; node < 3; ++node) {
    ASSERT_TRUE(test::Eventually([&] { return hdfs.Replicas(node).size() == 4; }));
  }
  std::string buffer(10, '\0');
  EXPECT_THAT(reader->Read(buffer), FailsWith(ErrorKind::kIo, "was replaced"));
}

TEST_F(HdfsClientTest, WritesAroundANodeThatTheNameNodeStillTrusts) {
  hdfs.StopDataNode(1);
  Must(WriteAll(file, data));
  EXPECT_THAT(hdfs.Replicas(0), SizeIs(4));
  EXPECT_THAT(hdfs.Replicas(2), SizeIs(4));
  EXPECT_TRUE(Must(ReadAll(file)) == data);

  hdfs.StopDataNode(0);
  hdfs.StopDataNode(2);
  EXPECT_THAT(MessageOf(WriteAll(hdfs.At("/other"), data)),
              testing::AllOf(testing::HasSubstr("127.0.0.1"), testing::HasSubstr("127.0.0.3")));
}

TEST_F(HdfsClientTest, ReadsAtAnyPositionWithoutMovingOrConnectingAgain) {
  Must(WriteAll(file, data, {.replication = 1, .block_size = 4 * kBlock}));
  const auto reader = Must(fs.Open(file.path));
  std::mt19937_64 random(1);
  std::set<std::string> sockets;
  for (int i = 0; i < 100; ++i) {
    const size_t position = random() % (data.size() + 1);
    std::string bytes(random() % 40'000 + 1, '\0');
    const size_t count = Must(reader->ReadAt(static_cast<int64_t>(position), bytes));
    ASSERT_TRUE(bytes.substr(0, count) == data.substr(position, bytes.size())) << position;
    sockets.merge(OpenSockets());
  }
  EXPECT_LT(sockets.size(), OpenSockets().size() + 20);
  EXPECT_EQ(ReadNext(*reader, 10), data.substr(0, 10));
}

TEST_F(HdfsClientTest, DamageThatAReaderMeetsIsRepaired) {
  Must(WriteAll(file, "precious"));
  FlipByte(hdfs.Replicas(0).at(0), 3);
  EXPECT_EQ(Must(ReadAll(From(0))), "precious");
  ASSERT_TRUE(
      test::Eventually([&] { return Must(fs.BlockLocations(file.path))[0].hosts.size() == 3; }));
  hdfs.StopDataNode(1);
  hdfs.StopDataNode(2);
  EXPECT_EQ(Must(ReadAll(file)), "precious");
}

TEST_F(HdfsClientTest, TheCompositeChecksumIsTheCrcOfTheDataWhateverTheBlocks) {
  const Location composite = hdfs.At("/", {{"dfs.checksum.combine.mode", "COMPOSITE_CRC"}});
  FileChecksum expected{.algorithm = "COMPOSITE-CRC32C"};
  AppendBigEndian(expected.bytes, Crc32c(data));
  Must(WriteAll(file, data));
  Must(WriteAll(hdfs.At("/same"), data));
  Must(WriteAll(hdfs.At("/wide"), data, {.block_size = 2 * kBlock}));
  hdfs.StopDataNode(0);
  EXPECT_EQ(Must(composite.fs->Checksum(file.path)), expected);
  EXPECT_EQ(Must(composite.fs->Checksum("/wide")), expected);

  EXPECT_EQ(Must(fs.Checksum(file.path)).algorithm, "MD5-of-128MD5-of-512CRC32C");
  EXPECT_EQ(Must(fs.Checksum(file.path)), Must(fs.Checksum("/same")));
  EXPECT_NE(Must(fs.Checksum(file.path)), Must(fs.Checksum("/wide")));
}

TEST_F(HdfsClientTest, ReadsAnOpenFileAsFarAsItIsAcknowledged) {
  const auto writer = Must(fs.Create(file.path, {}));
  Must(writer->Write(data.substr(0, kBlock + 20'000)));
  EXPECT_TRUE(
      test::Eventually([&] { return Must(ReadAll(file)) == data.substr(0, kBlock + 16'384); }));
}

TEST_F(HdfsClientTest, DeletingAFileFreesItsReplicasEvenUnfinishedOnes) {
  const auto writer = Must(fs.Create(file.path, {}));
  Must(writer->Write(data));
  Must(fs.Delete("/folder", true));
  EXPECT_FALSE(writer->Close().ok());
  for (int node = 0; node < 3; ++node) {
    EXPECT_TRUE(test::Eventually([&] { return hdfs.Replicas(node).empty(); }));
  }
}

TEST_F(HdfsClientTest, AWriteGoesOnAcrossARestartOfTheNameNode) {
  const auto writer = Must(fs.Create(file.path, {}));
  Must(writer->Write(data.substr(0, 2 * kBlock + 10)));
  hdfs.StopNameNode();
  hdfs.StartNameNode();
  Must(writer->Write(data.substr(2 * kBlock + 10)));
  Must(writer->Close());
  EXPECT_TRUE(Must(ReadAll(file)) == data);
}

TEST_F(HdfsClientTest, ADataNodeWaitsForItsNameNodeAndMayChangeAddress) {
  Must(WriteAll(From(0), data, {.replication = 1}));
  hdfs.StopDataNode(0);
  hdfs.StopNameNode();
  hdfs.StartDataNode(0);
  hdfs.StartNameNode();
  hdfs.AwaitReady(3);
  EXPECT_TRUE(Must(ReadAll(file)) == data);
}

TEST(IdleWriterTest, OutlastsTheTimeoutsOfItsPipelineAndLease) {
  const test::TempDir dir;
  const SmallHdfs hdfs(
      dir.path(), 2,
      {{"dfs.client.socket-timeout", "2s"}, {"dfs.namenode.lease-hard-limit-sec", "3"}});
  const Location file = hdfs.At("/idle");
  const auto writer = Must(file.fs->Create(file.path, {}));
  Must(writer->Write("before "));
  const MonoTime limits_passed = RealClock().Now() + 4s;
  ASSERT_TRUE(test::Eventually([&] { return RealClock().Now() > limits_passed; }));
  Must(writer->Write("after"));
  Must(writer->Close());
  EXPECT_EQ(Must(ReadAll(file)), "before after");
}

}  // namespace
}  // namespace tusk::fs
