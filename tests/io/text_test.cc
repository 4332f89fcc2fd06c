#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/datum.h"
#include "io/line_reader.h"
#include "io/words.h"
#include "tests/io/string_reader.h"
#include "tests/support/testing.h"

namespace tusk::io {
namespace {

using test::FailsWith;
using testing::ElementsAre;
using Line = std::pair<int64_t, std::string>;

absl::StatusOr<std::vector<Line>> ReadInSplits(std::string_view text, int64_t split_size,
                                               const LineReaderOptions& options) {
  std::vector<Line> lines;
  int64_t start = 0;
  do {
    StringReader file(text);
    LineReader reader(file, start, std::min(split_size, file.length() - start), options);
    for (std::string_view line; reader.Next(line);) lines.emplace_back(reader.offset(), line);
    RETURN_IF_ERROR(reader.status());
    start += split_size;
  } while (start < std::ssize(text));
  return lines;
}

// The plainest reading of the whole text.
std::vector<Line> ExpectedLines(std::string_view text, const std::string& delimiter) {
  const std::vector<std::string> endings =
      delimiter.empty() ? std::vector<std::string>{"\r\n", "\r", "\n"} : std::vector{delimiter};
  std::vector<Line> lines;
  size_t start = 0;
  for (size_t at = 0; at < text.size();) {
    const auto ending = std::ranges::find_if(
        endings, [&](const std::string& e) { return text.substr(at).starts_with(e); });
    if (ending == endings.end()) {
      ++at;
      continue;
    }
    lines.emplace_back(start, text.substr(start, at - start));
    start = at += ending->size();
  }
  if (start < text.size()) lines.emplace_back(start, text.substr(start));
  return lines;
}

rc::Gen<std::string> TextOf(const std::string& alphabet) {
  return rc::gen::container<std::string>(rc::gen::elementOf(alphabet));
}

RC_GTEST_PROP(LineReaderTest, SplitsOfAnySizeGiveTheLinesOfTheWhole, ()) {
  for (const std::string delimiter : {"", "a", "aa", "aab", "aba", "abab", "\r\n"}) {
    const std::string text = *TextOf(delimiter.starts_with('a') ? "aaab" : "a\r\n");
    const auto read_bytes = *rc::gen::element<size_t>(1, 2, 3, 7, 4096);
    const std::vector<Line> expected = ExpectedLines(text, delimiter);
    for (const int64_t split_size : {1, 2, 3, 5, 16, 1000}) {
      RC_ASSERT(ReadInSplits(text, split_size, {.delimiter = delimiter, .read_bytes = read_bytes})
                    .value() == expected);
    }
  }
}

TEST(LineReaderTest, APartOfADelimiterMayStartAWholeOne) {
  for (const int64_t split_size : {1, 2, 3, 4, 5, 6}) {
    EXPECT_THAT(ReadInSplits("xaaaby", split_size, {.delimiter = "aab", .read_bytes = 1}).value(),
                ElementsAre(Line(0, "xa"), Line(5, "y")));
    EXPECT_THAT(ReadInSplits("aaax", split_size, {.delimiter = "aa", .read_bytes = 1}).value(),
                ElementsAre(Line(0, ""), Line(2, "ax")));
  }
}

TEST(LineReaderTest, DropsAByteOrderMarkOnlyAtTheStart) {
  const std::string mark = "\xEF\xBB\xBF";
  for (const int64_t split_size : {1, 2, 100}) {
    EXPECT_THAT(
        ReadInSplits(fmt::format("{0}x\n{0}y", mark), split_size, {.read_bytes = 1}).value(),
        ElementsAre(Line(0, "x"), Line(5, mark + "y")));
    EXPECT_THAT(ReadInSplits(mark, split_size, {}).value(), ElementsAre());
  }
}

TEST(LineReaderTest, RefusesUtf16AndOverlongLines) {
  EXPECT_THAT(ReadInSplits(std::string("\xFF\xFEh\0i\0", 6), 100, {}),
              FailsWith(ErrorKind::kInvalidArgument, "UTF-16"));
  EXPECT_THAT(
      ReadInSplits("a\n" + std::string(100, 'x'), 1000, {.max_line_bytes = 50, .read_bytes = 10}),
      FailsWith(ErrorKind::kInvalidArgument, "line at byte 2 is longer"));
}

TEST(LineReaderTest, RefusesFormatsWhoseRecordsAreNotLines) {
  for (const auto& [start, format] : {std::pair("SEQ\x06\x19org", "a SequenceFile"),
                                      {"Obj\x01\x04\x16"
                                       "avro.schema",
                                       "Avro"},
                                      {"PAR1\x15\x04", "Parquet"},
                                      {"ORC\x11", "ORC"}}) {
    EXPECT_THAT(ReadInSplits(start, 1000, {}),
                FailsWith(ErrorKind::kInvalidArgument, fmt::format("is {}, not text", format)));
    EXPECT_OK(ReadInSplits(start, 1000, {.delimiter = "\n"}));
  }
  for (const std::string text : {"SEQUEL\n", "Obj\x01x\n", "PAR1\t4\n", "ORCHARD\xff\n"}) {
    EXPECT_OK(ReadInSplits(text, 1000, {}));
  }
}

RC_GTEST_PROP(WordsTest, AgreesWithAPlainScanAtEveryLength, ()) {
  const std::string text = *rc::gen::scale(3, TextOf("abc\v\xA0 \t\n\r\f"));
  for (size_t size = 0; size <= text.size(); ++size) {
    const std::string_view part(text.data(), size);
    std::vector<std::string_view> expected;
    for (size_t at = 0; at < size;) {
      const size_t end = std::min(part.find_first_of(" \t\n\r\f", at), size);
      if (end > at) expected.push_back(part.substr(at, end - at));
      at = end + 1;
    }
    std::vector<std::string_view> words;
    for (const std::string_view word : Words(part)) words.push_back(word);
    RC_ASSERT(words == expected);
  }
}

template <typename T>
void ExpectEncodedInOrder(std::initializer_list<T> ascending) {
  std::string previous;
  for (const T value : ascending) {
    Scratch scratch;
    const std::string bytes(Datum<T>::Encode(value, scratch));
    EXPECT_LT(std::exchange(previous, bytes), bytes) << value;
    EXPECT_EQ(fmt::to_string(Datum<T>::Decode(bytes)), fmt::to_string(value));
  }
}

TEST(DatumTest, BytesOrderAsValuesDo) {
  ExpectEncodedInOrder<int32_t>({INT32_MIN, -256, -1, 0, 1, 256, INT32_MAX});
  ExpectEncodedInOrder<int64_t>({INT64_MIN, -1, 0, 255, int64_t{1} << 40, INT64_MAX});
  ExpectEncodedInOrder<double>({-HUGE_VAL, -2.5, -1e-300, -0.0, 0.0, 1e-300, 2.5, HUGE_VAL, NAN});
}

TEST(DatumTest, HashAndTextAreJavas) {
  EXPECT_EQ(Datum<std::string>::Hash("a\xFF"), 31 * (31 + 'a') - 1);
  EXPECT_EQ(Datum<int64_t>::Hash((int64_t{5} << 32) + 7), 7);
  Scratch scratch;
  for (const auto& [value, text] : std::map<double, std::string>{{-0.0, "-0.0"},
                                                                 {100, "100.0"},
                                                                 {0.001, "0.001"},
                                                                 {1e7, "1.0E7"},
                                                                 {-1.25e-4, "-1.25E-4"}}) {
    EXPECT_EQ(Datum<double>::Text(value, scratch), text);
  }
}

}  // namespace
}  // namespace tusk::io
