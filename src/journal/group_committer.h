#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "journal/journal.h"
#include "journal/mirrors.h"

namespace tusk::journal {

// The Writer of a local log. Its thread writes all that was appended during one sync as the next
// batch.
class GroupCommitter : public Writer {
 public:
  // Advances `committed`. It and `mirrors` must outlive this object.
  GroupCommitter(Mirrors& mirrors, Epoch epoch, std::atomic<TxId>& committed);
  ~GroupCommitter() override;

  Epoch epoch() const override { return epoch_; }
  TxId Append(std::string_view record) override;
  void WhenCommitted(TxId id, Done done) override;

  // Returns once this writer will never touch the disk again.
  void Depose();

 private:
  struct Waiter {
    TxId id;
    Done done;
  };

  void Run();
  // Calls the waiters whose outcome is known, without `lock`.
  void Notify(std::unique_lock<std::mutex>& lock);

  Mirrors& mirrors_;
  const Epoch epoch_;
  std::atomic<TxId>& committed_;

  std::mutex mutex_;  // Guards all below.
  std::condition_variable wake_;
  BatchBuilder pending_;
  TxId appended_;
  std::vector<Waiter> waiters_;
  absl::Status failure_;
  bool closing_ = false;

  std::thread thread_;
};

}  // namespace tusk::journal
