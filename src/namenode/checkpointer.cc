#include "namenode/checkpointer.h"

#include <malloc.h>

#include <algorithm>

#include "common/keys/metadata.h"
#include "common/keys/namenode.h"
#include "common/log.h"
#include "namenode/loading.h"

namespace tusk::namenode {
namespace {

constexpr Duration kCheckInterval = 1s;
constexpr Duration kPauseAfterFailure = 1min;
constexpr int kChecksThatASecondaryMayMiss = 5;

}  // namespace

CheckpointSchedule CheckpointSchedule::From(const Configuration& configuration) {
  const Duration period = configuration.Get(keys::kCheckpointPeriod);
  return {
      .edits = configuration.Get(keys::kCheckpointEdits),
      .period = period,
      .secondary_checks_every = std::min(period, configuration.Get(keys::kCheckpointCheckPeriod))};
}

Checkpointer::Checkpointer(journal::Log& log, journal::TxId image_id, CheckpointSchedule schedule,
                           const Clock& clock)
    : log_(log),
      schedule_(schedule),
      clock_(clock),
      image_id_(image_id),
      last_checkpoint_(clock.Now()),
      not_before_(last_checkpoint_) {
  executor_.Every(kCheckInterval, [this] { CheckpointIfDue(); });
}

void Checkpointer::Save(std::function<void(const absl::Status&)> done) {
  executor_.Post([this, report = std::move(done)] { report(CheckpointNow()); });
}

void Checkpointer::NoteSecondary() {
  secondary_expected_until_ =
      clock_.Now() + kChecksThatASecondaryMayMiss * schedule_.secondary_checks_every;
}

void Checkpointer::Adopt(journal::TxId image_id, journal::TxId built_from) {
  executor_.Post([this, image_id, built_from] {
    LogInfo("took image {} from a Secondary NameNode", image_id);
    if (image_id <= image_id_) return;
    image_id_ = image_id;
    last_checkpoint_ = clock_.Now();
    const absl::Status purged = log_.PurgeBefore(built_from);
    if (!purged.ok()) LogWarning("cannot purge old images and edits: {}", purged);
  });
}

void Checkpointer::CheckpointIfDue() {
  const MonoTime now = clock_.Now();
  const int grace = now < secondary_expected_until_.load() ? 2 : 1;
  if (stop_.stop_requested() || now < not_before_ ||
      !schedule_.IsDue((log_.committed() - image_id_) / grace, (now - last_checkpoint_) / grace)) {
    return;
  }
  if (schedule_.is_shared) {
    const absl::StatusOr<std::vector<journal::TxId>> images = log_.Snapshots();
    if (images.ok() && !images->empty() && images->front() > image_id_) {
      image_id_ = images->front();
      last_checkpoint_ = now;
      return;
    }
  }
  const absl::Status status = CheckpointNow();
  if (status.ok() || stop_.stop_requested()) return;
  LogError("{}, so the log keeps growing", status);
  not_before_ = clock_.Now() + kPauseAfterFailure;
}

absl::Status Checkpointer::CheckpointNow() {
  const MonoTime start = clock_.Now();
  ASSIGN_OR_RETURN(const journal::TxId next, log_.Roll());
  const journal::TxId through = next - 1;
  const absl::Status status = Checkpoint(log_, through, stop_.get_token());
  malloc_trim(0);  // It held a second copy of the namespace.
  RETURN_IF_ERROR(WithContext(status, "cannot write image {}", through));
  image_id_ = through;
  last_checkpoint_ = clock_.Now();
  LogInfo("wrote image {} in {} ms", through, ToMillis(last_checkpoint_ - start));
  return absl::OkStatus();
}

}  // namespace tusk::namenode
