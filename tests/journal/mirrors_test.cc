// One log in several folders.

#include <condition_variable>
#include <random>

#include "tests/journal/journal_testing.h"
#include "tests/support/power_loss_disk.h"
#include "tests/support/testing.h"

namespace tusk::journal {
namespace {

using test::Eventually;
using test::FailsWith;
using test::Must;
using test::PowerLossDisk;
using testing::ElementsAre;
using testing::HasSubstr;

// The real disk, without syncs, on which one folder can fail or hang.
class UnreliableDisk : public Disk {
 public:
  enum class State { kWorks, kFull, kFails, kHangs };

  void Set(const std::string& folder, State state) {
    const std::lock_guard lock(mutex_);
    folder_ = folder + "/";
    state_ = state;
    changed_.notify_all();
  }

  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) override {
    RETURN_IF_ERROR(Enter(path));
    ASSIGN_OR_RETURN(std::unique_ptr<File> file, RealDisk().Open(path, mode));
    return std::make_unique<UnreliableFile>(*this, std::move(file));
  }
  absl::Status Rename(const Path& from, const Path& to) override {
    RETURN_IF_ERROR(Enter(from));
    return RealDisk().Rename(from, to);
  }
  absl::Status Remove(const Path& path) override {
    RETURN_IF_ERROR(Enter(path));
    return RealDisk().Remove(path);
  }
  absl::Status MakeDirectory(const Path& path, unsigned mode) override {
    RETURN_IF_ERROR(Enter(path));
    return RealDisk().MakeDirectory(path, mode);
  }
  absl::Status SyncDirectory(const Path& path) override { return Enter(path); }
  absl::StatusOr<std::vector<DirectoryEntry>> List(const Path& path) override {
    RETURN_IF_ERROR(Enter(path));
    return RealDisk().List(path);
  }
  absl::StatusOr<FileInfo> Stat(const Path& path) override {
    RETURN_IF_ERROR(Enter(path));
    return RealDisk().Stat(path);
  }
  absl::StatusOr<DiskSpace> Space(const Path& path) override { return RealDisk().Space(path); }

 private:
  class UnreliableFile : public File {
   public:
    UnreliableFile(UnreliableDisk& disk, std::unique_ptr<File> real)
        : disk_(disk), real_(std::move(real)) {}

    absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<char> buffer) override {
      RETURN_IF_ERROR(disk_.Enter(path()));
      return real_->ReadAt(offset, buffer);
    }
    absl::Status WriteAt(int64_t offset, std::string_view data) override {
      RETURN_IF_ERROR(disk_.Enter(path(), /*needs_space=*/true));
      return real_->WriteAt(offset, data);
    }
    absl::Status Truncate(int64_t size) override { return real_->Truncate(size); }
    absl::StatusOr<int64_t> Size() override { return real_->Size(); }
    absl::Status Sync() override { return disk_.Enter(path()); }
    void StartWriteback(int64_t /*offset*/, int64_t /*length*/) override {}
    int fd() const override { return real_->fd(); }
    const Path& path() const override { return real_->path(); }

   private:
    UnreliableDisk& disk_;
    const std::unique_ptr<File> real_;
  };

  absl::Status Enter(const Path& path, bool needs_space = false) {
    std::unique_lock lock(mutex_);
    const auto is = [&](State state) {
      return state_ == state && path.native().starts_with(folder_);
    };
    changed_.wait(lock, [&] { return !is(State::kHangs); });
    if (is(State::kFull) && needs_space) return MakeErrnoError(ENOSPC, path.native());
    return is(State::kFails) ? MakeErrnoError(EIO, path.native()) : absl::OkStatus();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::string folder_;
  State state_ = State::kWorks;
};
using State = UnreliableDisk::State;

std::unique_ptr<Journal> JournalIn(Disk& disk, const test::TempDir& dir, std::string_view folders,
                                   LocalJournalOptions options) {
  std::vector<std::filesystem::path> paths;
  for (const char name : folders) paths.emplace_back(dir / std::string(1, name));
  return MakeMirroredJournal(disk, std::move(paths), std::move(options));
}

class MirrorsTest : public testing::Test {
 protected:
  ~MirrorsTest() override {
    Heal();
    Close();
  }

  // Never destroyed, since an abandoned operation may still be in it.
  static UnreliableDisk& disk() {
    static auto* const disk = new UnreliableDisk;
    return *disk;
  }

