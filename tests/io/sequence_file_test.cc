#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/sequence_file/reader.h"
#include "io/sequence_file/text.h"
#include "io/sequence_file/writer.h"
#include "io/writable/scalars.h"
#include "tests/support/testing.h"

namespace tusk::io {
namespace {

using test::FailsWith;
using test::Must;
using Records = std::vector<std::pair<std::string, std::string>>;

class SequenceFileTest : public testing::TestWithParam<const char*> {
 protected:
  SequenceFileTest() {
    options.header.key_class = IntWritable::kClassName;
    options.header.value_class = Text::kClassName;
    options.sync_interval = options.block_bytes = 100;
  }

  SequenceWriter Create() {
    return Must(SequenceWriter::Create(file, options, {.overwrite = true, .crc_file = false}));
  }
  void Write(const Records& records) {
    SequenceWriter writer = Create();
    for (const auto& [key, value] : records) Must(writer.AppendRaw(key, value));
    Must(writer.Close());
  }
  SequenceReader Open(const SequenceReadOptions& read_options = {}) {
    in = Must(file.fs->Open(file.path));
    return Must(SequenceReader::Open(*in, "data.seq", read_options));
  }
  static absl::Status ReadRest(SequenceReader& reader, Records& records) {
    while (true) {
      ASSIGN_OR_RETURN(const bool more, reader.Next());
      if (!more) return absl::OkStatus();
      records.emplace_back(reader.key(), reader.value());
    }
  }
  static Records Numbered(int count) {
    Records records;
    for (int i = 0; i < count; ++i) {
      records.emplace_back(Serialize(IntWritable{i}), Serialize(Text{fmt::format("value {}", i)}));
    }
    return records;
  }

