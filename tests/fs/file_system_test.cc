#include "fs/file_system.h"

#include <random>
#include <set>

#include "fs/file_util.h"
#include "fs/glob.h"
#include "fs/paths.h"
#include "fs/trash.h"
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

  std::set<std::string> NamesOnDisk() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(dir.path())) {
      names.insert(entry.path().filename());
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

TEST_F(LocalFileSystemTest, WritesCrcFilesInHadoopsFormatAndReadsTheirChunkSizeBack) {
  FileSystems small_chunks(test::MakeConfiguration({{"file.bytes-per-checksum", "9"}}));
  Must(WriteAll(Must(small_chunks.Resolve(dir / "f")), "123456789a"));
  // The CRC32s of "123456789" and of "a".
  EXPECT_EQ(test::ReadFile(dir / ".f.crc"),
            std::string("crc\0\0\0\0\x09\xcb\xf4\x39\x26\xe8\xb7\xbe\x43", 16));
  EXPECT_EQ(Must(ReadAll(root.Child("f"))), "123456789a");
}

TEST_F(LocalFileSystemTest, ACrcFileIsHiddenAndFollowsItsFile) {
  Must(WriteAll(root.Child("a"), "a"));
  Must(WriteAll(root.Child("b"), "b"));
  EXPECT_THAT(Match("*"), ElementsAre("a", "b"));
  Must(fs.Rename(dir / "a", dir / "c", false));
  EXPECT_THAT(NamesOnDisk(), ElementsAre(".b.crc", ".c.crc", "b", "c"));
  test::WriteFile(dir / "plain", "unchecked");
  Must(fs.Rename(dir / "plain", dir / "b", true));
  Must(fs.Delete(dir / "c", false));
  EXPECT_THAT(NamesOnDisk(), ElementsAre("b"));
}

TEST_F(LocalFileSystemTest, SaysWhenAFileWasEditedAfterItsCrcFile) {
  const Location file = root.Child("f");
  Must(WriteAll(file, "original"));
  const auto written = std::filesystem::last_write_time(file.path);
  for (const char* edit : {"0riginal", "", "original!"}) {
    test::WriteFile(file.path, edit);
    std::filesystem::last_write_time(file.path, written + 1min);
    EXPECT_THAT(ReadAll(file),
                FailsWith(ErrorKind::kChecksum, "has been edited since " + dir / ".f.crc"));
    EXPECT_THAT(fs.Append(file.path), FailsWith(ErrorKind::kChecksum, "edited"));
  }
  std::filesystem::last_write_time(file.path, written);
  EXPECT_THAT(ReadAll(file), FailsWith(ErrorKind::kChecksum, "damaged"));
  EXPECT_EQ(Must(fs.OpenUnverified(file.path))->length(), 9);
  test::WriteFile(dir / ".f.crc", "something else");
  EXPECT_THAT(ReadAll(file), FailsWith(ErrorKind::kCorrupt, "not a checksum file"));
}

TEST_F(LocalFileSystemTest, TheRawFileSystemKnowsNothingOfCrcFiles) {
  FileSystems raw(
      test::MakeConfiguration({{"fs.file.impl", "org.apache.hadoop.fs.RawLocalFileSystem"}}));
  const Location raw_root = Must(raw.Resolve(root.path));
  Must(WriteAll(root.Child("checked"), "old"));
  test::WriteFile(dir / "checked", "new");
  Must(Copy(raw_root.Child("checked"), raw_root.Child("raw")));
  EXPECT_THAT(NamesOnDisk(), ElementsAre(".checked.crc", "checked", "raw"));
  EXPECT_EQ(Must(raw_root.fs->List(root.path)).size(), 3);
  EXPECT_THAT(Configuration().With({{"fs.file.impl", "com.example.Other"}}),
              FailsWith(ErrorKind::kInvalidArgument, "RawLocalFileSystem"));
}

TEST_F(LocalFileSystemTest, ChecksumsKeepUpWithAppendsFlushesAndTruncates) {
  std::mt19937_64 random(1);
  const Location file = root.Child("f");
  std::string expected;
  Must(WriteAll(file, ""));
  for (int round = 0; round < 40; ++round) {
    const std::string bytes = test::SeededBytes(random() % (round % 2 == 0 ? 90'000 : 600), round);
    const auto writer = Must(fs.Append(file.path));
    Must(writer->Write(bytes));
    Must(writer->Flush());
    expected += bytes;
    ASSERT_TRUE(Must(ReadAll(file)) == expected);
    Must(writer->Close());
    expected.resize(expected.size() - random() % (bytes.size() + 1));
    Must(fs.Truncate(file.path, std::ssize(expected)));

    const size_t position = random() % (expected.size() + 1);
    std::string part(random() % 70'000, '\0');
    part.resize(Must(Must(fs.Open(file.path))->ReadAt(static_cast<int64_t>(position), part)));
    ASSERT_TRUE(part == expected.substr(position, part.size()));
    ASSERT_TRUE(Must(ReadAll(file)) == expected);
  }
  expected.at(expected.size() / 2) ^= 1;
  test::WriteFile(file.path, expected);
  EXPECT_THAT(ReadAll(file), FailsWith(ErrorKind::kChecksum, file.path));
}

TEST_F(LocalFileSystemTest, TheTrashKeepsAFileForItsWholeIntervalAndNoLonger) {
  test::SimulatedClock clock;
  const auto expire = [&](Duration interval) { Must(ExpireTrash(fs, root.path, interval, clock)); };
  expire(1h);
  test::WriteFile(dir / ".Trash/notes/mine", "");
  for (const char* name : {"first", "same-second"}) {
    test::WriteFile(dir / ".Trash/Current/" + name, "");
    expire(1h);
  }
  clock.Advance(1h);
  test::WriteFile(dir / ".Trash/Current/later", "");
  expire(1h);
  EXPECT_EQ(Match(".Trash/[0-9]*/*").size(), 3);
  clock.Advance(1s);
  expire(1h);
  EXPECT_THAT(Match(".Trash/[0-9]*/*"), ElementsAre(testing::EndsWith("/later")));
  test::WriteFile(dir / ".Trash/Current/last", "");
  expire(0s);
  EXPECT_THAT(Match(".Trash/*"), ElementsAre(".Trash/notes"));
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
