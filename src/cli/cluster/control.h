// Starts and stops the daemons of a pseudo-distributed cluster.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/cluster/layout.h"

namespace tusk::cli {

// Names or roles of daemons. Empty is all of them.
using Selection = std::vector<std::string>;

// Makes the cluster, of `shape`, unless `folder` has one, and starts the selected daemons that are
// not running. Returns once HDFS and YARN, each if wholly selected, can take work.
//
// A failure stops what this call started, and leaves nothing of a cluster that it made. But an
// older cluster that is up and not ready, as in safe mode, stays up so that it can be repaired.
absl::StatusOr<ClusterLayout> StartCluster(const std::filesystem::path& folder,
                                           const ClusterShape& shape, const Selection& only);

// Returns once the selected daemons have gone. Data stays.
absl::Status StopCluster(const std::filesystem::path& folder, const Selection& only);

}  // namespace tusk::cli
