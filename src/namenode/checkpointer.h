#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <stop_token>

#include "common/clock.h"
#include "common/config/configuration.h"
#include "common/executor.h"
#include "journal/journal.h"

namespace tusk::namenode {

struct CheckpointSchedule {
  static CheckpointSchedule From(const Configuration& configuration);

  // Given what has gone by since the last image.
  bool IsDue(int64_t new_edits, Duration elapsed) const {
    return new_edits >= edits || (new_edits > 0 && elapsed >= period);
  }

  int64_t edits;
  Duration period;
  Duration secondary_checks_every;
  bool is_shared = false;  // Other NameNodes write images into the log too.
};

// Writes a new image whenever one is due, on a thread of its own. It reads only the log, so clients
// never wait for it. A failure is logged and tried again later. While a Secondary NameNode is in
// touch, it steps in only when an image is due twice over. Thread-safe.
class Checkpointer {
 public:
  // `image_id` is the newest good image. `log` and `clock` must outlive this object.
  Checkpointer(journal::Log& log, journal::TxId image_id, CheckpointSchedule schedule,
               const Clock& clock);
  ~Checkpointer() { Stop(); }

  // Abandons a checkpoint in progress, without waiting for it, and takes no more.
  void Stop() { stop_.request_stop(); }

  // Writes one whether or not it is due. `done` runs on the checkpointer's thread.
  void Save(std::function<void(const absl::Status&)> done);
  void NoteSecondary();
  // Takes note of an image that a secondary has stored in the log, and purges.
  void Adopt(journal::TxId image_id, journal::TxId built_from);

 private:
  void CheckpointIfDue();
  absl::Status CheckpointNow();

  journal::Log& log_;
  const CheckpointSchedule schedule_;
  const Clock& clock_;
  std::atomic<MonoTime> secondary_expected_until_ = MonoTime::min();
  journal::TxId image_id_;
  MonoTime last_checkpoint_;
  MonoTime not_before_;
  std::stop_source stop_;
  Executor executor_;
};

}  // namespace tusk::namenode
