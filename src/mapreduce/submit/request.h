#pragma once

#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "mapreduce/job_code.h"

namespace tusk::mapreduce {

struct JobInput {
  const MapCode* code = nullptr;
  std::string paths;
  int64_t count = 0;  // Instead of `paths`, for generated input.
  Settings settings;
};

// A job that a user has asked for.
struct JobRequest {
  const JobCode* code = nullptr;
  std::vector<JobInput> inputs;
  std::string output;
  Configuration configuration;
  bool in_background = false;
};

}  // namespace tusk::mapreduce
