#pragma once

#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "fs/file_system.h"
#include "mapreduce/job_code.h"
#include "proto/mapreduce.pb.h"
#include "yarn/records.h"

namespace tusk::mapreduce {

// A job that a user has asked for.
struct JobRequest {
  const JobCode& code;
  const Configuration& configuration;
  fs::FileSystems& file_systems;
  std::vector<std::string> inputs;
  std::string output;
};

// Checks the input and output, and decides the splits, the reduces and the tasks' memory, for a
// cluster or machine that has `capacity` for tasks. Changes nothing.
absl::StatusOr<pb::JobPlan> PlanJob(const JobRequest& request, const yarn::Resource& capacity);

}  // namespace tusk::mapreduce
