#pragma once

#include "fs/file_system.h"
#include "mapreduce/submit/request.h"
#include "proto/mapreduce.pb.h"
#include "yarn/records.h"

namespace tusk::mapreduce {

// Checks the input and output, and decides the splits, the reduces and the tasks' memory, for a
// cluster or machine that has `capacity` for tasks. Changes nothing.
absl::StatusOr<pb::JobPlan> PlanJob(const JobRequest& request, fs::FileSystems& file_systems,
                                    const yarn::Resource& capacity);

}  // namespace tusk::mapreduce
