#include "namenode/namesystem.h"

#include <algorithm>
#include <cmath>

#include "common/log.h"

namespace tusk::namenode {
namespace {

// Inodes or blocks handled at a time: under a millisecond's worth.
constexpr int kSlice = 2000;
constexpr int kHealingSlice = 500;
constexpr int kBlocksHealedInACall = 16;

}  // namespace

Namesystem::Namesystem(std::unique_ptr<Metadata> metadata, NamesystemSettings settings,
                       Identity identity, MonoTime now, uint64_t seed)
    : metadata_(std::move(metadata)),
      settings_(std::move(settings)),
      identity_(std::move(identity)),
      started_(now),
      blocks_(metadata_->mutable_blocks(), settings_, HandedOut(), seed) {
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

BlockLimits Namesystem::HandedOut() const {
  return {.block_id = metadata_->counters().block_id,
          .generation_stamp = metadata_->counters().generation_stamp};
}

int64_t Namesystem::NewStamp(Index block, int64_t wall_millis) {
  const int64_t stamp = metadata_->counters().generation_stamp + 1;
  pb::NamespaceEdit edit;
  edit.mutable_skip_blocks()->set_generation_stamp(stamp);
  TUSK_CHECK(ApplyAndLog(edit, wall_millis).ok());
  blocks_.ExpectNewStamp(block);
  return stamp;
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
  if (starting_ && settings_.longest_start && now - started_ >= *settings_.longest_start &&
      settings_.safe_mode_threshold <= 1 &&
      std::ranges::any_of(blocks_.nodes().all(), &DataNode::reported)) {
    LogWarning("going on without {} blocks that nobody has reported", BlocksAwaited());
    starting_ = false;
  }
  if (!in_safe_mode()) ExpireLeases(now, wall_millis);
  healer_.Tick(now);
}

void Namesystem::Work(MonoTime now) {
  metadata_->Reclaim(kSlice, [this](Index block) { blocks_.Drop(block); });
  blocks_.Sweep(kSlice);
  LeaveStartupIfReady();
  if (in_safe_mode()) return;
  balancer_.Work(now, kHealingSlice);
  healer_.Work(now, kHealingSlice);
}

bool Namesystem::has_work() const {
  return metadata_->has_garbage() || blocks_.must_sweep() ||
         (!in_safe_mode() && (healer_.has_work() || balancer_.has_work()));
}

void Namesystem::Heal(MonoTime now) {
  if (!in_safe_mode()) healer_.React(now, kBlocksHealedInACall);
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
  const bool is_worth_waiting = ends_by_itself && (call.may_wait || settings_.longest_start);
  return Error(is_worth_waiting ? ErrorKind::kRetriable : ErrorKind::kSafeMode,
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
