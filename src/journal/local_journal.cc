#include "journal/local_journal.h"

#include <atomic>
#include <mutex>
#include <optional>

#include "journal/group_committer.h"
#include "journal/log_folder.h"

namespace tusk::journal {
namespace {

class LocalReader : public Reader {
 public:
  LocalReader(const LogFolder& folder, const std::atomic<TxId>& committed, TxId first)
      : folder_(folder), committed_(committed), next_(first) {}

  absl::Status ReadThrough(TxId last, const RecordSink& sink) override {
    TUSK_CHECK(last <= committed_);
    if (segment_) segment_->Seek(segment_->offset());
    while (next_ <= last) {
      ASSIGN_OR_RETURN(const Batch batch, NextBatch());
      // Until all of the batch is passed on, the position stays before it.
      const absl::Status status = batch.Visit(next_, last, [&](std::string_view record) {
        RETURN_IF_ERROR(sink(record));
        ++next_;
        return absl::OkStatus();
      });
      if (next_ > batch.last()) {
        preceding_ = batch.last();
      } else {
        segment_->Seek(batch.offset);
      }
      RETURN_IF_ERROR(status);
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Batch> NextBatch() {
    while (true) {
      if (segment_) {
        ASSIGN_OR_RETURN(const std::optional<Batch> batch, segment_->Next(preceding_));
        if (batch) return *batch;
      }
      ASSIGN_OR_RETURN(RecordFileReader following, folder_.OpenSegmentOf(next_));
      if (segment_ && following.header().id == segment_->header().id) {
        return WithContext(segment_->Damage(), "cannot read record {}", next_);
      }
      preceding_ = following.header().id - 1;
      segment_ = std::move(following);
    }
  }

  const LogFolder& folder_;
  const std::atomic<TxId>& committed_;
  TxId next_;
  std::optional<RecordFileReader> segment_;
  TxId preceding_ = 0;  // The last record before the segment's position.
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
  LocalLog(LogFolder folder, UniqueFd lock, LogFolder::Tail tail, LocalJournalOptions options)
      : folder_(std::move(folder)),
        lock_(std::move(lock)),
        options_(options),
        committed_(tail.last),
        recovered_(tail) {}

  absl::StatusOr<std::unique_ptr<Writer>> BecomeWriter() override {
    const std::lock_guard lock(succession_);
    if (const std::shared_ptr<GroupCommitter> earlier = writer_.lock()) earlier->Depose();
    if (!recovered_) {
      ASSIGN_OR_RETURN(recovered_, folder_.Recover());
    }
    const LogFolder::Tail tail = *std::exchange(recovered_, std::nullopt);
    committed_ = tail.last;
    const Epoch epoch = tail.epoch + 1;
    ASSIGN_OR_RETURN(SegmentWriter segment, folder_.StartSegment(tail.last + 1, epoch));
    auto committer = std::make_shared<GroupCommitter>(folder_, std::move(segment), epoch,
                                                      options_.segment_bytes, committed_);
    writer_ = committer;
    return std::make_unique<LocalWriter>(std::move(committer), succession_);
  }

  TxId committed() const override { return committed_; }
  std::unique_ptr<Reader> ReadFrom(TxId first) override {
    return std::make_unique<LocalReader>(folder_, committed_, first);
  }

  absl::Status WriteSnapshot(
      TxId id, const std::function<absl::Status(const RecordSink&)>& produce) override {
    TUSK_CHECK(id <= committed_);
    return folder_.WriteSnapshot(id, produce);
  }
  absl::StatusOr<std::vector<TxId>> Snapshots() override { return folder_.Snapshots(); }
  absl::Status ReadSnapshot(TxId id, const RecordSink& sink) override {
    return folder_.ReadSnapshot(id, sink);
  }
  absl::Status PurgeBefore(TxId id) override { return folder_.PurgeBefore(id); }

 private:
  const LogFolder folder_;
  const UniqueFd lock_;
  const LocalJournalOptions options_;
  std::atomic<TxId> committed_;

  std::mutex succession_;  // Held while a writer starts or ends. Guards all below.
  std::optional<LogFolder::Tail> recovered_;  // Until a writer moves on from it.
  std::weak_ptr<GroupCommitter> writer_;
};

class LocalJournal : public Journal {
 public:
  LocalJournal(Disk& disk, std::filesystem::path folder, LocalJournalOptions options)
      : disk_(disk), folder_(std::move(folder)), options_(options) {}

  absl::StatusOr<std::unique_ptr<Log>> Create(std::string_view name) override {
    RETURN_IF_ERROR(disk_.MakeDirectories(folder_ / name));
    // An earlier attempt may have made the folder and crashed before this.
    RETURN_IF_ERROR(disk_.SyncDirectory(folder_));
    return OpenLog(name, /*may_format=*/true);
  }
  absl::StatusOr<std::unique_ptr<Log>> Open(std::string_view name) override {
    return OpenLog(name, /*may_format=*/false);
  }

 private:
  absl::StatusOr<std::unique_ptr<Log>> OpenLog(std::string_view name, bool may_format) {
    const LogFolder folder(disk_, folder_ / name);
    ASSIGN_OR_RETURN(UniqueFd lock, LockDirectory(folder.path()));
    if (may_format) RETURN_IF_ERROR(folder.FormatIfNew());
    ASSIGN_OR_RETURN(const LogFolder::Tail tail, folder.Recover());
    RETURN_IF_ERROR(folder.RemoveTemporaries());
    return std::make_unique<LocalLog>(folder, std::move(lock), tail, options_);
  }

  Disk& disk_;
  const std::filesystem::path folder_;
  const LocalJournalOptions options_;
};

}  // namespace

std::unique_ptr<Journal> MakeLocalJournal(Disk& disk, std::filesystem::path folder,
                                          LocalJournalOptions options) {
  return std::make_unique<LocalJournal>(disk, std::move(folder), options);
}

}  // namespace tusk::journal
