#include "journal/mirrors.h"

#include <algorithm>
#include <future>
#include <optional>

#include "common/executor.h"
#include "common/log.h"
#include "journal/repair.h"
#include "journal/timed_disk.h"

namespace tusk::journal {
namespace {

// The most that a returning folder may copy while commits wait.
constexpr int64_t kLargestBacklog = kMiB;
// The wait before a dropped folder is tried again doubles, up to this many checks.
constexpr int kLongestWait = 32;

}  // namespace

struct Mirrors::Mirror {
  Mirror(Disk& disk, std::unique_ptr<TimedDisk> timed_disk, const std::filesystem::path& path)
      : timed(std::move(timed_disk)), folder(timed ? *timed : disk, path) {}

  absl::Status Lock() {
    lock.Reset();
    ASSIGN_OR_RETURN(lock, timed ? timed->Lock(folder.path()) : LockDirectory(folder.path()));
    return absl::OkStatus();
  }

  const std::unique_ptr<TimedDisk> timed;  // Null for a log's only folder, as is `writer`.
  const LogFolder folder;
  UniqueFd lock;
  absl::Status fault = Error(ErrorKind::kIo, "it has not been opened");  // OK while in service.
  std::optional<SegmentWriter> segment;
  bool is_in_epoch = false;  // Its epoch file says that it has every committed record.
  int checks_waited = 0;
  int checks_to_wait = 1;
  std::optional<Executor> writer;
  std::optional<Executor> tender;
};

Mirrors::Mirrors(Disk& disk, const std::vector<std::filesystem::path>& parents,
                 std::string_view name, LocalJournalOptions options)
    : options_(std::move(options)) {
  for (const std::filesystem::path& parent : parents) {
    std::unique_ptr<TimedDisk> timed;
    if (parents.size() > 1) {
      timed = std::make_unique<TimedDisk>(disk, parent, options_.patience,
                                          [this, index = mirrors_.size()](const absl::Status& why) {
                                            return Drop(*mirrors_[index], why);
                                          });
    }
    mirrors_.push_back(std::make_unique<Mirror>(disk, std::move(timed), parent / name));
  }
}

Mirrors::~Mirrors() {
  for (const auto& mirror : mirrors_) {
    if (mirror->timed) mirror->timed->Close();
  }
  for (const auto& mirror : mirrors_) mirror->tender.reset();
}

absl::Status Mirrors::Open(bool may_format) {
  std::vector<SurveyedFolder> copies;
  for (const auto& mirror : mirrors_) {
    absl::Status locked = mirror->Lock();
    if (Is(locked, ErrorKind::kAlreadyExists)) return locked;
    copies.push_back(
        {&mirror->folder, locked.ok() ? mirror->folder.Survey() : LogFolder::Tail{locked}});
  }
  absl::StatusOr<size_t> newest = ChooseNewest(copies);
  if (may_format && Is(newest.status(), ErrorKind::kNotFound)) {
    RETURN_IF_ERROR(mirrors_.front()->folder.Format());
    return Open(/*may_format=*/false);
  }
  for (; newest.ok(); newest = ChooseNewest(copies)) {
    auto& [folder, tail] = copies[*newest];
    tail.status = folder->Settle(tail);
    if (tail.status.ok()) tail.status = RemoveTemporaries(folder->disk(), folder->path());
    if (tail.status.ok()) break;
  }
  RETURN_IF_ERROR(newest.status());

  const LogFolder& source = *copies[*newest].folder;
  const LogFolder::Tail& best = copies[*newest].tail;
  lineage_ = best.lineage;
  last_ = best.last;
  for (size_t i = 0; i < copies.size(); ++i) {
    mirrors_[i]->is_in_epoch = copies[i].tail.lineage == lineage_;
    if (i == *newest || !mirrors_[i]->is_in_epoch) continue;
    const absl::Status mended = MendFrom(*copies[i].folder, source);
    if (!mended.ok()) LogWarning("cannot check {} fully: {}", source.path().native(), mended);
  }
  mirrors_[*newest]->fault = absl::OkStatus();
  for (size_t i = 0; i < copies.size(); ++i) {
    if (i == *newest) continue;
    Mirror& mirror = *mirrors_[i];
    const LogFolder::Tail& tail = copies[i].tail;
    if (tail.lineage.epoch == 0 && lineage_.epoch > 0) {
      LogError(
          "starting from {} at record {} without a copy to compare it with ({}); if the log was "
          "ever written there alone, those records are missing",
          source.path().native(), last_, tail.status);
    } else if (tail.lineage.epoch > 0 && (!tail.status.ok() || !mirror.is_in_epoch)) {
      LogWarning("repairing {} from {}: {}", mirror.folder.path().native(), source.path().native(),
                 tail.status.ok() ? "it is older" : MessageOf(tail.status));
    }
    absl::Status repaired = Prepare(mirror, lineage_, best.segment);
    if (repaired.ok()) repaired = CatchUp(source, mirror.folder).Finish(lineage_);
    if (!repaired.ok())
      LogError("going on without {}: {}", mirror.folder.path().native(), repaired);
    mirror.fault = repaired;
  }
  for (const auto& mirror : mirrors_) {
    if (mirrors_.size() > 1) mirror->writer.emplace();
    mirror->tender.emplace().Every(options_.check_interval,
                                   [this, own = mirror.get()] { Tend(*own); });
  }
  return absl::OkStatus();
}

absl::Status Mirrors::Prepare(Mirror& mirror, const Lineage& lineage, TxId newest_segment) {
  const LogFolder& folder = mirror.folder;
  RETURN_IF_ERROR(options_.claim(folder.disk(), folder.path().parent_path()));
  RETURN_IF_ERROR(folder.disk().MakeDirectories(folder.path()));
  RETURN_IF_ERROR(folder.disk().SyncDirectory(folder.path().parent_path()));
  RETURN_IF_ERROR(mirror.Lock());
  const LogFolder::Tail tail = folder.Survey();
  // One that cannot be read just now may hold anything.
  if (tail.lineage.marks.empty() && !Is(tail.status, ErrorKind::kNotFound) &&
      !Is(tail.status, ErrorKind::kCorrupt)) {
    RETURN_IF_ERROR(tail.status);
  }
  if (!lineage.Includes(tail.lineage)) {
    ASSIGN_OR_RETURN(const std::filesystem::path aside, folder.SetAside("diverged"));
    LogError("{} has records, through {}, that may never have reached this log; it is kept as {}",
             folder.path().native(), tail.last, aside.native());
    return Prepare(mirror, lineage, newest_segment);
  }
  const bool is_twin =
      tail.status.ok() && tail.lineage == lineage && tail.segment == newest_segment;
  if (!is_twin) RETURN_IF_ERROR(folder.MarkStale());
  return RemoveTemporaries(folder.disk(), folder.path());
}

absl::StatusOr<Epoch> Mirrors::StartWriting() {
  const std::lock_guard lock(writing_);
  if (!failure_.ok()) {
    const LogFolder& folder = InService().front()->folder;
    const LogFolder::Tail tail = folder.Survey();
    RETURN_IF_ERROR(tail.status);
    RETURN_IF_ERROR(folder.Settle(tail));
    last_ = tail.last;
  }
  failure_ = StartEpoch();
  RETURN_IF_ERROR(failure_);
  return lineage_.epoch;
}

absl::Status Mirrors::WriteAndSync(BatchBuilder& batch) {
  const std::lock_guard lock(writing_);
  RETURN_IF_ERROR(failure_);
  failure_ = [&] {
    if (batch.count() > 0 && last_ >= segment_.id && segment_bytes_ >= options_.segment_bytes) {
      RETURN_IF_ERROR(StartSegment());
    }
    const std::string_view bytes = batch.Finish(last_, segment_.salt);
    RETURN_IF_ERROR(
        InParallel([&](Mirror& mirror) { return mirror.segment->WriteAndSync(bytes); }));
    segment_bytes_ += bytes.size();
    last_ += batch.count();
    return Regroup();
  }();
  return failure_;
}

TxId Mirrors::last() const {
  const std::lock_guard lock(writing_);
  return last_;
}

absl::StatusOr<TxId> Mirrors::Roll() {
  const std::lock_guard lock(writing_);
  if (failure_.ok() && segment_.id > 0 && last_ >= segment_.id) failure_ = StartSegment();
  RETURN_IF_ERROR(failure_);
  return last_ + 1;
}

absl::Status Mirrors::InParallel(absl::FunctionRef<absl::Status(Mirror&)> step) {
  const std::vector<Mirror*> mirrors = InService();
  std::vector<std::future<absl::Status>> others;
  for (Mirror* mirror : std::span(mirrors).subspan(1)) {
    const auto outcome = std::make_shared<std::promise<absl::Status>>();
    others.push_back(outcome->get_future());
    mirror->writer->Post([step, mirror, outcome] { outcome->set_value(step(*mirror)); });
  }
  absl::Status last_failure;
  for (size_t i = 0; i < mirrors.size(); ++i) {
    const absl::Status status = i == 0 ? step(*mirrors[i]) : others[i - 1].get();
    if (!status.ok() && !Drop(*mirrors[i], status)) last_failure = status;
  }
  return last_failure;
}

absl::Status Mirrors::StartSegment() {
  segment_ = FileHeader::New(last_ + 1, lineage_.epoch);
  segment_bytes_ = 0;
  return InParallel([this](Mirror& mirror) {
    mirror.is_in_epoch = true;
    ASSIGN_OR_RETURN(mirror.segment, mirror.folder.StartSegment(segment_, lineage_));
    return absl::OkStatus();
  });
}

absl::Status Mirrors::StartEpoch() {
  const std::vector<Mirror*> members = InService();
  lineage_ = lineage_.Next();
  RETURN_IF_ERROR(StartSegment());
  for (const auto& mirror : mirrors_) {
    if (!mirror->is_in_epoch || std::ranges::count(members, mirror.get()) > 0) continue;
    mirror->is_in_epoch = false;
    mirror->segment.reset();
    // So that it is known to be stale even alone. If this fails, it is tried again on its return.
    mirror->folder.MarkStale().IgnoreError();
  }
  return Regroup();
}

absl::Status Mirrors::Regroup() {
  std::unique_lock lock(service_);
  const bool has_lost_one = std::ranges::any_of(
      mirrors_, [](const auto& mirror) { return mirror->is_in_epoch && !mirror->fault.ok(); });
  lock.unlock();
  return has_lost_one ? StartEpoch() : absl::OkStatus();
}

void Mirrors::Tend(Mirror& mirror) {
  std::unique_lock lock(writing_);
  if (segment_.id == 0 || !failure_.ok()) return;
  const TxId open = segment_.id;
  if (std::ranges::count(InService(), &mirror) > 0) {
    lock.unlock();
    // An open file can still be written after its folder has been removed or unmounted.
    const absl::Status found = mirror.folder.disk().Stat(mirror.folder.SegmentPath(open)).status();
    if (found.ok() || Is(found, ErrorKind::kCancelled)) return;
    lock.lock();
    if (segment_.id != open || Drop(mirror, found) || !Is(found, ErrorKind::kNotFound)) return;
    failure_.Update(found);
    LogError("the last copy of the log has gone, so nothing more is committed: {}", found);
    return;
  }
  failure_ = Regroup();
  if (!failure_.ok() || ++mirror.checks_waited < mirror.checks_to_wait) return;
  lock.unlock();

  const absl::Status status = Rejoin(mirror);
  mirror.checks_waited = 0;
  mirror.checks_to_wait = status.ok() ? 1 : std::min(2 * mirror.checks_to_wait, kLongestWait);
  if (status.ok()) {
    LogInfo("{} is level with the log, and in service again", mirror.folder.path().native());
  } else if (!Is(status, ErrorKind::kCancelled)) {
    LogError("{} is still out of service: {}", mirror.folder.path().native(), status);
  }
}

absl::Status Mirrors::Rejoin(Mirror& mirror) {
  std::unique_lock lock(writing_);
  const Lineage lineage = lineage_;
  lock.unlock();
  RETURN_IF_ERROR(Prepare(mirror, lineage, /*newest_segment=*/-1));
  const Mirror& source = *InService().front();
  CatchUp catch_up(source.folder, mirror.folder);
  while (true) {
    RETURN_IF_ERROR(catch_up.CopyClosedFiles());
    ASSIGN_OR_RETURN(const bool has_joined, TryToJoin(mirror, source, catch_up));
    if (has_joined) return absl::OkStatus();
  }
}

absl::StatusOr<bool> Mirrors::TryToJoin(Mirror& mirror, const Mirror& source, CatchUp& catch_up) {
  const std::lock_guard snapshots(snapshots_);
  const std::lock_guard lock(writing_);
  RETURN_IF_ERROR(failure_);
  if (std::ranges::count(InService(), &source) == 0) {
    return Error(ErrorKind::kRetriable, "{}, which it was copying, has failed",
                 source.folder.path().native());
  }
  ASSIGN_OR_RETURN(const int64_t backlog, catch_up.BacklogBytes());
  if (backlog > kLargestBacklog) {
    failure_ = StartSegment();
    return false;
  }
  mirror.is_in_epoch = true;  // Even a Finish that fails may have written the epoch file.
  RETURN_IF_ERROR(catch_up.Finish(lineage_));
  {
    const std::lock_guard service(service_);
    mirror.fault = absl::OkStatus();
  }
  failure_ = StartEpoch();
  RETURN_IF_ERROR(failure_);
  return true;
}

absl::Status Mirrors::Read(
    const RecordSink& sink,
    absl::FunctionRef<absl::Status(const LogFolder&, const RecordSink&)> read) {
  bool sink_failed = false;
  const RecordSink watched = [&](std::string_view record) {
    absl::Status status = sink(record);
    sink_failed = !status.ok();
    return status;
  };
  Failures failures;
  for (Mirror* mirror : InService()) {
    absl::Status status = read(mirror->folder, watched);
    if (sink_failed) return status;
    if (status.ok()) return Resolve(failures, /*another_worked=*/true);
    failures.emplace_back(mirror, std::move(status));
  }
  return Resolve(failures, /*another_worked=*/false);
}

absl::Status Mirrors::WriteSnapshot(TxId id, const RecordSource& produce) {
  const std::lock_guard lock(snapshots_);
  std::vector<std::pair<Mirror*, std::unique_ptr<SnapshotWriter>>> writers;
  for (Mirror* mirror : InService()) writers.emplace_back(mirror, nullptr);
  Failures failures;
  // Goes on while any folder takes it.
  const auto in_each = [&](const auto& step) {
    for (auto writer = writers.begin(); writer != writers.end();) {
      const absl::Status status = step(writer->first->folder, writer->second);
      if (!status.ok()) failures.emplace_back(writer->first, status);
      writer = status.ok() ? writer + 1 : writers.erase(writer);
    }
    return writers.empty() ? failures.front().second : absl::OkStatus();
  };
  const FileHeader header = FileHeader::New(id, /*epoch=*/0);
  RETURN_IF_ERROR(in_each([&](const LogFolder& folder, auto& writer) {
    ASSIGN_OR_RETURN(writer, folder.StartSnapshot(header));
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(produce([&](std::string_view record) {
    return in_each([&](const LogFolder&, auto& writer) { return writer->Add(record); });
  }));
  RETURN_IF_ERROR(in_each([](const LogFolder&, auto& writer) { return writer->Commit(); }));
  return Resolve(failures, /*another_worked=*/true);
}

absl::Status Mirrors::PurgeBefore(TxId id) {
  const std::lock_guard lock(snapshots_);
  const std::vector<Mirror*> mirrors = InService();
  Failures failures;
  for (Mirror* mirror : mirrors) {
    absl::Status status = mirror->folder.PurgeBefore(id);
    if (!status.ok()) failures.emplace_back(mirror, std::move(status));
  }
  return Resolve(failures, /*another_worked=*/failures.size() < mirrors.size());
}

std::vector<std::string> Mirrors::Faults() const {
  const std::lock_guard lock(service_);
  std::vector<std::string> faults;
  for (const auto& mirror : mirrors_) {
    if (mirror->fault.ok()) continue;
    faults.push_back(
        fmt::format("{}: {}", mirror->folder.path().parent_path().native(), mirror->fault));
  }
  return faults;
}

std::vector<Mirrors::Mirror*> Mirrors::InService() const {
  const std::lock_guard lock(service_);
  std::vector<Mirror*> mirrors;
  for (const auto& mirror : mirrors_) {
    if (mirror->fault.ok()) mirrors.push_back(mirror.get());
  }
  return mirrors;
}

bool Mirrors::Drop(Mirror& mirror, const absl::Status& cause) {
  const std::lock_guard lock(service_);
  if (!mirror.fault.ok()) return true;
  const auto others = std::ranges::count_if(mirrors_, [](auto& m) { return m->fault.ok(); }) - 1;
  if (others == 0) return false;
  mirror.fault = cause;
  LogError("dropping {}, which leaves {} of {} copies of the log: {}",
           mirror.folder.path().native(), others, mirrors_.size(), cause);
  return true;
}

absl::Status Mirrors::Resolve(const Failures& failures, bool another_worked) {
  if (!another_worked) return failures.front().second;
  for (const auto& [mirror, cause] : failures) Drop(*mirror, cause);
  return absl::OkStatus();
}

}  // namespace tusk::journal
