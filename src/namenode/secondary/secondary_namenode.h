#pragma once

#include <memory>

#include "common/clock.h"
#include "common/daemon.h"
#include "common/disk.h"

namespace tusk::namenode {

// Whenever an image is due, merges the NameNode's image and edits, keeps the result as a backup and
// gives it to the NameNode. It listens on no port, and waits for a NameNode that is down. It never
// replaces the backups of another cluster, or ones newer than the NameNode's metadata. `disk` and
// `clock` must outlive it.
absl::StatusOr<std::unique_ptr<Daemon>> StartSecondaryNameNode(const Configuration& configuration,
                                                               Disk& disk, const Clock& clock);

}  // namespace tusk::namenode
