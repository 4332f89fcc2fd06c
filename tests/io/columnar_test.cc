#include <sys/wait.h>

#include <numeric>
#include <random>

#include "common/executables.h"
#include "common/process.h"
#include "common/system.h"
#include "io/columnar/reader.h"
#include "io/columnar/text.h"
#include "io/columnar/writer.h"
#include "tests/io/string_reader.h"
#include "tests/support/testing.h"

namespace tusk::io {
namespace {

using test::FailsWith;

// Sets an environment variable until it goes.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), before_(GetEnv(name)) {
    setenv(name, value.c_str(), /*overwrite=*/1);
  }
  ~ScopedVariable() {
    before_ ? setenv(name_, before_->c_str(), /*overwrite=*/1) : unsetenv(name_);
  }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

absl::Status OpenWith(const test::TempDir& bin, const test::TempDir& path) {
  const ScopedVariable bin_variable(kBinDirVariable, bin.path());
  const ScopedVariable path_variable("PATH", path.path());
  StringReader file("PAR1");
  return ColumnarReader::Open(file, "/f").status();
}

void WriteChild(const test::TempDir& folder, const std::string& script) {
  test::WriteFile(folder / "tusk-columnar", "#!/bin/sh\n" + script + "\n");
  std::filesystem::permissions(folder / "tusk-columnar", std::filesystem::perms::owner_all);
}

TEST(ColumnarChildTest, WithoutTheExecutableTheErrorSaysHowToGetIt) {
  const test::TempDir empty;
  EXPECT_THAT(OpenWith(empty, empty), FailsWith(ErrorKind::kUnsupported, "scripts/install-arrow"));
}

TEST(ColumnarChildTest, TheNodesFolderComesBeforePathAndADeathNamesTheFile) {
  const test::TempDir bin;
  const test::TempDir path;
  WriteChild(path, "exit 0");
  EXPECT_THAT(OpenWith(bin, path), FailsWith(ErrorKind::kIo, "/f: tusk-columnar stopped early"));
  WriteChild(bin, "kill -TERM $$");
  EXPECT_THAT(OpenWith(bin, path),
              FailsWith(ErrorKind::kIo, "/f: tusk-columnar died of signal 15"));
}

TEST(ColumnarTextTest, TextThatStartsWithAMagicIsNotColumnar) {
  for (const char* text :
       {"PAR1", "PAR1,3\r\nPAR2,4\r\n", "ORCHID\t\xc3\xa9\n", "ORC\1hive\1row\n"}) {
    EXPECT_FALSE(IsColumnar(text)) << text;
  }
}

#ifdef COLUMNAR_FOLDER

using std::string_literals::operator""s;
using test::Must;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Ids = std::vector<int64_t>;

struct MemoryFile final : fs::Reader, fs::Writer {
  explicit MemoryFile(std::string initial = "") : bytes(std::move(initial)) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    RETURN_IF_ERROR(fault);
    const size_t count = bytes.copy(buffer.data(), buffer.size(), at);
    at += static_cast<int64_t>(count);
    bytes_read += count;
    return count;
  }
  absl::Status Seek(int64_t position) override {
    at = position;
    return absl::OkStatus();
  }
  int64_t position() const override { return at; }
  int64_t length() const override { return std::ssize(bytes); }
  absl::Status Write(std::string_view data) override {
    bytes += data;
    return fault;
  }
  absl::Status Flush() override { return fault; }
  absl::Status Sync() override { return fault; }
  absl::Status Close() override {
    closed = true;
    return fault;
  }

  std::string bytes;
  int64_t at = 0;
  size_t bytes_read = 0;
  bool closed = false;
  absl::Status fault;
};

Ids IdsUpTo(int64_t count) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

absl::StatusOr<Ids> ReadIds(fs::Reader& file, const ColumnarReaderOptions& options = {}) {
  ASSIGN_OR_RETURN(const auto reader, ColumnarReader::Open(file, "/f", options));
  Ids ids;
  while (reader->Next()) ids.push_back(reader->row().Get<int64_t>("id"));
  RETURN_IF_ERROR(reader->status());
  return ids;
}

