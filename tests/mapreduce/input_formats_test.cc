// Input formats, however their files are saved and split.
#include <random>

#include "mapreduce/formats/binary.h"
#include "mapreduce/formats/csv.h"
#include "mapreduce/formats/lines.h"
#include "tests/support/testing.h"

namespace tusk {
namespace {

using test::FailsWith;
using test::Must;
using testing::ElementsAre;
using Records = std::vector<std::string>;

class InputFormatTest : public testing::Test {
 protected:
  // Reads `contents` in splits of about that size, where the format allows them.
  template <typename Format>
  absl::StatusOr<Records> Read(const std::string& contents, const Settings& settings = {},
                               int64_t split_bytes = 1'000'000) {
    test::WriteFile(dir_ / "f", contents);
    const Configuration configuration = test::MakeConfiguration(settings);
    const fs::Location location = Must(file_systems_.Resolve(dir_ / "f"));
    const int64_t size = std::ssize(contents);
    const auto with = [&](int64_t start, int64_t end, const auto& use) {
      const std::unique_ptr<fs::Reader> reader = Must(location.fs->Open(location.path));
      use(InputFile{configuration, location, location.Uri(), reader.get(), start, end - start,
                    1000});
    };
    Records records;
    RETURN_IF_ERROR(Catching([&] {
      ends_.clear();
      if constexpr (requires { &Format::SplitPoints; }) {
        with(0, size,
             [&](const InputFile& file) { ends_ = Format::SplitPoints(file, split_bytes); });
      } else {
        for (int64_t end = split_bytes; end < size; end += split_bytes) ends_.push_back(end);
      }
      ends_.push_back(size);
      for (int64_t start = 0; const int64_t end : ends_) {
        with(std::exchange(start, end), end, [&](const InputFile& file) {
          for (Format format(file); format.Next();) records.push_back(Show(format));
        });
      }
    }));
    return records;
  }

  static std::string Show(const auto& format) {
    return fmt::format("{}={}", format.key(), format.value());
  }
  static std::string Show(const CsvInput& format) {
    const CsvRow& row = format.value();
    return row.header().empty() ? fmt::format("{}:{}", row.size(), row[0])
                                : fmt::format("{}|{}", row["a"], row["b"]);
  }

  test::TempDir dir_;
  fs::FileSystems file_systems_{Configuration()};
  std::vector<int64_t> ends_;
};

TEST_F(InputFormatTest, CsvGivesTheSameRowsHoweverItIsSavedAndSplit) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const char separator = ",;\t"[round % 3];
    const std::string line_end = std::array{"\n", "\r\n", "\r", "\n"}[round % 4];
    Records expected;
    const auto field = [&](std::string& saved) {
      std::string text;
      for (size_t left = random() % 5; left > 0; --left) text += "x\",;\n\xff"[random() % 6];
      saved += '"';
      for (const char c : text)
        saved += c == '"' ? "\"\"" : (c == '\n' ? line_end : std::string(1, c));
      saved += '"';
      return text;
    };
    std::string saved = round % 5 == 0 ? "\xEF\xBB\xBF" : "";
    if (round % 7 == 0) saved += fmt::format("sep={}{}", separator, line_end);
    saved += fmt::format("b{}\"a\"", separator);
    for (int row = 0; row < 12; ++row) {
      const std::string b = field(saved += line_end);
      expected.push_back(field(saved += separator) + "|" + b);
    }
    if (round % 2 == 0) saved += line_end + line_end;
    ASSERT_EQ(Must(Read<CsvInput>(saved, {}, 1 + round % 20)), expected) << saved;
    ASSERT_GT(ends_.size(), 2);
  }
}

TEST_F(InputFormatTest, CsvFaultsAreNamed) {
  EXPECT_THAT(Must(Read<CsvInput>("a,b\n5\" disk,\n")), ElementsAre("5\" disk|"));
  EXPECT_THAT(
      Must(Read<CsvInput>("1|2;3\n", {{"tusk.csv.header", "false"}, {"tusk.csv.separator", "|"}})),
      ElementsAre("2:1"));
  EXPECT_THAT(Read<CsvInput>("a,b\n1,\"2\n3,4\n"),
              FailsWith(ErrorKind::kInvalidArgument, "at byte 4 opens a quote"));
  EXPECT_THAT(Read<CsvInput>("a,b\n1,2,3\n"), FailsWith(ErrorKind::kInvalidArgument, "3 fields"));
  EXPECT_THAT(Read<CsvInput>("a,c\n1,2\n"),
              FailsWith(ErrorKind::kInvalidArgument, "no column 'b'"));
}

TEST_F(InputFormatTest, FixedLengthRecordsComeOnceAndAShortOneIsAnError) {
  const Settings three = {{"fixedlengthinputformat.record.length", "3"}};
  for (int split = 1; split < 10; ++split) {
    EXPECT_THAT(Must(Read<FixedLengthInput>("abc\n\r.xyz", three, split)),
                ElementsAre("0=abc", "3=\n\r.", "6=xyz"));
    EXPECT_THAT(Read<FixedLengthInput>("abcdefgh", three, split),
                FailsWith(ErrorKind::kEndOfFile, "byte 6 has only 2"));
  }
}

TEST_F(InputFormatTest, NLineSplitsHoldThatManyLines) {
  EXPECT_THAT(Must(Read<NLineInput>("a\r\nb\r\nc\r\n\r\ne",
                                    {{"mapreduce.input.lineinputformat.linespermap", "2"}})),
              ElementsAre("0=a", "3=b", "6=c", "9=", "11=e"));
  EXPECT_THAT(ends_, ElementsAre(5, 10, 12));
}

TEST_F(InputFormatTest, KeyValueLinesAndWholeFiles) {
  EXPECT_THAT(Must(Read<KeyValueInput>("k\tv\tw\nalone\n")), ElementsAre("k=v\tw", "alone="));
  EXPECT_THAT(Must(Read<WholeFileInput>("a\nb")), ElementsAre("file://" + dir_ / "f=a\nb"));
  EXPECT_THAT(Read<WholeFileInput>(std::string(1001, 'x')),
              FailsWith(ErrorKind::kInvalidArgument, "memory"));
}

}  // namespace
}  // namespace tusk
