#pragma once

#include <memory>

#include "common/daemon.h"

namespace tusk::resourcemanager {

// A ResourceManager on its own folder, or one of several on a quorum log.
absl::StatusOr<std::unique_ptr<Daemon>> StartDaemon(const Configuration& configuration);

}  // namespace tusk::resourcemanager
