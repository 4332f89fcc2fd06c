#include "namenode/checkpointer.h"

#include <malloc.h>

#include "common/log.h"
#include "namenode/loading.h"

namespace tusk::namenode {
namespace {

constexpr Duration kCheckInterval = 1s;
constexpr Duration kPauseAfterFailure = 1min;

}  // namespace

Checkpointer::Checkpointer(journal::Log& log, journal::TxId image_id, Schedule schedule,
                           const Clock& clock)
    : log_(log),
      schedule_(schedule),
      clock_(clock),
      image_id_(image_id),
      last_checkpoint_(clock.Now()),
      not_before_(last_checkpoint_) {
  executor_.Every(kCheckInterval, [this] { CheckpointIfDue(); });
}

void Checkpointer::CheckpointIfDue() {
  const MonoTime start = clock_.Now();
  const journal::TxId through = log_.committed();
  const bool is_due = through - image_id_ >= schedule_.edits ||
                      (through > image_id_ && start - last_checkpoint_ >= schedule_.period);
  if (!is_due || start < not_before_) return;

  const absl::Status status = Checkpoint(log_, through, stop_.get_token());
  malloc_trim(0);  // It held a second copy of the namespace.
  const MonoTime end = clock_.Now();
  if (status.ok()) {
    LogInfo("wrote image {} in {} ms", through, ToMillis(end - start));
    image_id_ = through;
    last_checkpoint_ = end;
  } else if (!stop_.stop_requested()) {
    LogError("cannot write image {}, so the log keeps growing: {}", through, status);
    not_before_ = end + kPauseAfterFailure;
  }
}

}  // namespace tusk::namenode
