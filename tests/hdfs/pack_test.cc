// Packing and unpacking small files on HDFS.

#include "io/sequence_file/pack.h"

#include "fs/file_util.h"
#include "tests/hdfs/small_hdfs.h"

namespace tusk::io {
namespace {

using test::Must;

TEST(HdfsPackTest, RoundTripsAndLeavesOnlyItsOutputs) {
  const test::TempDir dir;
  const test::SmallHdfs hdfs(dir.path(), 1, {{"dfs.replication", "1"}});
  const fs::Location root = hdfs.At("/");
  const std::string large = test::SeededBytes(3 * test::SmallHdfs::kBlockBytes, 1);
  Must(fs::WriteAll(root.Child("in/empty"), ""));
  Must(fs::WriteAll(root.Child("in/sub/large"), large));

  EXPECT_EQ(Must(PackFiles(std::vector{root.Child("in")}, root.Child("p.seq"), {})).files, 2);
  EXPECT_EQ(Must(UnpackFiles(root.Child("p.seq"), root.Child("out"), {})).files, 2);
  EXPECT_EQ(Must(fs::ReadAll(root.Child("out/empty"))), "");
  EXPECT_TRUE(Must(fs::ReadAll(root.Child("out/sub/large"))) == large);
  EXPECT_THAT(Must(root.fs->List("/")), testing::SizeIs(3));
}

}  // namespace
}  // namespace tusk::io
