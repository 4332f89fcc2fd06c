#include "datanode/namenode_link.h"

#include "common/daemon.h"
#include "common/keys/datanode.h"
#include "common/keys/namenode.h"
#include "common/log.h"
#include "common/protocols/datanode_namenode.h"

namespace tusk::datanode {
namespace {

namespace protocol = datanode_namenode;

constexpr rpc::CallOptions kPatient{.timeout = 30s, .wait_for_server = true};
constexpr Duration kRetryPause = 50ms;

}  // namespace

NameNodeLink::NameNodeLink(const Configuration& configuration, const Clock& clock)
    : clock_(clock),
      heartbeat_interval_(configuration.Get(keys::kHeartbeatInterval)),
      full_report_interval_(configuration.Get(keys::kBlockReportInterval)),
      namenode_(configuration.Get(keys::kNameNodeServiceAddress)) {}

absl::Status NameNodeLink::Start(Opener open) {
  const auto info = namenode_.Call(protocol::kGetNamespaceInfo, {}, {.timeout = 2s});
  if (info.ok()) {
    ASSIGN_OR_RETURN(node_, open(*info));
  } else {
    LogInfo("waiting for the NameNode at {}", namenode_.server());
  }
  heartbeats_ = std::thread([this, open = std::move(open)] { Converse(open); });
  reports_ = std::thread([this] { SendReports(); });
  return absl::OkStatus();
}

void NameNodeLink::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  namenode_.Cancel();
  if (heartbeats_.joinable()) heartbeats_.join();
  if (reports_.joinable()) reports_.join();
  deleter_.Stop();
}

void NameNodeLink::NoteChange(int64_t block_id) {
  {
    const std::lock_guard lock(mutex_);
    changed_blocks_.insert(block_id);
  }
  changed_.notify_all();
}

void NameNodeLink::Converse(const Opener& open) {
  while (node_.store == nullptr) {
    const auto info = namenode_.Call(protocol::kGetNamespaceInfo, {}, kPatient);
    if (!info.ok()) {
      if (PauseAfter(info.status())) continue;
      return;
    }
    absl::StatusOr<Node> node = open(*info);
    if (!node.ok()) StopDaemon(node.status());
    node_ = *std::move(node);
  }
  while (true) {
    const absl::StatusOr<pb::DataNodeSession> session = Register();
    if (Is(session.status(), ErrorKind::kInvalidArgument)) StopDaemon(session.status());
    if (session.ok()) {
      SendHeartbeats(*session);
    } else if (!PauseAfter(session.status())) {
      return;
    }
  }
}

absl::StatusOr<pb::DataNodeSession> NameNodeLink::Register() {
  pb::RegisterDataNodeRequest request;
  *request.mutable_id() = node_.id;
  request.mutable_namespace_info()->set_cluster_id(node_.store->identity().cluster_id);
  request.mutable_namespace_info()->set_block_pool(node_.store->identity().block_pool);
  *request.mutable_usage() = Usage();
  ASSIGN_OR_RETURN(const pb::RegisterDataNodeResponse response,
                   namenode_.Call(protocol::kRegister, request, kPatient));
  LogInfo("registered with the NameNode at {} as {}", namenode_.server(), node_.id.uuid());
  const std::lock_guard lock(mutex_);
  session_ = response.session();
  full_report_due_ = true;
  in_outage_ = false;
  changed_.notify_all();
  return response.session();
}

void NameNodeLink::SendHeartbeats(const pb::DataNodeSession& session) {
  pb::DataNodeHeartbeatRequest request;
  *request.mutable_session() = session;
  MonoTime last_full_report = clock_.Now();
  while (true) {
    *request.mutable_usage() = Usage();
    const auto response = namenode_.Call(
        protocol::kHeartbeat, request,
        {.timeout = heartbeat_interval_ + kPatient.timeout, .wait_for_server = true});
    if (!response.ok() && !PauseAfter(response.status())) return;
    if (response.ok()) {
      // Commands count only from the NameNode that this session is with.
      if (response->must_register() || response->epoch() != session.epoch()) return;
      for (const int64_t block_id : response->delete_block_ids()) {
        deleter_.Post([this, block_id] {
          if (const absl::Status deleted = node_.store->Delete(block_id); !deleted.ok()) {
            LogWarning("{}", deleted);
          }
        });
      }
    }
    // A lost reply may have held commands, which a full report brings again.
    if (!response.ok() || clock_.Now() - last_full_report >= full_report_interval_) {
      last_full_report = clock_.Now();
      const std::lock_guard lock(mutex_);
      full_report_due_ = true;
      changed_.notify_all();
    }
  }
}

void NameNodeLink::SendReports() {
  while (std::optional<Report> report = AwaitReport()) {
    const absl::StatusOr<pb::BlockReportResponse> response = Send(*report);
    // When the session has ended, the heartbeat learns so too, and the next starts with a full
    // report.
    if (response.ok()) continue;
    if (!PauseAfter(response.status())) return;
    const std::lock_guard lock(mutex_);
    changed_blocks_.insert(report->block_ids.begin(), report->block_ids.end());
    full_report_due_ |= report->request.begins_full_report() || report->request.ends_full_report();
  }
}

std::optional<NameNodeLink::Report> NameNodeLink::AwaitReport() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] {
    return stopping_ || (session_ && (full_report_due_ || !rest_of_full_report_.empty() ||
                                      !changed_blocks_.empty()));
  });
  if (stopping_) return std::nullopt;

  Report report;
  *report.request.mutable_session() = *session_;
  if (std::exchange(full_report_due_, false)) {
    report.request.set_begins_full_report(true);
    rest_of_full_report_ = node_.store->BlockIds();
  }
  const bool in_full_report = report.request.begins_full_report() || !rest_of_full_report_.empty();
  // Changes go first, so that no writer waits for a long full report.
  const auto has_room = [&] {
    return std::ssize(report.block_ids) < protocol::kMaxReplicasPerReport;
  };
  while (has_room() && !changed_blocks_.empty()) {
    report.block_ids.push_back(changed_blocks_.extract(changed_blocks_.begin()).value());
  }
  for (; has_room() && !rest_of_full_report_.empty(); rest_of_full_report_.pop_back()) {
    report.block_ids.push_back(rest_of_full_report_.back());
  }
  if (in_full_report && rest_of_full_report_.empty()) report.request.set_ends_full_report(true);
  return report;
}

absl::StatusOr<pb::BlockReportResponse> NameNodeLink::Send(Report& report) {
  for (const int64_t block_id : report.block_ids) {
    const std::optional<Replica> replica = node_.store->Find(block_id);
    if (!replica) {
      report.request.add_deleted_block_ids(block_id);
      continue;
    }
    pb::ReportedReplica& reported = *report.request.add_replicas();
    reported.set_block_id(block_id);
    reported.set_generation_stamp(replica->generation_stamp);
    reported.set_length(replica->length);
    if (!replica->finalized()) reported.set_finalized(false);
  }
  return namenode_.Call(protocol::kBlockReport, report.request, kPatient);
}

pb::DataNodeUsage NameNodeLink::Usage() const {
  pb::DataNodeUsage usage = node_.store->Usage();
  usage.set_transfers(node_.active_transfers());
  return usage;
}

bool NameNodeLink::PauseAfter(const absl::Status& failure) {
  std::unique_lock lock(mutex_);
  if (!stopping_ && !std::exchange(in_outage_, true)) {
    LogWarning("no answer from the NameNode, so trying until there is one: {}", failure);
  }
  return !changed_.wait_for(lock, kRetryPause, [this] { return stopping_; });
}

}  // namespace tusk::datanode
