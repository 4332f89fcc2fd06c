#include "fs/file_system.h"

#include "fs/file_util.h"
#include "fs/glob.h"
#include "fs/paths.h"
#include "tests/support/testing.h"

namespace tusk::fs {
namespace {

using test::FailsWith;
using test::Must;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(PathsTest, SplitAndJoinAtTheRootToo) {
  EXPECT_EQ(JoinPath("/", "a"), "/a");
  EXPECT_EQ(JoinPath("/a", "/b/c"), "/a/b/c");
  EXPECT_EQ(ParentPath("/a"), "/");
  EXPECT_EQ(ParentPath("/"), "/");
  EXPECT_EQ(BaseName("/a/b"), "b");
  EXPECT_EQ(NormalizePath("//a/./b/../../../c/"), "/c");
  EXPECT_EQ(NormalizePath("a/../../b"), "../b");
  EXPECT_TRUE(IsWithin("/a/b", "/a"));
  EXPECT_TRUE(IsWithin("/a", "/"));
  EXPECT_FALSE(IsWithin("/ab", "/a"));
}

TEST(ResolveTest, CompletesANameFromTheDefaultFileSystem) {
  FileSystems file_systems(test::MakeConfiguration({{"fs.defaultFS", "hdfs://nn:9000"}}), "ada");
  for (const auto& [name, uri] : Settings{{"/a/../b/", "hdfs://nn:9000/b"},
                                          {"in", "hdfs://nn:9000/user/ada/in"},
                                          {"hdfs:///100%20", "hdfs://nn:9000/100%20"},
                                          {"hdfs://other", "hdfs://other:8020/"},
                                          {"hdfs://[::1]/a", "hdfs://[::1]:8020/a"},
                                          {"file:/a#b", "file:///a#b"}}) {
    EXPECT_EQ(Must(file_systems.Resolve(name)).Uri(), uri);
  }
  EXPECT_EQ(Must(file_systems.Resolve("/a")).fs, Must(file_systems.Resolve("hdfs://nn:9000/b")).fs);
  EXPECT_THAT(file_systems.Resolve("s3a://b/k"), FailsWith(ErrorKind::kUnsupported, "s3a"));
  EXPECT_THAT(file_systems.Resolve("file://tmp/a"), FailsWith(ErrorKind::kInvalidPath, "file:///"));
  EXPECT_THAT(file_systems.Resolve(""), FailsWith(ErrorKind::kInvalidPath, "empty"));
}

TEST(ResolveTest, IsLocalWithoutConfiguration) {
  FileSystems file_systems(Configuration{});
  EXPECT_EQ(Must(file_systems.Resolve("in")).path, std::filesystem::current_path() / "in");
  EXPECT_THAT(file_systems.Resolve("hdfs:///a"),
              FailsWith(ErrorKind::kInvalidPath, "fs.defaultFS"));
}

class LocalFileSystemTest : public testing::Test {
 protected:
  std::vector<std::string> Match(const std::string& pattern) const {
    std::vector<std::string> names;
    for (const FileStatus& found : Must(Glob(root.Child(pattern)))) {
      names.push_back(found.path.substr(root.path.size() + 1));
    }
    return names;
  }

  const test::TempDir dir;
  FileSystems file_systems{Configuration()};
  const Location root = Must(file_systems.Resolve(dir.path().native()));
  FileSystem& fs = *root.fs;
};

TEST_F(LocalFileSystemTest, KeepsTheOrderOfSmallAndLargeWrites) {
  const std::string data = test::SeededBytes(2'000'000, 1);
  const auto writer = Must(fs.Create(dir / "new/file", {}));
  for (size_t at = 0, size = 1; at < data.size(); at += size, size = size * 7 % 200'003) {
    Must(writer->Write(std::string_view(data).substr(at, size)));
  }
  Must(writer->Close());
  EXPECT_FALSE(writer->Write("late").ok());
  Must(Copy(root.Child("new/file"), root.Child("copy")));
  EXPECT_TRUE(Must(ReadAll(root.Child("copy"))) == data);
}

TEST_F(LocalFileSystemTest, ReplacesNothingUnlessAsked) {
  Must(WriteAll(root.Child("a"), "a"));
  Must(WriteAll(root.Child("b"), "b"));
  Must(fs.MakeDirectories(dir / "full/empty", 0777));
  EXPECT_THAT(WriteAll(root.Child("a"), "x"), FailsWith(ErrorKind::kAlreadyExists, dir / "a"));
  EXPECT_THAT(fs.Rename(dir / "a", dir / "b", false), FailsWith(ErrorKind::kAlreadyExists, ""));
  EXPECT_THAT(fs.MakeDirectories(dir / "a", 0777), FailsWith(ErrorKind::kAlreadyExists, ""));
  EXPECT_THAT(fs.Delete(dir / "full", false), FailsWith(ErrorKind::kDirectoryNotEmpty, ""));
  Must(fs.Rename(dir / "a", dir / "b", true));
  EXPECT_EQ(test::ReadFile(dir / "b"), "a");
}

TEST_F(LocalFileSystemTest, DeleteDoesNotFollowLinks) {
  test::WriteFile(dir / "kept/file", "x");
  test::WriteFile(dir / "doomed/file", "x");
  std::filesystem::create_directory_symlink(dir / "kept", dir / "doomed/link");
  std::filesystem::create_directory_symlink(dir / "kept", dir / "link");
  Must(fs.Delete(dir / "doomed", true));
  Must(fs.Delete(dir / "link", true));
  EXPECT_THAT(Match("*/*"), ElementsAre("kept/file"));
  EXPECT_THAT(fs.Delete(dir / "link", true), FailsWith(ErrorKind::kNotFound, "link"));
}

TEST_F(LocalFileSystemTest, GlobsFollowHadoopsRules) {
  for (const char* name : {".h", "a1", "a22", "b*", "ü1", "d/x.txt", "d/xytxt", "e/f/y.txt"}) {
    test::WriteFile(dir / name, "");
  }
  EXPECT_THAT(Match("*"), ElementsAre(".h", "a1", "a22", "b*", "d", "e", "ü1"));
  EXPECT_THAT(Match("?1"), ElementsAre("a1", "ü1"));
  EXPECT_THAT(Match("[a-b]?"), ElementsAre("a1", "b*"));
  EXPECT_THAT(Match("[^a.b]?"), ElementsAre("ü1"));
  EXPECT_THAT(Match("[!ü]1"), ElementsAre("a1"));
  EXPECT_THAT(Match("b\\*"), ElementsAre("b*"));
  EXPECT_THAT(Match("*/*.txt"), ElementsAre("d/x.txt"));
  EXPECT_THAT(Match("{e/f/*,a{1,22,3},a1}"), ElementsAre("a1", "a22", "e/f/y.txt"));
  EXPECT_THAT(Match("a1/*"), IsEmpty());
  EXPECT_THAT(Match("missing/*"), IsEmpty());
  for (const char* pattern : {"[a", "{a,b", "a\\", "[z-a]"}) {
    EXPECT_THAT(Glob(root.Child(pattern)), FailsWith(ErrorKind::kInvalidPath, "Illegal file"));
  }
}

}  // namespace
}  // namespace tusk::fs
