#include "io/codec/lzo_index.h"

#include <random>
#include <set>

#include "common/bytes.h"
#include "io/text_split.h"
#include "tests/io/has_lzo.h"
#include "tests/support/test_cluster.h"

namespace tusk::io {
namespace {

using test::FailsWith;
using test::Must;

constexpr size_t kHeaderBytes = 38;  // As Tusk writes it.
constexpr size_t kEndBytes = 4;

std::string Lines(int count, std::string_view ending = "\n") {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format("{}{}", i * 7919 % 100003, ending);
  return text;
}

std::string Lzop(std::string_view text) {
  std::string bytes;
  Must(Must(CodecNamed("lzop"))->Compress(text, bytes));
  return bytes;
}

// Blocks of 1 to 12 bytes, in a few streams, some of which are empty.
std::string InTinyBlocks(std::string_view text, std::mt19937& random) {
  std::string bytes = Lzop("");
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, 1 + random() % 12);
    text.remove_prefix(piece.size());
    if (random() % 8 == 0) bytes += Lzop("") + Lzop("");
    bytes.replace(bytes.size() - kEndBytes, kEndBytes, Lzop(piece).substr(kHeaderBytes));
  }
  return bytes;
}

class LzoIndexTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!test::HasLzo()) GTEST_SKIP();
  }

  std::string Store(std::string_view bytes) const {
    test::WriteFile(file.path, bytes);
    Must(WriteLzoIndex(file));
    return test::ReadFile(index);
  }

  // The lines of the splits that start at 0 and at each of `cuts`.
  absl::StatusOr<std::string> Join(std::set<int64_t> cuts, const std::string& ending = "\n") const {
    cuts.erase(0);
    cuts.insert(Must(file.fs->Stat(file.path)).length);
    std::string text;
    for (int64_t start = 0; const int64_t end : cuts) {
      const auto reader = Must(file.fs->Open(file.path));
      TextSplit split(file, *reader, start, end - start,
                      {.delimiter = ending == "<|>" ? ending : "", .read_bytes = read_bytes});
      for (std::string_view line; split.lines().Next(line);) text.append(line).append(ending);
      RETURN_IF_ERROR(split.lines().status());
      start = end;
    }
    return text;
  }

  const test::TempDir dir;
  const fs::Location file = Must(fs::FileSystems(test::MakeConfiguration()).Resolve(dir / "a.lzo"));
  const std::string index = dir / "a.lzo.index";
  size_t read_bytes = 256 * kKiB;
};

TEST_F(LzoIndexTest, AnySplitsGiveEachLineOnceWhereverBlocksEnd) {
  std::mt19937 random(1);
  for (const std::string ending : {"\n", "\r", "\r\n", "<|>"}) {
    const std::string text = Lines(20, ending) + ending + Lines(3, ending);
    for (int round = 0; round < 40; ++round) {
      const std::string bytes = InTinyBlocks(text, random);
      Store(bytes);
      std::set<int64_t> cuts;
      for (int64_t at = 0; at < std::ssize(bytes); ++at) {
        if (random() % (1 + round * round) == 0) cuts.insert(at);
      }
      read_bytes = 1 + random() % 40;
      ASSERT_EQ(Must(Join(cuts, ending)), text) << round;
    }
  }
}

TEST_F(LzoIndexTest, SplitsTheLzopCommandsFiles) {
  const std::string text = Lines(200'000);
  for (const std::string options : {"", "--crc32", "--no-checksum"}) {
    const std::string bytes =
        test::RunningCommand({"/bin/sh", "-c", "lzop -c " + options}, {}, text).Wait().out;
    EXPECT_EQ(Store(bytes).size(), 5 * sizeof(int64_t));
    EXPECT_TRUE(Must(Join({7, 100'000, 100'001, 500'000})) == text) << options;
  }
}

TEST_F(LzoIndexTest, HoldsBigEndianOffsetsAndMakesTheFileSplittable) {
  test::WriteFile(file.path, Lzop("a") + Lzop("b"));
  EXPECT_FALSE(Must(IsSplittable(file, "")));
  EXPECT_THAT(Join({40}), FailsWith(ErrorKind::kCorrupt, "it is missing"));
  EXPECT_EQ(Must(WriteLzoIndex(file)), 2);
  EXPECT_EQ(test::ReadFile(index), std::string_view("\0\0\0\0\0\0\0\x26\0\0\0\0\0\0\0\x5d", 16));
  EXPECT_TRUE(Must(IsSplittable(file, "")));
  EXPECT_FALSE(Must(IsSplittable(file, "aba")));
  EXPECT_TRUE(IsIndexFile(index));
  EXPECT_FALSE(IsIndexFile("/a.index"));
  for (const std::string& empty : {std::string(), Lzop("")}) {
    EXPECT_EQ(Store(empty), "");
    EXPECT_TRUE(Must(IsSplittable(file, "")));
  }
  EXPECT_EQ(Must(Join({20})), "");
}

TEST_F(LzoIndexTest, EveryChangeToTheIndexIsAnErrorWithTheRemedy) {
  std::mt19937 random(2);
  const std::string good = Store(InTinyBlocks(Lines(12), random));
  std::filesystem::remove(dir / ".a.lzo.index.crc");
  for (size_t at = 0; at < good.size(); ++at) {
    std::string flipped = good;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << random() % 8);
    for (const std::string& bad :
         {flipped, good.substr(0, at), std::string(good).erase(at / 8 * 8, 8)}) {
      test::WriteFile(index, bad);
      EXPECT_THAT(Join({50, 100, 200}), FailsWith(ErrorKind::kCorrupt, "tusk lzo-index")) << at;
    }
  }
}

TEST_F(LzoIndexTest, AStaleIndexIsRefusedBeforeAnyTaskRuns) {
  const std::string bytes = Lzop(Lines(100'000));
  Store(bytes);
  for (const std::string& other : {bytes + Lzop("x"), Lzop(Lines(9)), Lzop(Lines(200'000))}) {
    test::WriteFile(file.path, other);
    EXPECT_THAT(IsSplittable(file, ""), FailsWith(ErrorKind::kCorrupt, "tusk lzo-index"));
  }
}

TEST_F(LzoIndexTest, ACutFileIsNotIndexed) {
  const std::string bytes = Lzop(Lines(5));
  for (size_t size = 1; size < bytes.size(); ++size) {
    test::WriteFile(file.path, bytes.substr(0, size));
    EXPECT_THAT(WriteLzoIndex(file), FailsWith(ErrorKind::kCorrupt, "cut short")) << size;
  }
  EXPECT_FALSE(std::filesystem::exists(index));
}

}  // namespace
}  // namespace tusk::io