  test::TempDir dir;
  fs::FileSystems file_systems{Configuration()};
  fs::Location file = Must(file_systems.Resolve(dir / "data.seq"));
  SequenceWriteOptions options = Must(SequenceWriteOptions::From(
      test::MakeConfiguration({{"io.seqfile.compression.type", GetParam()}})));
  std::unique_ptr<fs::Reader> in;
};

INSTANTIATE_TEST_SUITE_P(Types, SequenceFileTest, testing::Values("NONE", "RECORD", "BLOCK"));

TEST_P(SequenceFileTest, AnySplitsGiveEachRecordOnce) {
  EXPECT_TRUE(rc::check([&](const Records& records) {
    Write(records);
    SequenceReader reader = Open();
    auto cuts = *rc::gen::container<std::vector<int64_t>>(
        rc::gen::resize(rc::kNominalSize, rc::gen::inRange<int64_t>(0, in->length())));
    cuts.insert(cuts.end(), {0, in->length()});
    std::ranges::sort(cuts);
    Records read;
    for (size_t i = 1; i < cuts.size(); ++i) {
      Must(reader.SeekToSplit(cuts[i - 1], cuts[i]));
      Must(ReadRest(reader, read));
    }
    RC_ASSERT(read == records);
  }));
}

TEST_P(SequenceFileTest, SplitsOfOneByteGiveEachRecordOnce) {
  Write(Numbered(40));
  SequenceReader reader = Open();
  Records read;
  for (int64_t start = 0; start < in->length(); ++start) {
    ASSERT_OK(reader.SeekToSplit(start, start + 1));
    ASSERT_OK(ReadRest(reader, read));
  }
  EXPECT_EQ(read, Numbered(40));
}

TEST_P(SequenceFileTest, KeepsMetadataAndRecordsLargerThanTheBuffer) {
  options.header.metadata = {{"a", "1"}, {"b", ""}};
  const Records records = {{"k", test::SeededBytes(700'000, 1)}, {"", ""}, {"last", "v"}};
  Write(records);
  SequenceReader reader = Open();
  EXPECT_EQ(reader.header().metadata, options.header.metadata);
  EXPECT_EQ(reader.header().compression, options.header.compression);
  Records read;
  for (const int64_t start : {0, 1000}) {
    ASSERT_OK(reader.SeekToSplit(start, start == 0 ? 1000 : in->length()));
    ASSERT_OK(ReadRest(reader, read));
  }
  EXPECT_TRUE(read == records);
}

TEST_P(SequenceFileTest, AWrongLengthIsNotSalvagedAsACut) {
  Write(Numbered(100));
  SequenceReader sound = Open();
  ASSERT_TRUE(Must(sound.Next()));
  const int64_t first = sound.record_offset();
  std::string bytes = test::ReadFile(file.path);
  if (options.header.compression == SequenceCompression::kBlock) {
    bytes.replace(first + kSyncBytes + 1, 1, Serialize(VIntWritable{1 << 20}));
  } else {
    bytes[first + 1] = 0x10;
  }
  test::WriteFile(file.path, bytes);
  EXPECT_THAT(Open({.salvage = true}).Next(),
              FailsWith(ErrorKind::kCorrupt, fmt::format("offset {}: a length reaches", first)));
}

TEST_P(SequenceFileTest, FlushedRecordsAreVisibleAtTheWritersPositions) {
  SequenceWriter writer = Create();
  for (int i = 0; i < 20; ++i) {
    const int64_t position = writer.position();
    ASSERT_OK(writer.MarkSync());
    ASSERT_OK(writer.Append(IntWritable{i}, Text{"entry"}));
    ASSERT_OK(writer.Flush());
    SequenceReader reader = Open();
    ASSERT_OK(reader.Seek(position));
    ASSERT_TRUE(Must(reader.Next()));
    EXPECT_TRUE(reader.sync_seen());
    EXPECT_EQ(Must(Deserialize<IntWritable>(reader.key())).value, i);
    EXPECT_FALSE(Must(reader.Next()));
  }
}

TEST_P(SequenceFileTest, CutAnywhereGivesWholeRecordsThenAnErrorOrOnRequestAWarning) {
  const Records records = Numbered(12);
  options.sync_interval = kMiB;
  SequenceWriter writer = Create();
  std::vector<int64_t> ends = {writer.position()};
  for (const auto& [key, value] : records) {
    ASSERT_OK(writer.AppendRaw(key, value));
    ASSERT_OK(writer.Flush());
    ends.push_back(writer.position());
  }
  ASSERT_OK(writer.Close());
  for (int64_t length = ends.back(); length >= ends.front(); --length) {
    std::filesystem::resize_file(file.path, length);
    const auto whole = std::ranges::upper_bound(ends, length) - ends.begin() - 1;
    for (const bool salvage : {false, true}) {
      SequenceReader reader = Open({.salvage = salvage});
      Records read;
      const absl::Status status = ReadRest(reader, read);
      EXPECT_EQ(read, Records(records.begin(), records.begin() + whole));
      EXPECT_EQ(status.ok(), salvage || length == ends[whole]);
      if (length == ends[whole]) continue;
      EXPECT_THAT(
          salvage ? reader.warning() : status,
          FailsWith(ErrorKind::kEndOfFile, fmt::format("data.seq at offset {}:", ends[whole])));
    }
  }
}

TEST_P(SequenceFileTest, SalvageDoesNotExcuseADamagedSyncMarker) {
  Write(Numbered(40));
  std::string bytes = test::ReadFile(file.path);
  const size_t sync =
      bytes.rfind(bytes.substr(Open().position() - kSyncMarkerBytes, kSyncMarkerBytes));
  bytes[sync] ^= 1;
  test::WriteFile(file.path, bytes);
  SequenceReader reader = Open({.salvage = true});
  Records read;
  EXPECT_THAT(ReadRest(reader, read),
              FailsWith(ErrorKind::kCorrupt, fmt::format("offset {}: a sync marker", sync - 4)));
  EXPECT_FALSE(reader.Next().ok());
}

TEST_P(SequenceFileTest, RecordsOverTheLimitAreRefused) {
  const std::string large(5000, 'x');
  Write({{"k", large}});
  SequenceReader reader = Open({.record_limit = 1024});
  EXPECT_THAT(reader.Next(), FailsWith(ErrorKind::kCorrupt, "data.seq at offset"));
  options.record_limit = 1024;
  SequenceWriter writer = Create();
  EXPECT_THAT(writer.AppendRaw("k", large), FailsWith(ErrorKind::kInvalidArgument, "record.limit"));
  EXPECT_OK(writer.AppendRaw("k", "small"));
}

TEST_P(SequenceFileTest, RendersRecordsUpToAMalformedOne) {
  Records records = Numbered(3);
  records.back().second = "\x7f";
  Write(records);
  std::string text;
  const absl::Status status = RenderSequenceFile(*Must(file.fs->Open(file.path)), "data.seq",
                                                 Configuration(), [&](std::string_view lines) {
                                                   text += lines;
                                                   return absl::OkStatus();
                                                 });
  EXPECT_EQ(text, "0\tvalue 0\n1\tvalue 1\n");
  EXPECT_THAT(status, FailsWith(ErrorKind::kCorrupt, "data.seq at offset"));
}

}  // namespace
}  // namespace tusk::io
