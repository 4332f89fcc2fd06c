#include "namenode/admin/trash_emptier.h"

#include <algorithm>

#include "common/keys/file_client.h"
#include "common/keys/metadata.h"
#include "common/keys/namenode.h"
#include "common/log.h"
#include "fs/trash.h"

namespace tusk::namenode {

TrashEmptier::TrashEmptier(const Configuration& configuration, const Address& namenode,
                           const Clock& clock)
    : clock_(clock),
      keep_for_(configuration.Get(keys::kTrashInterval)),
      between_passes_(configuration.Get(keys::kTrashCheckpointInterval)),
      root_(fmt::format("hdfs://{}/", namenode)),
      file_systems_(*configuration.With({{keys::kNameNodeRetryWindow.name(), "0"}})) {
  if (keep_for_ == 0s) return;
  if (between_passes_ == 0s || between_passes_ > keep_for_) between_passes_ = keep_for_;
  // Checkpoints are named by the second.
  between_passes_ = std::max<Duration>(between_passes_, 1s);
  ScheduleNextPass();
}

// Passes fall on multiples of the interval, so that restarts cannot put them off.
void TrashEmptier::ScheduleNextPass() {
  executor_.PostAfter(between_passes_ - (clock_.WallMillis() * 1ms) % between_passes_, [this] {
    if (const absl::Status status = Pass(); !status.ok()) {
      LogWarning("cannot expire all of the trash until the next pass: {}", status);
    }
    ScheduleNextPass();
  });
}

absl::Status TrashEmptier::Pass() {
  ASSIGN_OR_RETURN(const fs::Location root, file_systems_.Resolve(root_));
  return fs::ExpireAllTrash(*root.fs, keep_for_, clock_);
}

}  // namespace tusk::namenode
