#pragma once

#include <memory>

#include "common/daemon.h"

namespace tusk::resourcemanager {

// Serves clients, masters and NodeManagers at yarn.resourcemanager.address.
absl::StatusOr<std::unique_ptr<Daemon>> StartServer(const Configuration& configuration);

}  // namespace tusk::resourcemanager
