#include <random>

#include "io/codec/streams.h"
#include "io/text_split.h"
#include "tests/io/has_lzo.h"
#include "tests/io/string_reader.h"
#include "tests/support/test_cluster.h"

namespace tusk::io {
namespace {

using test::FailsWith;
using test::Must;

constexpr size_t kLimit = 64 * kMiB;

std::string NumberedLines(int count, std::string_view ending = "\n") {
  std::string text;
  for (int i = 0; i < count; ++i) text += fmt::format("{}{}", i * 7919 % 100003, ending);
  return text;
}

std::string Through(const std::string& command, std::string_view input) {
  const test::CommandResult result =
      test::RunningCommand({"/bin/sh", "-c", command}, {}, input).Wait();
  EXPECT_EQ(result.exit_code, 0) << command << result.err;
  return result.out;
}

absl::StatusOr<std::string> Decode(const Codec& codec, std::string_view bytes) {
  StringReader file(bytes);
  const std::unique_ptr<fs::Reader> reader = Decompressing(codec, file);
  std::string text;
  for (std::string piece(70'001, '\0');;) {
    ASSIGN_OR_RETURN(const size_t got, reader->Read(piece));
    if (got == 0) return text;
    text.append(piece, 0, got);
  }
}

class CodecTest : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (codec_.suffix().starts_with(".lzo") && !test::HasLzo()) GTEST_SKIP();
  }

  std::string Encode(std::string_view data) const {
    std::string bytes;
    Must(codec_.Compress(data, bytes));
    return bytes;
  }

