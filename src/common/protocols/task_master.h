// What a MapReduce task says to its master, over gRPC. Both calls fail with kAttemptNotFound once
// the master no longer wants the attempt.
#pragma once

#include <string_view>

#include "common/rpc/method.h"
#include "proto/mapreduce.pb.h"

namespace tusk::task_master {

inline constexpr std::string_view kName = "tusk.TaskMaster";

inline constexpr rpc::Method<pb::GetTaskRequest, pb::TaskSpec> kGetTask{{kName, "getTask"}};
inline constexpr rpc::Method<pb::TaskReport, pb::TaskReportResponse> kReport{{kName, "report"}};

// A task is its job's program, run as `PROGRAM --tusk-task MASTER_ADDRESS ATTEMPT`, with the job's
// secret in the environment, where other users cannot see it.
inline constexpr std::string_view kTaskFlag = "--tusk-task";
inline constexpr char kSecretVariable[] = "TUSK_JOB_SECRET";

// The master's local resource that holds a serialized JobPlan.
inline constexpr char kPlanFile[] = "job.plan";

}  // namespace tusk::task_master
