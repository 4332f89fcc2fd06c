#include "namenode/namesystem.h"

#include <algorithm>
#include <cmath>

#include "common/log.h"
#include "common/protocols/datanode_namenode.h"

namespace tusk::namenode {
namespace {

// Inodes or blocks handled at a time: under a millisecond's worth.
constexpr int kSlice = 2000;
constexpr size_t kMaxDeletionsPerHeartbeat = 2000;

BlockLimits HandedOut(const Metadata& metadata) {
  return {.block_id = metadata.counters().block_id,
          .generation_stamp = metadata.counters().generation_stamp};
}

}  // namespace

Namesystem::Namesystem(std::unique_ptr<Metadata> metadata, NamesystemSettings settings,
                       Identity identity, MonoTime now, uint64_t seed)
    : metadata_(std::move(metadata)),
      settings_(std::move(settings)),
      identity_(std::move(identity)),
      started_(now),
      blocks_(metadata_->mutable_blocks(), settings_, HandedOut(*metadata_), seed) {
  starting_ = BlocksAwaited() > 0;
}

pb::BoolResponse Namesystem::Answer(bool result) {
  pb::BoolResponse response;
  response.set_result(result);
  return response;
}

absl::Status Namesystem::Commit(const Call& call, pb::NamespaceEdit& edit) {
  if (IsRetry(call)) return absl::OkStatus();
  RETURN_IF_ERROR(CheckNotInSafeMode(call));
  RETURN_IF_ERROR(PermissionsOf(call).CheckEdit(edit));
  if (const std::optional<rpc::CallId>& id = call.caller.call_id) {
    edit.set_call_client(id->client.data(), id->client.size());
    edit.set_call_number(id->number);
  }
  return ApplyAndLog(edit, call.wall_millis);
}

absl::Status Namesystem::ApplyAndLog(pb::NamespaceEdit& edit, int64_t wall_millis) {
  edit.set_time_millis(wall_millis);
  RETURN_IF_ERROR(metadata_->Apply(edit));
  edits_.push_back(edit.SerializeAsString());
  must_commit_ = true;
  metadata_->Reclaim(kSlice, [this](Index block) { blocks_.Drop(block); });
  return absl::OkStatus();
}

bool Namesystem::IsRetry(const Call& call) const {
  return call.caller.call_id &&
         metadata_->retry_cache().Contains(*call.caller.call_id, call.wall_millis);
}

void Namesystem::Tick(MonoTime now, int64_t wall_millis) {
  for (const DataNode* node : blocks_.ExpireNodes(now)) {
    LogWarning("DataNode {} at {}:{} is dead, after {} ms of silence", node->id.uuid(),
               node->id.ip_address(), node->id.transfer_port(), ToMillis(now - node->last_heard));
  }
  if (!in_safe_mode()) ExpireLeases(now, wall_millis);
}

void Namesystem::Work() {
  metadata_->Reclaim(kSlice, [this](Index block) { blocks_.Drop(block); });
  blocks_.Sweep(kSlice);
  LeaveStartupIfReady();
}

auto Namesystem::GetNamespaceInfo(const Call&, const pb::NamespaceInfoRequest&)
    -> Result<pb::NamespaceInfo> {
  return identity_.namespace_info;
}

auto Namesystem::Register(const Call& call, const pb::RegisterDataNodeRequest& request)
    -> Result<pb::RegisterDataNodeResponse> {
  const pb::DataNodeId& id = request.id();
  const pb::NamespaceInfo& theirs = request.namespace_info();
  const pb::NamespaceInfo& ours = identity_.namespace_info;
  if (theirs.cluster_id() != ours.cluster_id() || theirs.block_pool() != ours.block_pool()) {
    return Error(ErrorKind::kInvalidArgument,
                 "DataNode {} holds blocks of cluster {} (pool {}), but this NameNode serves {} "
                 "(pool {}); check its folders and the NameNode's address",
                 id.uuid(), theirs.cluster_id(), theirs.block_pool(), ours.cluster_id(),
                 ours.block_pool());
  }
  const std::string_view rack = settings_.topology.RackOf(id.ip_address(), id.host_name());
  ASSIGN_OR_RETURN(DataNode* const node, blocks_.nodes().Register(id, rack, call.now));
  node->usage = request.usage();
  LogInfo("DataNode {} registered at {}:{} in {}", id.uuid(), id.ip_address(), id.transfer_port(),
          rack);

  pb::RegisterDataNodeResponse response;
  response.mutable_session()->set_uuid(id.uuid());
  response.mutable_session()->set_epoch(identity_.epoch);
  response.mutable_session()->set_number(node->session);
  return response;
}

DataNode* Namesystem::FindNode(const pb::DataNodeSession& session) const {
  DataNode* const node = blocks_.nodes().Find(session.uuid());
  const bool is_current = node != nullptr && node->is_live() &&
                          session.epoch() == identity_.epoch && session.number() == node->session;
  return is_current ? node : nullptr;
}

void Namesystem::Heartbeat(MonoTime now, const pb::DataNodeHeartbeatRequest& request) {
  if (DataNode* const node = FindNode(request.session())) {
    node->last_heard = now;
    node->usage = request.usage();
  }
}

pb::DataNodeHeartbeatResponse Namesystem::TakeCommands(const pb::DataNodeSession& session) {
  pb::DataNodeHeartbeatResponse response;
  DataNode* const node = FindNode(session);
  if (node == nullptr) {
    response.set_must_register(true);
    return response;
  }
  response.set_epoch(identity_.epoch);
  // The rest of its report may yet show that this NameNode's metadata is old.
  if (in_safe_mode() || !node->reported) return response;
  std::vector<int64_t>& queue = node->blocks_to_delete;
  const auto taken = queue.end() - std::min(queue.size(), kMaxDeletionsPerHeartbeat);
  response.mutable_delete_block_ids()->Add(taken, queue.end());
  queue.erase(taken, queue.end());
  if (queue.empty()) queue.shrink_to_fit();
  return response;
}

absl::btree_set<std::string> Namesystem::TakeNodesWithCommands() {
  if (in_safe_mode()) return {};
  return blocks_.TakeNodesWithWork();
}

auto Namesystem::BlockReport(const Call& call, const pb::BlockReportRequest& request)
    -> Result<pb::BlockReportResponse> {
  if (request.replicas_size() > datanode_namenode::kMaxReplicasPerReport) {
    return Error(ErrorKind::kInvalidArgument, "a report of {} replicas must be sent in parts of {}",
                 request.replicas_size(), datanode_namenode::kMaxReplicasPerReport);
  }
  pb::BlockReportResponse response;
  DataNode* const node = FindNode(request.session());
  if (node == nullptr) {
    response.set_must_register(true);
    return response;
  }
  node->last_heard = call.now;
  const bool knew_of_future = blocks_.future_blocks().has_value();
  RETURN_IF_ERROR(blocks_.Report(*node, request, HandedOut(*metadata_)));
  if (!knew_of_future && blocks_.future_blocks()) {
    LogError("after the report of DataNode {}: {}", node->id.uuid(), *SafeModeReason());
  }
  LeaveStartupIfReady();
  return response;
}

auto Namesystem::ReportBadBlocks(const Call& call, const pb::ReportBadBlocksRequest& request)
    -> Result<pb::NoFields> {
  for (const pb::LocatedBlock& bad : request.blocks()) {
    const Index block = metadata_->blocks().Find(bad.block().block_id());
    if (block == kNone || bad.block().pool_id() != identity_.namespace_info.block_pool() ||
        bad.block().generation_stamp() != metadata_->blocks()[block].generation_stamp) {
      continue;
    }
    for (const pb::DataNodeInfo& location : bad.locations()) {
      DataNode* const node = blocks_.nodes().Find(location.id().uuid());
      if (node == nullptr) continue;
      LogWarning("{} reports that blk_{} is corrupt on DataNode {}", call.caller.host,
                 bad.block().block_id(), node->id.uuid());
      blocks_.MarkCorrupt(block, *node);
    }
  }
  return pb::NoFields();
}

int64_t Namesystem::BlocksAwaited() const {
  const BlockCensus& census = metadata_->blocks().census();
  // A share above 1 can never be reached, which is how Hadoop's users hold safe mode on.
  if (settings_.safe_mode_threshold > 1) return census.missing + 1;
  const double needed = std::ceil(std::max(0.0, settings_.safe_mode_threshold) * census.complete);
  return static_cast<int64_t>(needed) - (census.complete - census.missing);
}

void Namesystem::LeaveStartupIfReady() {
  // Until a sweep ends, the census still counts replicas that have been forgotten.
  if (!starting_ || blocks_.must_sweep() || BlocksAwaited() > 0) return;
  starting_ = false;
  LogInfo("enough of the {} blocks are reported", metadata_->blocks().census().complete);
}

std::optional<std::string> Namesystem::SafeModeReason() const {
  if (const std::optional<BlockLimits>& future = blocks_.future_blocks()) {
    return fmt::format(
        "DataNodes hold blocks (up to blk_{}) that are newer than its metadata; restart it on its "
        "newest metadata, or give those blocks up with `dfsadmin -safemode forceExit`",
        future->block_id);
  }
  if (held_in_safe_mode_)
    return "an administrator asked for it; `dfsadmin -safemode leave` ends it";
  if (!starting_) return std::nullopt;
  return fmt::format(
      "it awaits reports of {} more of its {} blocks; start the DataNodes, or go on without them "
      "with `dfsadmin -safemode leave`",
      BlocksAwaited(), metadata_->blocks().census().complete);
}

absl::Status Namesystem::CheckNotInSafeMode(const Call& call) const {
  if (!in_safe_mode()) return absl::OkStatus();
  const bool ends_by_itself = !held_in_safe_mode_ && !blocks_.future_blocks();
  return Error(ends_by_itself && call.may_wait ? ErrorKind::kRetriable : ErrorKind::kSafeMode,
               "the NameNode is in safe mode: {}", *SafeModeReason());
}

auto Namesystem::SetSafeMode(const Call& call, const pb::SetSafeModeRequest& request)
    -> Result<pb::BoolResponse> {
  using Request = pb::SetSafeModeRequest;
  if (request.action() == Request::GET) return Answer(in_safe_mode());
  RETURN_IF_ERROR(call.user.CheckSuperuser());
  if (request.action() == Request::ENTER) {
    held_in_safe_mode_ = true;
  } else {
    if (const std::optional<BlockLimits> future = blocks_.future_blocks()) {
      if (request.action() != Request::FORCE_EXIT) return CheckNotInSafeMode(call);
      pb::NamespaceEdit edit;
      edit.mutable_skip_blocks()->set_block_id(future->block_id);
      edit.mutable_skip_blocks()->set_generation_stamp(future->generation_stamp);
      RETURN_IF_ERROR(ApplyAndLog(edit, call.wall_millis));
      blocks_.ForgetFutureBlocks();
    }
    starting_ = held_in_safe_mode_ = false;
  }
  LogInfo("{} turned safe mode {}", call.caller.user, in_safe_mode() ? "on" : "off");
  return Answer(in_safe_mode());
}

auto Namesystem::AwaitReady(const Call& call, const pb::AwaitNameNodeRequest& request)
    -> Result<pb::AwaitNameNodeResponse> {
  const int64_t reported = std::ranges::count_if(blocks_.nodes().all(), &DataNode::reported);
  pb::AwaitNameNodeResponse response;
  if (reported < request.datanodes()) {
    response.set_reason(
        fmt::format("only {} of {} DataNodes have reported", reported, request.datanodes()));
  } else if (const std::optional<std::string> reason = SafeModeReason()) {
    response.set_reason("the NameNode is in safe mode: " + *reason);
  }
  response.set_ready(!response.has_reason());
  if (!response.ready() && call.may_wait)
    return MakeError(ErrorKind::kRetriable, response.reason());
  return response;
}

}  // namespace tusk::namenode