  const Codec& codec_ = *Must(CodecNamed(GetParam()));
};

TEST_P(CodecTest, StreamsEndToEndRoundTrip) {
  std::string text;
  std::string bytes;
  for (const std::string& part :
       {std::string(), NumberedLines(90'000), std::string(), test::SeededBytes(300'000, 1),
        std::string(600'000, 'x'), std::string("y")}) {
    text += part;
    bytes += Encode(part);
  }
  EXPECT_TRUE(Must(Decode(codec_, bytes)) == text);
  std::string whole;
  ASSERT_OK(codec_.Decompress(bytes, whole, text.size()));
  EXPECT_TRUE(whole == text);
  EXPECT_THAT(codec_.Decompress(bytes, whole, text.size() - 1),
              FailsWith(ErrorKind::kCorrupt, "expands"));
  EXPECT_EQ(CodecOfPath("/a/b" + codec_.suffix()), &codec_);
}

TEST_P(CodecTest, InputAndOutputMayBreakAnywhere) {
  const std::string text = NumberedLines(40);
  const std::string bytes = Encode(text) + Encode("") + Encode("a") + Encode(text);
  std::mt19937 random(1);
  for (int round = 1; round < 200; ++round) {
    const std::unique_ptr<Decompressor> decompressor = codec_.TakeDecompressor();
    std::string decoded;
    std::string_view left = bytes;
    for (int steps = 0; !left.empty() || !decompressor->IsBetweenStreams(); ++steps) {
      ASSERT_LT(steps, 10'000);
      std::string buffer(1 + random() % round, '\0');
      std::span<char> out(buffer);
      std::string_view in = left.substr(0, 1 + random() % round);
      left.remove_prefix(in.size());
      ASSERT_OK(decompressor->Step(in, out));
      left = {left.data() - in.size(), left.size() + in.size()};
      decoded.append(buffer.data(), out.data());
    }
    ASSERT_EQ(decoded, fmt::format("{0}a{0}", text)) << round;
  }
}

TEST_P(CodecTest, EveryCutIsAnError) {
  const std::string bytes = Encode(NumberedLines(40));
  for (size_t size = 1; size < bytes.size(); ++size) {
    EXPECT_THAT(Decode(codec_, bytes.substr(0, size)), FailsWith(ErrorKind::kCorrupt, "byte"))
        << size;
  }
}

INSTANTIATE_TEST_SUITE_P(All, CodecTest,
                         testing::Values("deflate", "gzip", "bzip2", "zstandard", "snappy", "lz4",
                                         "lzop", "lzo"),
                         [](const auto& name) { return std::string(name.param); });

TEST(CodecCommandTest, TheUsualCommandsAgreeAndDamageIsFound) {
  const std::string text = NumberedLines(60'000) + test::SeededBytes(300'000, 2);
  for (const auto& [name, command] :
       {std::pair("gzip", "gzip"), {"bzip2", "bzip2"}, {"zstandard", "zstd"}, {"lzop", "lzop"}}) {
    const Codec& codec = *Must(CodecNamed(name));
    if (codec.suffix() == ".lzo" && !test::HasLzo()) continue;
    std::string ours;
    ASSERT_OK(codec.Compress(text, ours));
    EXPECT_TRUE(Through(fmt::format("{} -dc", command), ours) == text) << name;
    EXPECT_TRUE(Must(Decode(codec, Through(fmt::format("{} -c", command), text))) == text) << name;
    ours[ours.size() / 2] ^= 1;
    EXPECT_THAT(Decode(codec, ours), FailsWith(ErrorKind::kCorrupt, "byte")) << name;
  }
  std::string decoded;
  ASSERT_OK(Must(CodecNamed("lz4"))->Decompress(Through("lz4 -c", text), decoded, kLimit));
  EXPECT_TRUE(decoded == text);
}

absl::StatusOr<std::string> JoinSplits(const std::string& bytes, int64_t split_size,
                                       const std::string& delimiter, std::string_view ending) {
  std::string text;
  for (int64_t start = 0; start < std::ssize(bytes); start += split_size) {
    StringReader file(bytes);
    TextSplit split({.path = "a.bz2"}, file, start, std::min(split_size, file.length() - start),
                    {.delimiter = delimiter});
    for (std::string_view line; split.lines().Next(line);) text.append(line).append(ending);
    RETURN_IF_ERROR(split.lines().status());
  }
  return text;
}

TEST(Bzip2SplitTest, SplitsGiveEachLineOnceWhereverBlocksEnd) {
  const Codec& bzip2 = *Must(CodecNamed("bzip2"));
  for (const std::string ending : {"\n", "\r", "\r\n", "<|>"}) {
    // Each stream is one block, and these end at every point of a line and of its ending.
    const std::string text = NumberedLines(30, ending);
    std::string bytes;
    for (size_t at = 0, step = 0; at < text.size(); at += step++ % 12) {
      ASSERT_OK(bzip2.Compress(text.substr(at, step % 12), bytes));
    }
    for (const int64_t split_size : {1, 3, 29, 100, 777}) {
      EXPECT_EQ(Must(JoinSplits(bytes, split_size, ending == "<|>" ? ending : "", ending)), text)
          << split_size;
    }
  }
  EXPECT_FALSE(Must(IsSplittable({.path = "a.bz2"}, "aba")));
}

TEST(Bzip2SplitTest, UnalignedBlocksAreFoundAndNoDamageIsSkipped) {
  const std::string text = NumberedLines(90'000);
  const std::string bytes = Through("bzip2 -1 -c", text);
  EXPECT_TRUE(Must(JoinSplits(bytes, 10'000, "", "\n")) == text);
  for (size_t at = 5; at < bytes.size() - 10; at += bytes.size() / 7) {
    std::string damaged = bytes;
    damaged[at] ^= 4;
    EXPECT_THAT(JoinSplits(damaged, 10'000, "", "\n"), FailsWith(ErrorKind::kCorrupt, "bzip2"))
        << at;
    EXPECT_THAT(JoinSplits(bytes.substr(0, at + 1), 10'000, "", "\n"),
                FailsWith(ErrorKind::kCorrupt, "cut short"))
        << at;
  }
}

}  // namespace
}  // namespace tusk::io