  // Each letter is a folder.
  absl::Status Open(std::string_view folders) {
    Close();
    ASSIGN_OR_RETURN(log_, JournalIn(disk(), dir_, folders, options_)->Create("log"));
    ASSIGN_OR_RETURN(writer_, log_->BecomeWriter());
    return absl::OkStatus();
  }
  void Close() {
    writer_.reset();
    log_.reset();
  }
  void Write(const Records& records) {
    for (const std::string& record : records) Must(Commit(*writer_, record));
  }
  // Of a copy of the folder, which stays as it is.
  absl::StatusOr<Records> Alone(const std::string& folder) {
    Close();
    const test::TempDir copy;
    std::filesystem::copy(dir_ / folder, copy.path(), std::filesystem::copy_options::recursive);
    ASSIGN_OR_RETURN(const auto log, MakeLocalJournal(disk(), copy.path())->Open("log"));
    return Load(*log);
  }
  void Damage(const std::string& file, std::string_view at) {
    std::string bytes = test::ReadFile(dir_ / file);
    bytes.at(bytes.find(at)) ^= 1;
    test::WriteFile(dir_ / file, bytes);
  }
  static void Heal() { disk().Set("", State::kWorks); }
  bool AllReturn() {
    return Eventually([&] { return log_->Faults().empty(); });
  }

