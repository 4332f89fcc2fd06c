// A SequenceFile on HDFS, read while it is written.

#include "io/sequence_file/reader.h"
#include "io/sequence_file/writer.h"
#include "tests/hdfs/small_hdfs.h"

namespace tusk::io {
namespace {

using test::Must;
using Records = std::vector<std::string>;

class LiveLogTest : public testing::TestWithParam<const char*> {
 protected:
  LiveLogTest() {
    auto options = Must(SequenceWriteOptions::From(
        test::MakeConfiguration({{"io.seqfile.compression.type", GetParam()}})));
    options.header.key_class = options.header.value_class = "com.example.Raw";
    writer = Must(SequenceWriter::Create(log, options));
  }

  void Append(int count) {
    for (int i = 0; i < count; ++i) {
      written.push_back(test::SeededBytes(1000, written.size()));
      Must(writer->AppendRaw("", written.back()));
    }
  }

  // Through a client of its own.
  Records Read(bool salvage) const {
    const fs::Location place = hdfs.At(log.path);
    const auto file = Must(place.fs->Open(place.path));
    auto reader = Must(SequenceReader::Open(*file, place.path, {.salvage = salvage}));
    Records records;
    while (Must(reader.Next())) records.emplace_back(reader.value());
    return records;
  }

  const test::TempDir dir;
  test::SmallHdfs hdfs{dir.path(), 3};
  const fs::Location log = hdfs.At("/log.seq");
  std::optional<SequenceWriter> writer;
  Records written;
};

TEST_P(LiveLogTest, FlushedRecordsAreSeenAtOnceAndOutliveTheWriter) {
  for (const int count : {0, 1, 3, 150}) {  // The last fills more than two HDFS blocks.
    Append(count);
    ASSERT_OK(writer->Flush());
    EXPECT_TRUE(Read(/*salvage=*/false) == written) << count;
  }
  const size_t flushed = written.size();
  Append(200);  // Enough for some of them to reach the DataNodes.
  writer.reset();
  const fs::Location rescuer = hdfs.At(log.path);
  ASSERT_OK(rescuer.fs->RecoverLease(log.path));
  ASSERT_TRUE(test::Eventually([&] { return Must(rescuer.fs->IsClosed(log.path)); }));
  const Records kept = Read(/*salvage=*/true);
  EXPECT_GE(kept.size(), flushed);
  written.resize(kept.size());
  EXPECT_TRUE(kept == written);
}

INSTANTIATE_TEST_SUITE_P(All, LiveLogTest, testing::Values("NONE", "RECORD", "BLOCK"),
                         [](const auto& name) { return std::string(name.param); });

}  // namespace
}  // namespace tusk::io
