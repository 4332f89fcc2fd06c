// The options of tusk-namenode that work on its files while it is not running.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/config/configuration.h"

namespace tusk::namenode {

// If `args` name a tool, runs it and returns the exit code.
std::optional<int> RunTool(std::vector<std::string> args);

// Fills the empty metadata folders from a Secondary NameNode's.
absl::Status ImportCheckpoint(const Configuration& configuration);

}  // namespace tusk::namenode
