#pragma once

#include <memory>

#include "common/daemon.h"

namespace tusk::historyserver {

absl::StatusOr<std::unique_ptr<Daemon>> StartServer(const Configuration& configuration);

}  // namespace tusk::historyserver
