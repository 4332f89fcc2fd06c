#pragma once

#include <memory>
#include <vector>

#include "common/daemon.h"
#include "yarn/aux_service.h"

namespace tusk::nodemanager {

// Runs containers for the ResourceManager, which need not be up yet. Stopping the daemon kills
// them.
absl::StatusOr<std::unique_ptr<Daemon>> StartNodeManager(
    const Configuration& configuration, const std::vector<yarn::AuxServiceFactory>& services);

}  // namespace tusk::nodemanager