class ColumnarTest : public testing::TestWithParam<ColumnarFormat> {
 protected:
  absl::StatusOr<std::unique_ptr<ColumnarWriter>> Create(ColumnarWriterOptions options) {
    options.format = GetParam();
    file_ = MemoryFile();
    return ColumnarWriter::Create(file_, "/f", options);
  }

  // Rows of a serial number and of `blob_bytes` that do not compress.
  void WriteRows(int64_t count, size_t blob_bytes, ColumnarWriterOptions options = {}) {
    options.columns = {{"blob", ColumnType::kBinary}, {"id", ColumnType::kInt64}};
    const auto writer = Must(Create(options));
    const std::string noise = test::SeededBytes(count * blob_bytes, 1);
    for (int64_t id = 0; id < count; ++id) {
      writer->Add(noise.substr(id * blob_bytes, blob_bytes));
      writer->Add(id);
      Must(writer->EndRow());
    }
    Must(writer->Close());
  }

  const ScopedVariable bin_{kBinDirVariable, COLUMNAR_FOLDER};
  MemoryFile file_;
};

INSTANTIATE_TEST_SUITE_P(Formats, ColumnarTest,
                         testing::Values(ColumnarFormat::kParquet, ColumnarFormat::kOrc),
                         [](const auto& test) { return test.index == 0 ? "Parquet" : "Orc"; });

TEST_P(ColumnarTest, EveryTypeAndNullComesBack) {
  const std::vector<Column> columns = {{"b", ColumnType::kBool},   {"i", ColumnType::kInt32},
                                       {"l", ColumnType::kInt64},  {"f", ColumnType::kFloat},
                                       {"d", ColumnType::kDouble}, {"s", ColumnType::kString},
                                       {"x", ColumnType::kBinary}};
  const auto writer = Must(Create({.columns = columns}));
  writer->Add(true);
  writer->Add(INT32_MIN);
  writer->Add(INT64_MAX);
  writer->Add(0.1F);
  writer->Add(-2.0);
  writer->Add("\"\xff\n");
  writer->Add("\0\xfe"s);
  ASSERT_OK(writer->EndRow());
  for (size_t i = 0; i < columns.size(); ++i) writer->Add(std::optional<int>());
  ASSERT_OK(writer->EndRow());
  ASSERT_OK(writer->Close());
  EXPECT_TRUE(file_.closed);
  EXPECT_THAT(writer->Close(), FailsWith(ErrorKind::kInvalidArgument, "closed"));

  const auto reader = Must(ColumnarReader::Open(file_, "/f"));
  EXPECT_EQ(reader->columns(), columns);
  ASSERT_TRUE(reader->Next());
  const Row& row = reader->row();
  EXPECT_TRUE(row.Get<bool>(0));
  EXPECT_EQ(row.Get<int64_t>("i"), INT32_MIN);
  EXPECT_EQ(row.Get<int64_t>("l"), INT64_MAX);
  EXPECT_EQ(row.Get<double>("f"), 0.1F);
  EXPECT_EQ(row.Get<double>("d"), -2.0);
  EXPECT_EQ(row.Get<std::string_view>("s"), "\"\xff\n");
  EXPECT_EQ(row.Get<std::string_view>("x"), "\0\xfe"s);
  std::string json;
  row.AppendJson(json);
  EXPECT_EQ(json, R"({"b":true,"i":-2147483648,"l":9223372036854775807,"f":0.1,"d":-2.0,"s":"\")"
                  "\xff"
                  R"(\n","x":"\u0000\u00fe"})");

  const auto refuses = [](const char* text) {
    return ThrowsMessage<std::invalid_argument>(HasSubstr(text));
  };
  EXPECT_THAT([&] { row.Get<double>("s"); }, refuses("\"s\" is of type string"));
  EXPECT_THAT([&] { row.Get<bool>("z"); }, refuses("has: b, i, l, f, d, s, x"));
  EXPECT_THAT([&] { row.IsNull(7); }, refuses("no column 7"));
  ASSERT_TRUE(reader->Next());
  for (size_t i = 0; i < row.size(); ++i) EXPECT_TRUE(row.IsNull(i));
  EXPECT_THAT([&] { row.Get<bool>("b"); }, refuses("\"b\" is null"));
  EXPECT_FALSE(reader->Next());
  EXPECT_FALSE(reader->Next());
  EXPECT_OK(reader->status());
}

