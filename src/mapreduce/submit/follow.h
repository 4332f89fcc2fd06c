#pragma once

#include "mapreduce/counters.h"
#include "mapreduce/submit/job_log.h"
#include "yarn/client.h"

namespace tusk::mapreduce {

// Logs a submitted job's progress and failures, and returns its application's last report.
absl::StatusOr<pb::ApplicationReport> FollowJob(yarn::Client& client, const yarn::ApplicationId& id,
                                                JobLog& log);

// The counters of a job that has succeeded, which it logs. Otherwise kCancelled, with the reason.
absl::StatusOr<Counters> ConcludeJob(const pb::ApplicationReport& report, JobLog& log);

}  // namespace tusk::mapreduce
