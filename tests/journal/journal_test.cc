#include "tests/journal/journal_testing.h"
#include "tests/support/power_loss_disk.h"
#include "tests/support/testing.h"

namespace tusk::journal {
namespace {

using test::FailsWith;
using test::Must;
using test::PowerLossDisk;
using testing::ElementsAre;

constexpr std::string_view kFirstSegment = "log/segment-0000000000000000001";

std::unique_ptr<Journal> JournalIn(Disk& disk, const test::TempDir& dir,
                                   int64_t segment_bytes = kMiB) {
  return MakeLocalJournal(disk, dir.path(), {.segment_bytes = segment_bytes});
}

class JournalTest : public testing::Test {
 protected:
  void Write(const Records& records, int64_t segment_bytes = kMiB) {
    const auto log = Must(JournalIn(disk_, dir_, segment_bytes)->Create("log"));
    const auto writer = Must(log->BecomeWriter());
    for (const std::string& record : records) Must(Commit(*writer, record));
  }

  absl::StatusOr<Records> Reopen() {
    ASSIGN_OR_RETURN(const auto log, JournalIn(disk_, dir_)->Open("log"));
    return Load(*log);
  }

  test::TempDir dir_;
  PowerLossDisk disk_{dir_.path()};
};

TEST_F(JournalTest, KeepsRecordsAcrossRestartsAndSegments) {
  const std::string large = test::SeededBytes(700'000, 1);
  Write({"a", "", large}, /*segment_bytes=*/64);
  Write({});
  Write({"d"});
  EXPECT_EQ(Must(Reopen()), Records({"a", "", large, "d"}));
}

TEST_F(JournalTest, NamedLogsHaveTheirOwnRecordsAndEpochs) {
  Write({"a"});
  const auto journal = JournalIn(disk_, dir_);
  EXPECT_THAT(journal->Open("other"), FailsWith(ErrorKind::kNotFound, "other"));
  const auto other = Must(journal->Create("other"));
  const auto log = Must(journal->Open("log"));
  EXPECT_EQ(other->committed(), 0);
  EXPECT_EQ(Must(other->BecomeWriter())->epoch(), 1);
  EXPECT_EQ(Must(log->BecomeWriter())->epoch(), 2);
  EXPECT_THAT(journal->Open("log"), FailsWith(ErrorKind::kAlreadyExists, "another process"));
}

TEST_F(JournalTest, NewWriterDeposesTheOld) {
  const auto log = Must(JournalIn(disk_, dir_)->Create("log"));
  const auto old_writer = Must(log->BecomeWriter());
  ASSERT_OK(Commit(*old_writer, "a"));
  const auto writer = Must(log->BecomeWriter());
  EXPECT_GT(writer->epoch(), old_writer->epoch());
  EXPECT_THAT(Commit(*old_writer, "lost"), FailsWith(ErrorKind::kStandby, "newer writer"));
  // A deposed leader may not even answer a read.
  EXPECT_THAT(Await(*old_writer, 1), FailsWith(ErrorKind::kStandby, "newer writer"));
  ASSERT_OK(Commit(*writer, "b"));
  EXPECT_THAT(Must(Load(*log)), ElementsAre("a", "b"));
}

TEST_F(JournalTest, RecordsAppendedDuringASyncShareTheNext) {
  const auto log = Must(JournalIn(disk_, dir_)->Create("log"));
  const auto writer = Must(log->BecomeWriter());
  // Callbacks run on the log's thread, unless the record is committed already.
  const std::thread::id test_thread = std::this_thread::get_id();
  std::atomic<TxId> last = 0;
  while (last == 0) {
    const TxId id = writer->Append("first");
    std::atomic<bool> called = false;
    writer->WhenCommitted(id, [&](const absl::Status&) {
      if (std::this_thread::get_id() != test_thread) {
        disk_.FailAfter(2, PowerLossDisk::Fault::kCrash);  // One write and one sync.
        for (int i = 0; i < 1000; ++i) last = writer->Append("more");
      }
      called = true;
    });
    ASSERT_TRUE(test::Eventually([&] { return called.load(); }));
  }
  EXPECT_TRUE(test::Eventually([&] { return log->committed() == last; }));
}

TEST_F(JournalTest, ReaderTailsTheLog) {
  const auto log = Must(JournalIn(disk_, dir_, /*segment_bytes=*/300)->Create("log"));
  const auto writer = Must(log->BecomeWriter());
  const auto reader = log->ReadFrom(3);
  Records written;
  Records read;
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 5; ++i)
      writer->Append(written.emplace_back(fmt::format("{}.{}", round, i)));
    ASSERT_OK(Await(*writer, written.size()));
    ASSERT_OK(reader->ReadThrough(written.size() - round % 3, Into(read)));
    ASSERT_EQ(read, Records(written.begin() + 2, written.end() - round % 3));
  }
}

TEST_F(JournalTest, PurgeKeepsWhatTheSnapshotNeeds) {
  Write({"a", "b", "c", "d"}, /*segment_bytes=*/1);
  const auto log = Must(JournalIn(disk_, dir_)->Open("log"));
  ASSERT_OK(Snapshot(*log, 1, {"a"}));
  ASSERT_OK(Snapshot(*log, 2, {"a", "b"}));
  EXPECT_THAT(log->PurgeBefore(3), FailsWith(ErrorKind::kNotFound, "no snapshot 3"));
  ASSERT_OK(log->PurgeBefore(2));
  EXPECT_THAT(Must(log->Snapshots()), ElementsAre(2));
  EXPECT_THAT(Must(Load(*log)), ElementsAre("a", "b", "c", "d"));
  Records records;
  EXPECT_THAT(log->ReadFrom(2)->ReadThrough(4, Into(records)),
              FailsWith(ErrorKind::kNotFound, "purged"));
}

TEST_F(JournalTest, AnyDamagedByteOfASyncedRecordIsRefusedUntouched) {
  Write({"first", "second", "last"});
  const std::string path = dir_ / kFirstSegment;
  const std::string whole = test::ReadFile(path).substr(0, 1024);
  for (size_t at = 0; at < whole.find("last") + 4; ++at) {
    std::string damaged = whole;
    damaged[at] ^= 0x10;
    test::WriteFile(path, damaged);
    ASSERT_THAT(Reopen(), FailsWith(ErrorKind::kCorrupt, path + " is damaged at offset")) << at;
    ASSERT_EQ(test::ReadFile(path), damaged);
  }
}

TEST_F(JournalTest, TornLastBatchIsDroppedEvenIfItsRecordLooksLikeABatch) {
  Write({"x", "y"});
  const std::string lookalike = test::ReadFile(dir_ / kFirstSegment).substr(0, 120);
  std::filesystem::remove_all(dir_ / "log");
  Write({"kept", lookalike + "end"});
  const std::string whole = test::ReadFile(dir_ / kFirstSegment);
  for (size_t size = whole.find("kept") + 4; size < whole.find("end") + 3; size += 7) {
    test::WriteFile(dir_ / kFirstSegment, whole.substr(0, size));
    ASSERT_THAT(Must(Reopen()), ElementsAre("kept")) << size;
  }
}

TEST_F(JournalTest, LostOrShortenedSegmentIsNoticed) {
  Write({"a", "b", "c"}, /*segment_bytes=*/1);
  const std::string first = test::ReadFile(dir_ / kFirstSegment);
  test::WriteFile(dir_ / kFirstSegment, first.substr(0, 40));
  EXPECT_THAT(Reopen(), FailsWith(ErrorKind::kCorrupt, "cannot read record 1"));
  test::WriteFile(dir_ / kFirstSegment, first);
  std::filesystem::remove(dir_ / "log/segment-0000000000000000003");
  EXPECT_THAT(Reopen(), FailsWith(ErrorKind::kCorrupt, "003 is missing"));
}

TEST_F(JournalTest, ShortenedSnapshotIsNoticed) {
  Write({"a"});
  ASSERT_OK(Snapshot(*Must(JournalIn(disk_, dir_)->Open("log")), 1, {"a"}));
  const std::string path = dir_ / "log/snapshot-0000000000000000001";
  const std::string whole = test::ReadFile(path);
  for (size_t size = 0; size < whole.size(); ++size) {
    test::WriteFile(path, whole.substr(0, size));
    ASSERT_THAT(Reopen(), FailsWith(ErrorKind::kCorrupt, path)) << size;
  }
}

// Makes a log and uses all of it, until the disk fails.
struct Workload {
  absl::Status Run(Journal& journal) {
    for (int start = 0; start < 2; ++start) {
      ASSIGN_OR_RETURN(const auto log, journal.Create("log"));
      ASSIGN_OR_RETURN(const auto writer, log->BecomeWriter());
      epoch = writer->epoch();
      for (int i = 0; i < 4; ++i) {
        RETURN_IF_ERROR(Commit(*writer, sent.emplace_back(test::SeededBytes(900, sent.size()))));
        acknowledged = sent.size();
      }
      RETURN_IF_ERROR(Snapshot(*log, sent.size(), sent));
      RETURN_IF_ERROR(log->PurgeBefore(sent.size()));
    }
    return absl::OkStatus();
  }

