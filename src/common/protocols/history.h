// The history server's calls, over gRPC.
#pragma once

#include <string_view>

#include "common/rpc/method.h"
#include "proto/job_history.pb.h"
#include "proto/yarn_admin.pb.h"
#include "proto/yarn_service.pb.h"

namespace tusk::history {

inline constexpr std::string_view kName = "tusk.History";

inline constexpr rpc::Method<pb::JobRecord, pb::YarnEmpty> kPutJob{{kName, "putJob"}};
inline constexpr rpc::Method<pb::GetJobRequest, pb::JobRecord> kGetJob{{kName, "getJob"}};
inline constexpr rpc::Method<pb::YarnEmpty, pb::JobRecords> kListJobs{{kName, "listJobs"}};

inline constexpr rpc::Method<pb::ApplicationTimeline, pb::YarnEmpty> kPutTimeline{
    {kName, "putTimeline"}};
inline constexpr rpc::Method<pb::ApplicationId, pb::ApplicationTimeline> kGetTimeline{
    {kName, "getTimeline"}};
inline constexpr rpc::Method<pb::YarnEmpty, pb::ApplicationTimelines> kListTimelines{
    {kName, "listTimelines"}};

}  // namespace tusk::history
