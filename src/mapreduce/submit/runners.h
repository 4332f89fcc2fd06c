// The two places where a job can run. Each returns once the job has ended, with its counters. On
// any failure it throws, and the output folder does not appear.
#pragma once

#include "mapreduce/counters.h"
#include "mapreduce/submit/plan.h"

namespace tusk::mapreduce {

// In this process, with a task on each core.
Counters RunStandalone(const JobRequest& request);

// In containers, whose tasks are this executable: shipped through the default file system, unless
// it `is_installed` on every node.
Counters RunOnYarn(const JobRequest& request, bool is_installed);

}  // namespace tusk::mapreduce
