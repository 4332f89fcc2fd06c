// The ResourceManager's calls that are Tusk's own, over gRPC.
#pragma once

#include <string_view>

#include "common/rpc/method.h"
#include "proto/yarn_admin.pb.h"
#include "proto/yarn_service.pb.h"

namespace tusk::yarn_admin {

inline constexpr std::string_view kName = "tusk.YarnAdmin";

inline constexpr rpc::Method<pb::YarnEmpty, pb::QueueStatuses> kGetQueues{{kName, "getQueues"}};
// kApplicationNotFound once the history server has it.
inline constexpr rpc::Method<pb::ApplicationId, pb::ApplicationTimeline> kGetTimeline{
    {kName, "getTimeline"}};
// These two need an administrator.
inline constexpr rpc::Method<pb::YarnEmpty, pb::YarnEmpty> kRefreshQueues{{kName, "refreshQueues"}};
inline constexpr rpc::Method<pb::RefreshNodesRequest, pb::YarnEmpty> kRefreshNodes{
    {kName, "refreshNodes"}};

}  // namespace tusk::yarn_admin