  void ExpectSurvivesIn(const test::TempDir& dir) const {
    PowerLossDisk disk(dir.path());
    const auto log = Must(JournalIn(disk, dir)->Create("log"));
    Records records = Must(Load(*log));
    ASSERT_GE(records.size(), acknowledged);
    ASSERT_LE(records.size(), sent.size());
    ASSERT_TRUE(std::equal(records.begin(), records.end(), sent.begin()));
    const auto writer = Must(log->BecomeWriter());
    EXPECT_GT(writer->epoch(), epoch);
    ASSERT_OK(Commit(*writer, records.emplace_back("next")));
    EXPECT_TRUE(Must(Load(*log)) == records);
  }

  Records sent;
  size_t acknowledged = 0;
  Epoch epoch = 0;
};

class JournalFaultTest : public testing::TestWithParam<PowerLossDisk::Fault> {};

TEST_P(JournalFaultTest, KeepsEveryAcknowledgedRecordWhicheverStepFails) {
  for (int step = 0;; ++step) {
    SCOPED_TRACE(step);
    const test::TempDir dir;
    PowerLossDisk disk(dir.path());
    disk.FailAfter(step, GetParam());
    Workload workload;
    const absl::Status status = workload.Run(*JournalIn(disk, dir, /*segment_bytes=*/1500));
    for (uint64_t seed = 0; seed < 3; ++seed) {
      const test::TempDir after;
      seed == 0 ? disk.CopySurvivors(after.path())
                : disk.CopyTornSurvivors(after.path(), 3 * step + seed);
      ASSERT_NO_FATAL_FAILURE(workload.ExpectSurvivesIn(after));
    }
    ASSERT_NO_FATAL_FAILURE(workload.ExpectSurvivesIn(dir));  // Only the process died.
    if (!disk.has_failed()) {
      EXPECT_OK(status);
      EXPECT_GT(step, 50);
      break;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, JournalFaultTest,
                         testing::Values(PowerLossDisk::Fault::kCrash,
                                         PowerLossDisk::Fault::kNoSpace));

TEST_F(JournalTest, RecoveryMakesAnUnsyncedTailDurableBeforeItIsRead) {
  Write({"a"});
  {
    const auto log = Must(JournalIn(disk_, dir_)->Open("log"));
    const auto writer = Must(log->BecomeWriter());
    ASSERT_OK(Commit(*writer, "b"));
    disk_.FailAfter(1, PowerLossDisk::Fault::kNoSpace);  // The sync after the write.
    ASSERT_THAT(Commit(*writer, "c"), FailsWith(ErrorKind::kNoSpace, "segment"));
    ASSERT_THAT(Commit(*writer, "d"), FailsWith(ErrorKind::kNoSpace, "segment"));
  }
  const Records seen = Must(Load(*Must(JournalIn(disk_, dir_)->Open("log"))));
  const test::TempDir after;
  disk_.CopySurvivors(after.path());
  EXPECT_EQ(Must(Load(*Must(JournalIn(RealDisk(), after)->Open("log")))), seen);
}

TEST(PowerLossDiskTest, KeepsOnlySyncedBytesUnderSyncedNames) {
  const test::TempDir dir;
  PowerLossDisk disk(dir.path());
  const auto named = Must(disk.Open(dir / "named", OpenMode::kCreateNew));
  ASSERT_OK(named->WriteAt(0, "synced"));
  ASSERT_OK(named->Sync());
  ASSERT_OK(named->WriteAt(6, " and not"));
  ASSERT_OK(disk.SyncDirectory(dir.path()));
  ASSERT_OK(Must(disk.Open(dir / "nameless", OpenMode::kCreateNew))->Sync());
  ASSERT_OK(disk.Rename(dir / "named", dir / "renamed"));

  const test::TempDir after;
  disk.CopySurvivors(after.path());
  EXPECT_EQ(Must(disk.List(after.path())).size(), 1);
  EXPECT_EQ(test::ReadFile(after / "named"), "synced");
}

}  // namespace
}  // namespace tusk::journal
