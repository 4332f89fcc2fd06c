#include "journal/group_committer.h"

#include <algorithm>
#include <iterator>

#include "common/clock.h"

namespace tusk::journal {
namespace {

// Only a later batch proves that one was synced. So when the log falls idle or closes, an empty
// batch follows the last records, and damage to them cannot pass for a torn tail.
constexpr Duration kIdleBeforeSeal = 1s;

}  // namespace

GroupCommitter::GroupCommitter(Mirrors& mirrors, Epoch epoch, std::atomic<TxId>& committed)
    : mirrors_(mirrors),
      epoch_(epoch),
      committed_(committed),
      appended_(committed),
      thread_([this] { Run(); }) {}

GroupCommitter::~GroupCommitter() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

TxId GroupCommitter::Append(std::string_view record) {
  std::unique_lock lock(mutex_);
  if (failure_.ok()) pending_.Add(record);
  const TxId id = ++appended_;
  lock.unlock();
  wake_.notify_one();
  return id;
}

void GroupCommitter::WhenCommitted(TxId id, Done done) {
  std::unique_lock lock(mutex_);
  TUSK_CHECK(id <= appended_);
  if (failure_.ok() && id > committed_) {
    waiters_.push_back({.id = id, .done = std::move(done)});
    return;
  }
  const absl::Status outcome = failure_;
  lock.unlock();
  done(outcome);
}

void GroupCommitter::Depose() {
  {
    const std::lock_guard lock(mutex_);
    failure_.Update(
        Error(ErrorKind::kStandby, "a newer writer has taken the log over from epoch {}", epoch_));
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void GroupCommitter::Run() {
  const auto has_work = [this] { return pending_.count() > 0 || closing_ || !failure_.ok(); };
  BatchBuilder batch;
  bool sealed = true;
  std::unique_lock lock(mutex_);
  while (true) {
    if (sealed) {
      wake_.wait(lock, has_work);
    } else {
      wake_.wait_for(lock, kIdleBeforeSeal, has_work);
    }
    if (!failure_.ok() || (sealed && pending_.count() == 0)) break;

    std::swap(batch, pending_);
    lock.unlock();
    const absl::Status status = mirrors_.WriteAndSync(batch);
    const uint32_t written = status.ok() ? batch.count() : 0;
    sealed = batch.count() == 0;
    batch.Clear();
    lock.lock();

    failure_.Update(status);
    committed_ += written;
    Notify(lock);
  }
  Notify(lock);
}

void GroupCommitter::Notify(std::unique_lock<std::mutex>& lock) {
  const absl::Status outcome = failure_;
  const auto decided = std::ranges::stable_partition(
      waiters_, [&](const Waiter& waiter) { return outcome.ok() && waiter.id > committed_; });
  std::vector<Waiter> ready(std::make_move_iterator(decided.begin()),
                            std::make_move_iterator(decided.end()));
  waiters_.erase(decided.begin(), decided.end());
  lock.unlock();
  for (const Waiter& waiter : ready) waiter.done(outcome);
  ready.clear();
  lock.lock();
}

}  // namespace tusk::journal
