#pragma once

#include <memory>

#include "common/daemon.h"

namespace tusk::journalnode {

// Serves common/protocols/journal.h, with each log in a subfolder.
absl::StatusOr<std::unique_ptr<Daemon>> StartServer(const Configuration& configuration);

}  // namespace tusk::journalnode
