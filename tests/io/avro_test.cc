#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/avro/encoding.h"
#include "io/avro/reader.h"
#include "io/avro/text.h"
#include "io/avro/writer.h"
#include "io/salvage.h"
#include "tests/support/testing.h"

namespace tusk::io {
namespace {

using std::string_literals::operator""s;
using test::FailsWith;
using test::Must;
using testing::ElementsAre;
using Strings = std::vector<std::string>;

constexpr std::array kCodecs = {"null", "deflate", "snappy", "bzip2", "zstandard", "lzma"};
constexpr std::string_view kBytes = R"("bytes")";

struct MemoryFile final : fs::Reader, fs::Writer {
  explicit MemoryFile(std::string initial = "") : bytes(std::move(initial)) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    RETURN_IF_ERROR(fault);
    const size_t count = bytes.copy(buffer.data(), buffer.size(), at);
    at += static_cast<int64_t>(count);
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
  absl::Status Close() override { return fault; }

  std::string bytes;
  int64_t at = 0;
  absl::Status fault;
};

std::string Long(int64_t value) {
  std::string out;
  AppendAvroLong(out, value);
  return out;
}

std::string Sized(const std::string& bytes) { return Long(std::ssize(bytes)) + bytes; }

std::unique_ptr<AvroWriter> WriterOf(MemoryFile& file, std::string_view schema,
                                     const AvroWriterOptions& options = {}) {
  return Must(AvroWriter::Create(file, "f.avro", Must(AvroSchema::Parse(schema)), options));
}

std::string FileOf(std::string_view schema, const Strings& records,
                   const AvroWriterOptions& options = {}) {
  MemoryFile file;
  const auto writer = WriterOf(file, schema, options);
  for (const std::string& record : records) Must(writer->AppendEncoded(record));
  Must(writer->Close());
  return file.bytes;
}

// A file of one block, which need not be sound.
std::string FileWithBlock(std::string_view schema, const std::string& block) {
  const std::string header = FileOf(schema, {});
  return header + block + header.substr(header.size() - kAvroSyncBytes);
}

struct Outcome {
  Strings records;
  absl::Status status;
  absl::Status warning;
};

Outcome Read(const std::string& bytes, const AvroReaderOptions& options = {}) {
  MemoryFile file(bytes);
  const auto opened = AvroReader::Open(file, "f.avro", options);
  if (!opened.ok()) return {.status = opened.status()};
  AvroReader& reader = **opened;
  Strings records;
  while (reader.Next()) records.emplace_back(reader.encoded());
  return {records, reader.status(), reader.warning()};
}

// Stops at the first split that fails.
Outcome ReadInSplits(const std::string& bytes, int64_t split_size) {
  Outcome all;
  for (int64_t start = 0; start <= std::ssize(bytes) && all.status.ok(); start += split_size) {
    const Outcome part = Read(bytes, {.start = start, .length = split_size});
    all.records.insert(all.records.end(), part.records.begin(), part.records.end());
    all.status = part.status;
  }
  return all;
}

std::string TextOf(std::string_view schema, const Strings& records) {
  MemoryFile file(FileOf(schema, records));
  std::string text;
  Must(AvroToText(file, "f.avro", [&](std::string_view piece) {
    text += piece;
    return absl::OkStatus();
  }));
  return text;
}

Strings AnyRecords() {
  return *rc::gen::scale(
      0.2, rc::gen::container<Strings>(rc::gen::map(rc::gen::arbitrary<std::string>(), Sized)));
}

AvroWriterOptions AnyOptions() {
  return {.codec = *rc::gen::elementOf(kCodecs), .block_bytes = *rc::gen::element(1, 20, 60, 999)};
}

RC_GTEST_PROP(AvroTest, SplitsOfAnySizeGiveEachRecordOnce, ()) {
  const Strings records = AnyRecords();
  const std::string bytes = FileOf(kBytes, records, AnyOptions());
  for (const int64_t split_size : {1, 7, 16, 17, 100, 100'000}) {
    const Outcome read = ReadInSplits(bytes, split_size);
    RC_ASSERT(read.status.ok());
    RC_ASSERT(read.records == records);
  }
}

RC_GTEST_PROP(AvroTest, EveryCutButAfterASyncMarkerIsAnErrorOrASalvageWarning, ()) {
  const Strings records = AnyRecords();
  const std::string whole = FileOf(kBytes, records, AnyOptions());
  const std::string sync = whole.substr(whole.size() - kAvroSyncBytes);
  size_t kept = 0;
  for (size_t size = 0; size < whole.size(); ++size) {
    const std::string cut = whole.substr(0, size);
    const Outcome read = Read(cut);
    RC_ASSERT(read.status.ok() == cut.ends_with(sync));
    RC_ASSERT(read.status.ok() || Is(read.status, ErrorKind::kEndOfFile));
    RC_ASSERT(read.records.size() >= kept && read.records.size() <= records.size());
    kept = read.records.size();
    RC_ASSERT(read.records == Strings(records.begin(), records.begin() + read.records.size()));
    const Outcome salvaged = Read(cut, {.salvage = true});
    RC_ASSERT(salvaged.status.ok());
    RC_ASSERT(read.status ==
              (salvaged.warning.ok() ? salvaged.warning : SuggestSalvage(salvaged.warning)));
    RC_ASSERT(salvaged.records == read.records);
    const Outcome split = ReadInSplits(cut, 97);
    RC_ASSERT(split.status == read.status && split.records == read.records);
  }
  RC_ASSERT(kept == records.size());
}

TEST(AvroTest, BlocksLargerThanAReadSurviveEveryCodecAndSplit) {
  Strings records;
  for (int i = 0; i < 4; ++i) records.push_back(Sized(test::SeededBytes(150'000, i)));
  for (const char* codec : kCodecs) {
    const Outcome read = ReadInSplits(FileOf(kBytes, records, {.codec = codec}), 100'000);
    EXPECT_OK(read.status);
    EXPECT_TRUE(read.records == records) << codec;
  }
}

TEST(AvroTest, FindsAMarkerThatStraddlesTwoReads) {
  const Strings records = {Sized(std::string(70'000, 'x')), Sized("last")};
  const std::string bytes = FileOf(kBytes, records);
  const auto marker = static_cast<int64_t>(bytes.find(records[0]) + records[0].size());
  for (int64_t before = 64 * kKiB - 20; before < 64 * kKiB + 20; ++before) {
    EXPECT_THAT(Read(bytes, {.start = marker - before}).records, ElementsAre(records[1]));
  }
}

TEST(AvroTest, ValuesAndMetadataRoundTrip) {
  const AvroSchema schema = Must(AvroSchema::Parse(R"({"type": "array", "items": "long"})"));
  MemoryFile file;
  const auto writer = WriterOf(file, schema.json(), {.metadata = {{"by", "me"}}});
  const AvroValue list = Must(AvroValue::Make(schema));
  avro_value_t item{};
  for (const int64_t number : {INT64_MIN, INT64_MAX}) {
    ASSERT_EQ(avro_value_append(list.get(), &item, nullptr), 0);
    ASSERT_EQ(avro_value_set_long(&item, number), 0);
    ASSERT_OK(writer->Append(list.get()));
  }
  ASSERT_OK(writer->Flush());

  const auto reader = Must(AvroReader::Open(file, "f.avro"));
  EXPECT_EQ(reader->metadata().at("by"), "me");
  EXPECT_EQ(reader->schema().json(), schema.json());
  for (const bool is_latest : {false, true}) {
    ASSERT_TRUE(reader->Next());
    EXPECT_EQ(avro_value_equal(Must(reader->Decode()), list.get()) != 0, is_latest);
  }
  EXPECT_FALSE(reader->Next());
  EXPECT_OK(reader->status());
}

TEST(AvroTest, ACutUncompressedBlockGivesItsWholeRecords) {
  const std::string whole = FileOf(kBytes, {Sized("one"), Sized("two")});
  const Outcome read = Read(whole.substr(0, whole.size() - kAvroSyncBytes - 1));
  EXPECT_THAT(read.records, ElementsAre(Sized("one")));
  EXPECT_THAT(read.status, FailsWith(ErrorKind::kEndOfFile,
                                     fmt::format("f.avro: Avro block at offset {}: the file is cut",
                                                 FileOf(kBytes, {}).size())));
}

TEST(AvroTest, DamageIsAnErrorEvenInSalvage) {
  const std::vector<std::array<std::string_view, 2>> schemas = {
      {R"({"type": "array", "items": "null"})", "raise max_record_values"},
      {R"({"type": "record", "name": "A", "fields": [{"name": "a", "type": "A"}]})", "nested"},
      {R"({"type": "enum", "name": "E", "symbols": ["X"]})", "enum symbol"},
      {R"(["null", "int"])", "union branch"},
      {R"("int")", "valid int"},
      {R"("boolean")", "boolean"},
      {R"("null")", "follow its last record"},
      {R"("string")", "a value needs"}};
  const AvroReaderOptions options = {.max_record_values = 5000, .salvage = true};
  for (const auto& [schema, text] : schemas) {
    EXPECT_THAT(Read(FileWithBlock(schema, Long(1) + Sized(Long(INT64_MAX))), options).status,
                FailsWith(ErrorKind::kCorrupt, text));
  }
  const std::vector<std::array<std::string, 2>> blocks = {
      {Long(1) + Long(kGiB), "raise tusk.io.avro.block.limit"},
      {Long(1) + Long(-1), "claims"},
      {Long(INT64_MAX) + Long(0), "claims"},
      {Long(1) + Long(1) + "ab", "no sync marker"},
      {Long(1) + Long(99) + "ab", "no sync marker"},
      {std::string(11, '\xFF'), "64 bits"}};
  for (const auto& [block, text] : blocks) {
    EXPECT_THAT(Read(FileWithBlock(kBytes, block), options).status,
                FailsWith(ErrorKind::kCorrupt, text));
  }
  EXPECT_THAT(Read("Object", options).status, FailsWith(ErrorKind::kCorrupt, "not an Avro"));
}

TEST(AvroTest, TheLimitBoundsTheHeaderAndExpandedBlocks) {
  for (const char* codec : kCodecs) {
    const std::string bytes = FileOf(kBytes, {Sized(std::string(5000, 'x'))}, {.codec = codec});
    EXPECT_OK(Read(bytes, {.max_block_bytes = 5002}).status);
    EXPECT_THAT(Read(bytes, {.max_block_bytes = 5001}).status,
                FailsWith(ErrorKind::kCorrupt, "Avro block at offset"));
    EXPECT_THAT(Read(bytes, {.max_block_bytes = 20}).status,
                FailsWith(ErrorKind::kCorrupt, "raise tusk.io.avro.block.limit"));
  }
}

TEST(AvroTest, SnappyChecksItsCrc) {
  std::string bytes = FileOf(kBytes, {Sized("payload")}, {.codec = "snappy"});
  bytes[bytes.find("payload")] = 'P';
  EXPECT_THAT(Read(bytes).status, FailsWith(ErrorKind::kCorrupt, "snappy data is damaged"));
}

TEST(AvroTest, SalvageDoesNotHideAFailedRead) {
  MemoryFile file(FileOf(kBytes, {}));
  file.fault = Error(ErrorKind::kEndOfFile, "the peer hung up");
  EXPECT_THAT(AvroReader::Open(file, "f.avro", {.salvage = true}).status(),
              FailsWith(ErrorKind::kEndOfFile, "hung up"));
}

TEST(AvroTest, TheWriterLeavesOutBadRecordsAndRemembersFailures) {
  MemoryFile file;
  const auto writer = WriterOf(file, kBytes);
  const AvroValue number = Must(AvroValue::Make(Must(AvroSchema::Parse(R"("int")"))));
  EXPECT_THAT(writer->Append(number.get()), FailsWith(ErrorKind::kInvalidArgument, "another"));
  EXPECT_THAT(writer->AppendEncoded(Long(9)), FailsWith(ErrorKind::kInvalidArgument, "f.avro"));
  EXPECT_THAT(writer->AppendEncoded("\0x"s), FailsWith(ErrorKind::kInvalidArgument, "left over"));
  ASSERT_OK(writer->AppendEncoded(Sized("good")));
  ASSERT_OK(writer->Flush());
  EXPECT_THAT(Read(file.bytes).records, ElementsAre(Sized("good")));

  file.fault = Error(ErrorKind::kNoSpace, "full");
  EXPECT_FALSE(writer->Flush().ok());
  file.fault = absl::OkStatus();
  EXPECT_THAT(writer->Close(), FailsWith(ErrorKind::kNoSpace, "cannot write f.avro: full"));
}

TEST(AvroTest, TheWriterRefusesUnknownCodecsAndReservedKeys) {
  MemoryFile file;
  const AvroSchema schema = Must(AvroSchema::Parse(kBytes));
  EXPECT_THAT(AvroWriter::Create(file, "f", schema, {.codec = "rot13"}).status(),
              FailsWith(ErrorKind::kUnsupported, "deflate"));
  EXPECT_THAT(AvroWriter::Create(file, "f", schema, {.metadata = {{"avro.x", ""}}}).status(),
              FailsWith(ErrorKind::kInvalidArgument, "avro.x"));
  EXPECT_EQ(file.bytes, "");
}

TEST(AvroTextTest, NamesUnionBranchesInFull) {
  EXPECT_EQ(TextOf(R"({"type": "record", "name": "N", "namespace": "a.b", "fields": [
                         {"name": "on", "type": "boolean"},
                         {"name": "next", "type": ["null", "N", "long"]}]})",
                   {"\1\2\0\4\5"s, "\0\0"s}),
            "{\"on\":true,\"next\":{\"a.b.N\":{\"on\":false,\"next\":{\"long\":-3}}}}\n"
            "{\"on\":false,\"next\":null}\n");
}

TEST(AvroTextTest, EscapesAsJavaDoes) {
  EXPECT_EQ(TextOf(R"("string")", {Sized("\"\\/\n\x1F\0é€\U0001F600\xE2\x82z"s)}),
            R"("\"\\/\n\u001F\u0000é€\uD83D\uDE00)"
            "\uFFFDz\"\n");
  EXPECT_EQ(TextOf(kBytes, {Sized("\xE9\t")}), "\"é\\t\"\n");
}

TEST(AvroTextTest, PrintsFloatsWithTheirOwnDigits) {
  Strings records;
  for (const float value : {0.1F, -0.0F, 1e7F, 1e-45F, INFINITY}) {
    records.emplace_back(reinterpret_cast<const char*>(&value), sizeof(value));
  }
  EXPECT_EQ(TextOf(R"("float")", records), "0.1\n-0.0\n1.0E7\n1.4E-45\n\"Infinity\"\n");
  EXPECT_EQ(TextOf(R"("double")", {"\1\0\0\0\0\0\0\0"s}), "4.9E-324\n");
}

TEST(AvroTextTest, JoinsRunsOfItemsAndOrdersMapsByHash) {
  EXPECT_EQ(TextOf(R"({"type": "array", "items": "int"})",
                   {Long(-2) + Sized(Long(1) + Long(2)) + Long(1) + Long(3) + Long(0)}),
            "[1,2,3]\n");
  EXPECT_EQ(
      TextOf(R"({"type": "map", "values": "int"})", {Long(3) + Sized("c") + Long(1) + Sized("d") +
                                                     Long(2) + Sized("c") + Long(3) + Long(0)}),
      "{\"d\":2,\"c\":3}\n");
}

TEST(AvroTextTest, TextThatStartsLikeTheMagicNumberIsNotAvro) {
  EXPECT_TRUE(IsAvro(FileOf(kBytes, {})));
  EXPECT_FALSE(IsAvro("Obj"));
  EXPECT_FALSE(IsAvro("Objects\n"));
}

}  // namespace
}  // namespace tusk::io