TEST_P(ColumnarTest, AFileMayHaveNoRows) {
  WriteRows(0, 0);
  EXPECT_TRUE(IsColumnar(file_.bytes));
  EXPECT_EQ(Must(ReadIds(file_, {.columns = {"id"}})), Ids());
}

TEST_P(ColumnarTest, EachCodecIsUsedAndReadBack) {
  std::set<std::string> files;
  for (const char* codec : {"none", "snappy", "gzip", "zstd", "lz4"}) {
    WriteRows(5000, 0, {.codec = codec});
    EXPECT_TRUE(IsColumnar(file_.bytes.substr(0, 1024))) << codec;
    EXPECT_EQ(Must(ReadIds(file_)), IdsUpTo(5000)) << codec;
    EXPECT_TRUE(files.insert(file_.bytes).second) << codec;
  }
  EXPECT_THAT(Create({.columns = {{"a"}}, .codec = "rar"}),
              FailsWith(ErrorKind::kInvalidArgument, "no codec \"rar\"; use one of"));
}

TEST_P(ColumnarTest, AnySplitPointsGiveEachRowOnce) {
  constexpr int64_t kRows = 20'000;
  WriteRows(kRows, 50, {.group_bytes = 64 * kKiB});
  std::mt19937_64 random(1);
  int partial_splits = 0;
  for (int round = 0; round < 6; ++round) {
    std::set<int64_t> ends = {file_.length()};
    for (int i = 0; i <= round; ++i) ends.insert(random() % file_.length());
    Ids all;
    int64_t start = 0;
    for (const int64_t end : ends) {
      const Ids ids = Must(ReadIds(file_, {.start = start, .length = end - start}));
      partial_splits += !ids.empty() && ids.size() < kRows;
      all.insert(all.end(), ids.begin(), ids.end());
      start = end;
    }
    EXPECT_EQ(all, IdsUpTo(kRows)) << testing::PrintToString(ends);
  }
  EXPECT_GT(partial_splits, 12);
}

TEST_P(ColumnarTest, ASplitPointOnTheVeryByteThatDecidesGivesEachRowOnce) {
  WriteRows(10, 1);
  int64_t without = 0;
  int64_t with = file_.length();
  while (with - without > 1) {
    const int64_t middle = std::midpoint(without, with);
    (Must(ReadIds(file_, {.length = middle})).empty() ? without : with) = middle;
  }
  EXPECT_EQ(Must(ReadIds(file_, {.start = without})), IdsUpTo(10));
  EXPECT_EQ(Must(ReadIds(file_, {.start = with})), Ids());
}

TEST_P(ColumnarTest, OnlyTheChosenColumnsAreFetched) {
  WriteRows(4000, 1000, {.group_bytes = kMiB});
  EXPECT_EQ(Must(ReadIds(file_, {.columns = {"id"}})), IdsUpTo(4000));
  EXPECT_LT(file_.bytes_read, file_.bytes.size() / 20);
}

TEST_P(ColumnarTest, ColumnsComeInTheOrderAsked) {
  WriteRows(1, 0);
  const auto reader = Must(ColumnarReader::Open(file_, "/f", {.columns = {"id", "blob", "id"}}));
  ASSERT_TRUE(reader->Next());
  std::string json;
  reader->row().AppendJson(json);
  EXPECT_EQ(json, R"({"id":0,"blob":"","id":0})");
  EXPECT_THAT(
      ReadIds(file_, {.columns = {"ID"}}),
      FailsWith(ErrorKind::kInvalidArgument, "/f: no column \"ID\"; the file has: blob, id"));
}

TEST_P(ColumnarTest, LargeValuesComeBackUnlessTheyPassTheMemoryLimit) {
  constexpr size_t kBlobBytes = 9 * kMiB;
  WriteRows(3, kBlobBytes, {.codec = "none"});
  const auto reader = Must(ColumnarReader::Open(file_, "/f"));
  std::string blobs;
  while (reader->Next()) blobs += reader->row().Get<std::string_view>("blob");
  EXPECT_TRUE(blobs == test::SeededBytes(3 * kBlobBytes, 1));
  EXPECT_THAT(ReadIds(file_, {.max_memory_bytes = 24 * kMiB}).status().ToString(),
              HasSubstr("/f: cannot read the"));
}

