#pragma once

#include <cstdint>
#include <stop_token>

#include "common/clock.h"
#include "common/executor.h"
#include "journal/journal.h"

namespace tusk::namenode {

// Writes a new image whenever one is due, on a thread of its own. It reads only the log, so clients
// never wait for it. A failure is logged and tried again later.
class Checkpointer {
 public:
  struct Schedule {
    int64_t edits;
    Duration period;
  };

  // `image_id` is the newest good image. `log` and `clock` must outlive this object.
  Checkpointer(journal::Log& log, journal::TxId image_id, Schedule schedule, const Clock& clock);
  // Abandons a checkpoint in progress.
  ~Checkpointer() { stop_.request_stop(); }

 private:
  void CheckpointIfDue();

  journal::Log& log_;
  const Schedule schedule_;
  const Clock& clock_;
  journal::TxId image_id_;
  MonoTime last_checkpoint_;
  MonoTime not_before_;
  std::stop_source stop_;
  Executor executor_;
};

}  // namespace tusk::namenode
