// The limits on what YARN leaves in users' folders. Each call carries on past a file that it cannot
// remove, and returns the first error.
#pragma once

#include "fs/file_system.h"

namespace tusk::historyserver {

// Removes, oldest first, the applications' folders of logs that are beyond the configured age or
// total size.
absl::Status TrimCollectedLogs(const Configuration& configuration, int64_t now_millis);

// Removes the files in each `.tusk/shipped` under `homes` that have gone unused for too long.
absl::Status TrimShippedFiles(const Configuration& configuration, const std::string& homes,
                              int64_t now_millis);

}  // namespace tusk::historyserver