TEST_P(ColumnarTest, AFileThatIsCutShortIsAnError) {
  WriteRows(3000, 20, {.group_bytes = 16 * kKiB});
  for (const int64_t size :
       {int64_t{4}, file_.length() / 2, file_.length() - 9, file_.length() - 1}) {
    MemoryFile cut(file_.bytes.substr(0, size));
    EXPECT_THAT(
        ReadIds(cut),
        FailsWith(ErrorKind::kCorrupt,
                  fmt::format("/f: cannot read the footer that should end at offset {}", size)));
  }
}

TEST_P(ColumnarTest, ADamagedGroupIsAnErrorWithItsOffset) {
  WriteRows(3000, 20);
  std::fill_n(file_.bytes.begin() + 4, file_.length() / 2, '\xff');
  EXPECT_THAT(ReadIds(file_),
              FailsWith(ErrorKind::kCorrupt, GetParam() == ColumnarFormat::kOrc
                                                 ? "/f: cannot read the stripe at offset 3"
                                                 : "/f: cannot read the row group at offset 4"));
}

TEST_P(ColumnarTest, TheFilesOwnErrorsKeepTheirKind) {
  WriteRows(10, 1);
  const auto reader = Must(ColumnarReader::Open(file_, "/f"));
  file_.fault = Error(ErrorKind::kBlockMissing, "no replica");
  EXPECT_FALSE(reader->Next());
  EXPECT_THAT(reader->status(), FailsWith(ErrorKind::kBlockMissing, "/f: no replica"));

  const auto writer = Must(Create({.columns = {{"a"}}}));
  file_.fault = Error(ErrorKind::kNoSpace, "full");
  EXPECT_THAT(writer->Close(), FailsWith(ErrorKind::kNoSpace, "/f: full"));
  EXPECT_FALSE(file_.closed);
}

TEST_P(ColumnarTest, ARowThatDoesNotFitFailsTheFile) {
  const auto expect_refusal = [&](const char* text, const auto&... values) {
    const auto writer = Must(Create({.columns = {{"n", ColumnType::kInt32, /*nullable=*/false}}}));
    (writer->Add(values), ...);
    EXPECT_THAT(writer->EndRow(), FailsWith(ErrorKind::kInvalidArgument, text));
    EXPECT_THAT(writer->Close(), FailsWith(ErrorKind::kInvalidArgument, text));
  };
  expect_refusal("cannot take a string", "1");
  expect_refusal("cannot take the integer 2147483648", int64_t{1} << 31);
  expect_refusal("not nullable) cannot take null", std::optional<int>());
  expect_refusal("more values than the 1 columns", 1, 2);
  expect_refusal("no value for column \"n\"");
}

TEST_P(ColumnarTest, RowsReachTheFileBeforeCloseAndAnAbandonedWriterLeavesNoProcess) {
  auto writer =
      Must(Create({.columns = {{"blob", ColumnType::kBinary}}, .group_bytes = 256 * kKiB}));
  for (int i = 0; i < 4096; ++i) {
    writer->Add(test::SeededBytes(kKiB, i));
    Must(writer->EndRow());
  }
  EXPECT_GT(file_.length(), 2 * kMiB);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), 0);
  writer.reset();
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

TEST(ColumnarChildTest, ItExitsWhenItsParentsEndOfTheSocketCloses) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  UniqueFd ours(ends[0]);
  const UniqueFd theirs(ends[1]);
  const pid_t pid =
      Must(Spawn({.argv = {COLUMNAR_FOLDER "/tusk-columnar", columnar::kProtocolArgument},
                  .descriptors = {theirs.get()}}));
  const std::optional<ProcessHandle> child = ProcessHandle::Open(pid);
  ASSERT_TRUE(child);
  ours.Reset();
  ASSERT_TRUE(child->AwaitExit(1min));
  EXPECT_EQ(Must(Reap(pid)), 1);
}

#endif  // COLUMNAR_FOLDER

}  // namespace
}  // namespace tusk::io
