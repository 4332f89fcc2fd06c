#include "journal/local_journal.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#include "journal/group_committer.h"
#include "journal/mirrors.h"

namespace tusk::journal {
namespace {

// Carries on in another folder from wherever one fails.
class LocalReader : public Reader {
 public:
  LocalReader(Mirrors& mirrors, const std::atomic<TxId>& committed, TxId first)
      : mirrors_(mirrors), committed_(committed), next_(first) {}

  absl::Status ReadThrough(TxId last, const RecordSink& sink) override {
    TUSK_CHECK(last <= committed_);
    return mirrors_.Read(sink, [&](const LogFolder& folder, const RecordSink& pass_on) {
      if (std::exchange(folder_, &folder) != &folder) reader_.emplace(folder, next_);
      absl::Status status = reader_->ReadThrough(last, pass_on);
      next_ = reader_->next();
      if (!status.ok()) folder_ = nullptr;
      return status;
    });
  }

 private:
  Mirrors& mirrors_;
  const std::atomic<TxId>& committed_;
  TxId next_;
  const LogFolder* folder_ = nullptr;
  std::optional<FolderReader> reader_;
};

// Shares its committer with the log, which may have to depose it.
class LocalWriter : public Writer {
 public:
  LocalWriter(std::shared_ptr<GroupCommitter> committer, std::mutex& succession)
      : committer_(std::move(committer)), succession_(succession) {}
  ~LocalWriter() override {
    const std::lock_guard lock(succession_);
    committer_.reset();
  }

  Epoch epoch() const override { return committer_->epoch(); }
  TxId Append(std::string_view record) override { return committer_->Append(record); }
  void WhenCommitted(TxId id, Done done) override {
    committer_->WhenCommitted(id, std::move(done));
  }

 private:
  std::shared_ptr<GroupCommitter> committer_;
  std::mutex& succession_;
};

class LocalLog : public Log {
 public:
  explicit LocalLog(std::unique_ptr<Mirrors> mirrors)
      : mirrors_(std::move(mirrors)), committed_(mirrors_->last()) {}

  absl::StatusOr<std::unique_ptr<Writer>> BecomeWriter() override {
    const std::lock_guard lock(succession_);
    if (const std::shared_ptr<GroupCommitter> earlier = writer_.lock()) earlier->Depose();
    ASSIGN_OR_RETURN(const Epoch epoch, mirrors_->StartWriting());
    committed_ = mirrors_->last();
    auto committer = std::make_shared<GroupCommitter>(*mirrors_, epoch, committed_);
    writer_ = committer;
    return std::make_unique<LocalWriter>(std::move(committer), succession_);
  }

  TxId committed() const override { return committed_; }
  std::unique_ptr<Reader> ReadFrom(TxId first) override {
    return std::make_unique<LocalReader>(*mirrors_, committed_, first);
  }

  absl::Status WriteSnapshot(TxId id, const RecordSource& produce) override {
    TUSK_CHECK(id <= committed_);
    return mirrors_->WriteSnapshot(id, produce);
  }

  absl::StatusOr<std::vector<TxId>> Snapshots() override {
    std::vector<TxId> ids;
    RETURN_IF_ERROR(mirrors_->Read({}, [&](const LogFolder& folder, const RecordSink&) {
      ASSIGN_OR_RETURN(ids, folder.Snapshots());
      return absl::OkStatus();
    }));
    return ids;
  }

  absl::Status ReadSnapshot(TxId id, const RecordSink& sink) override {
    int64_t passed_on = 0;
    return mirrors_->Read(sink, [&](const LogFolder& folder, const RecordSink& pass_on) {
      int64_t seen = 0;
      return folder.ReadSnapshot(id, [&](std::string_view record) {
        if (++seen <= passed_on) return absl::OkStatus();
        ++passed_on;
        return pass_on(record);
      });
    });
  }

  absl::StatusOr<TxId> Roll() override {
    ASSIGN_OR_RETURN(const TxId first, mirrors_->Roll());
    return std::min(first, committed_ + 1);  // The committer may not have counted its batch yet.
  }
  absl::Status PurgeBefore(TxId id) override { return mirrors_->PurgeBefore(id); }
  std::vector<std::string> Faults() const override { return mirrors_->Faults(); }

 private:
  const std::unique_ptr<Mirrors> mirrors_;
  std::atomic<TxId> committed_;

  std::mutex succession_;  // Held while a writer starts or ends. Guards all below.
  std::weak_ptr<GroupCommitter> writer_;
};

class LocalJournal : public Journal {
 public:
  LocalJournal(Disk& disk, std::vector<std::filesystem::path> folders, LocalJournalOptions options)
      : disk_(disk), folders_(std::move(folders)), options_(std::move(options)) {}

  absl::StatusOr<std::unique_ptr<Log>> Create(std::string_view name) override {
    return OpenLog(name, /*may_format=*/true);
  }
  absl::StatusOr<std::unique_ptr<Log>> Open(std::string_view name) override {
    return OpenLog(name, /*may_format=*/false);
  }

 private:
  absl::StatusOr<std::unique_ptr<Log>> OpenLog(std::string_view name, bool may_format) {
    auto mirrors = std::make_unique<Mirrors>(disk_, folders_, name, options_);
    RETURN_IF_ERROR(mirrors->Open(may_format));
    return std::make_unique<LocalLog>(std::move(mirrors));
  }

  Disk& disk_;
  const std::vector<std::filesystem::path> folders_;
  const LocalJournalOptions options_;
};

}  // namespace

std::unique_ptr<Journal> MakeLocalJournal(Disk& disk, std::filesystem::path folder,
                                          LocalJournalOptions options) {
  return MakeMirroredJournal(disk, {std::move(folder)}, std::move(options));
}

std::unique_ptr<Journal> MakeMirroredJournal(Disk& disk, std::vector<std::filesystem::path> folders,
                                             LocalJournalOptions options) {
  TUSK_CHECK(!folders.empty());
  return std::make_unique<LocalJournal>(disk, std::move(folders), std::move(options));
}

}  // namespace tusk::journal
