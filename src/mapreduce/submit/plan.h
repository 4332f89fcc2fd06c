#pragma once

#include "fs/file_system.h"
#include "mapreduce/submit/request.h"
#include "mapreduce/submit/side_files.h"
#include "proto/mapreduce.pb.h"
#include "yarn/records.h"

namespace tusk::mapreduce {

// Checks the input and output, and decides the splits, the reduces and the tasks' memory, for a
// cluster or machine that has `capacity` for tasks. Changes nothing. Throws.
pb::JobPlan PlanJob(const JobRequest& request, fs::FileSystems& file_systems, SideFiles& side_files,
                    const yarn::Resource& capacity);

}  // namespace tusk::mapreduce
