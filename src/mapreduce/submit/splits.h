#pragma once

#include <vector>

#include "fs/file_system.h"
#include "mapreduce/submit/request.h"
#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

// Cuts a job's inputs into splits as Hadoop does, largest first, for a cluster with that many
// cores. Throws.
std::vector<pb::InputSplit> PlanSplits(const JobRequest& request, fs::FileSystems& file_systems,
                                       int64_t cores);

}  // namespace tusk::mapreduce
