#pragma once

#include <span>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "fs/file_system.h"
#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

// Cuts the files that `inputs` name into splits as Hadoop does, largest first. An input is a file,
// a folder or a glob, or several of them with commas between. Names that start with "_" or "." and
// uploads in progress are left out.
absl::StatusOr<std::vector<pb::InputSplit>> PlanSplits(std::span<const std::string> inputs,
                                                       const Configuration& configuration,
                                                       fs::FileSystems& file_systems);

}  // namespace tusk::mapreduce
