#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "journal/journal.h"
#include "journal/log_folder.h"

namespace tusk::journal {

// The Writer of a local log. Its thread writes all that was appended during one sync as the next
// batch.
class GroupCommitter : public Writer {
 public:
  // Advances `committed`. It and `folder` must outlive this object.
  GroupCommitter(const LogFolder& folder, SegmentWriter segment, Epoch epoch, int64_t segment_bytes,
                 std::atomic<TxId>& committed);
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
  absl::Status Write(BatchBuilder& batch);
  // Calls the waiters whose outcome is known, without `lock`.
  void Notify(std::unique_lock<std::mutex>& lock);

  const LogFolder& folder_;
  const Epoch epoch_;
  const int64_t segment_bytes_;
  std::atomic<TxId>& committed_;
  SegmentWriter segment_;  // The thread's alone.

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