  test::TempDir dir_;
  LocalJournalOptions options_{.patience = 60s, .check_interval = 2ms};
  std::unique_ptr<Log> log_;
  std::unique_ptr<Writer> writer_;
};

TEST_F(MirrorsTest, AFolderThatFailsOrHangsIsDroppedAndBroughtBack) {
  options_.patience = 1s;
  ASSERT_OK(Open("ab"));
  Records written;
  for (const State state : {State::kFull, State::kFails, State::kHangs}) {
    for (const char* folder : {"a", "b"}) {
      disk().Set(dir_ / folder, state);
      Write({written.emplace_back(test::SeededBytes(1'200'000, written.size()))});
      ASSERT_OK(Snapshot(*log_, written.size(), written));
      ASSERT_OK(log_->PurgeBefore(written.size()));
      EXPECT_THAT(log_->Faults(), ElementsAre(HasSubstr(dir_ / folder)));
      Heal();
      ASSERT_TRUE(AllReturn());
      Write({written.emplace_back("after")});
    }
  }
  EXPECT_TRUE(Must(Alone("a")) == written);
  EXPECT_TRUE(Must(Alone("b")) == written);
}

TEST_F(MirrorsTest, TheLastFolderIsNeverDropped) {
  ASSERT_OK(Open("ab"));
  Write({"kept"});
  disk().Set(dir_.path(), State::kFull);
  EXPECT_THAT(Commit(*writer_, "refused"), FailsWith(ErrorKind::kNoSpace, "segment"));
  Close();
  Heal();
  ASSERT_OK(Open("ab"));
  EXPECT_THAT(Must(Load(*log_)), ElementsAre("kept"));
}

TEST_F(MirrorsTest, CommitsStopOnceTheLastFolderHasGone) {
  ASSERT_OK(Open("a"));
  std::filesystem::remove_all(dir_ / "a");
  EXPECT_TRUE(Eventually([&] { return Is(Commit(*writer_, "x"), ErrorKind::kNotFound); }));
}

TEST_F(MirrorsTest, AFolderRemovedFromUnderItIsFilledAgain) {
  ASSERT_OK(Open("ab"));
  Write({"one"});
  std::filesystem::rename(dir_ / "a", dir_ / "gone");
  Write({"two"});
  ASSERT_TRUE(Eventually([&] { return RealDisk().Exists(dir_ / "a/log/epoch"); }));
  ASSERT_TRUE(AllReturn());
  EXPECT_THAT(Must(Alone("a")), ElementsAre("one", "two"));
}

TEST_F(MirrorsTest, AStaleFolderIsNotStartedFromButRepaired) {
  ASSERT_OK(Open("ab"));
  Write({"both"});
  disk().Set(dir_ / "a", State::kFull);
  Write({"only b"});
  Close();
  Heal();
  EXPECT_THAT(Alone("a"), FailsWith(ErrorKind::kCorrupt, "is stale"));
  ASSERT_OK(Open("ab"));
  EXPECT_THAT(Must(Alone("a")), ElementsAre("both", "only b"));
}

TEST_F(MirrorsTest, AnOlderFolderDoesNotStandInForADamagedNewerOne) {
  ASSERT_OK(Open("ab"));
  Write({"both"});
  ASSERT_OK(Open("b"));
  Write({"only b", "and this"});
  Close();
  Damage("b/log/segment-0000000000000000002", "only b");
  EXPECT_THAT(Open("ab"), FailsWith(ErrorKind::kCorrupt, "intact but older"));
}

TEST_F(MirrorsTest, DamageInDifferentFilesOfEachFolderIsMended) {
  options_.segment_bytes = 1;
  ASSERT_OK(Open("ab"));
  Write({"first", "second", "third", "fourth"});
  ASSERT_OK(Snapshot(*log_, 1, {"first"}));
  Close();
  Damage("a/log/snapshot-0000000000000000001", "first");
  Damage("b/log/segment-0000000000000000002", "second");
  std::filesystem::remove(dir_ / "a/log/segment-0000000000000000003");
  Damage("b/log/segment-0000000000000000004", "fourth");
  ASSERT_OK(Open("abc"));
  for (const char* folder : {"a", "b", "c"}) {
    EXPECT_THAT(Must(Alone(folder)), ElementsAre("first", "second", "third", "fourth")) << folder;
  }
}

TEST_F(MirrorsTest, AReaderCarriesOnPastDamageWhichIsThenMended) {
  ASSERT_OK(Open("ab"));
  Write({"first", "second", "third"});
  ASSERT_OK(log_->Roll());
  Damage("a/log/segment-0000000000000000001", "second");
  EXPECT_THAT(Must(Load(*log_)), ElementsAre("first", "second", "third"));
  ASSERT_TRUE(AllReturn());
  EXPECT_THAT(Must(Alone("a")), ElementsAre("first", "second", "third"));
}

TEST_F(MirrorsTest, FoldersWrittenWithoutEachOtherAreNeverMerged) {
  ASSERT_OK(Open("ab"));
  for (const char* folder : {"a", "b"}) {
    ASSERT_OK(Open(folder));
    Write({folder});
  }
  EXPECT_THAT(Open("ab"), FailsWith(ErrorKind::kInvalidArgument, "without the other"));

  disk().Set(dir_ / "a", State::kFails);
  ASSERT_OK(Open("ab"));
  Heal();
  ASSERT_TRUE(AllReturn());
  EXPECT_THAT(Must(Alone("a")), ElementsAre("b"));
  const std::string aside = Must(RealDisk().List(dir_ / "a")).back().name;
  EXPECT_THAT(Must(Load(*Must(MakeLocalJournal(disk(), dir_ / "a")->Open(aside)))),
              ElementsAre("a"));
}

TEST_F(MirrorsTest, RandomFaultsAndRestartsLoseNothing) {
  options_.segment_bytes = 200;
  ASSERT_OK(Open("abc"));
  std::mt19937 random(7);
  Records written;
  for (int round = 0; round < 60; ++round) {
    Heal();
    if (random() % 3 == 0) {
      ASSERT_TRUE(AllReturn());
    } else if (log_->Faults().size() > 1) {
      continue;
    }
    disk().Set(dir_ / std::string(1, "abc"[random() % 3]),
               random() % 2 == 0 ? State::kFull : State::kFails);
    for (int i = 0; i < 3; ++i) Write({written.emplace_back(std::to_string(written.size()))});
    if (random() % 4 == 0) {
      ASSERT_OK(Snapshot(*log_, written.size(), written));
      ASSERT_OK(log_->PurgeBefore(written.size()));
    }
    if (random() % 4 == 0) {
      Heal();
      ASSERT_OK(Open("abc"));
    }
    ASSERT_EQ(Must(Load(*log_)), written) << round;
  }
}

// Starts on one folder, fills a second, and uses both.
absl::Status Work(Disk& disk, const test::TempDir& dir, Records& acknowledged) {
  for (const char* folders : {"a", "ba"}) {
    ASSIGN_OR_RETURN(const auto log, JournalIn(disk, dir, folders, {})->Create("log"));
    ASSIGN_OR_RETURN(const auto writer, log->BecomeWriter());
    for (int i = 0; i < 2; ++i) {
      const std::string record = test::SeededBytes(900, acknowledged.size());
      RETURN_IF_ERROR(Commit(*writer, record));
      acknowledged.push_back(record);
    }
    RETURN_IF_ERROR(Snapshot(*log, acknowledged.size(), acknowledged));
    RETURN_IF_ERROR(log->PurgeBefore(acknowledged.size()));
  }
  return absl::OkStatus();
}

class MirrorsFaultTest : public testing::TestWithParam<PowerLossDisk::Fault> {};

TEST_P(MirrorsFaultTest, EachFolderGetsEveryAcknowledgedRecordWhicheverStepFails) {
  for (int step = 0;; ++step) {
    SCOPED_TRACE(step);
    const test::TempDir dir;
    PowerLossDisk disk(dir.path());
    disk.FailAfter(step, GetParam());
    Records acknowledged;
    const absl::Status status = Work(disk, dir, acknowledged);
    const test::TempDir after;
    step % 2 == 0 ? disk.CopySurvivors(after.path()) : disk.CopyTornSurvivors(after.path(), step);
    PowerLossDisk next_disk(after.path());
    for (const char* folders : {"ba", "a", "b"}) {
      Records records = Must(Load(*Must(JournalIn(next_disk, after, folders, {})->Create("log"))));
      ASSERT_LE(records.size(), acknowledged.size() + 1);
      records.resize(acknowledged.size());
      ASSERT_TRUE(records == acknowledged) << folders;
    }
    if (!disk.has_failed()) {
      EXPECT_OK(status);
      EXPECT_GT(step, 80);
      break;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, MirrorsFaultTest,
                         testing::Values(PowerLossDisk::Fault::kCrash,
                                         PowerLossDisk::Fault::kNoSpace));

}  // namespace
}  // namespace tusk::journal
