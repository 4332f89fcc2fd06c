#include "namenode/shell.h"

#include <algorithm>

#include "common/protocols/client_namenode.h"
#include "common/protocols/datanode_namenode.h"

namespace tusk::namenode {
namespace {

constexpr Duration kTickInterval = 1s;
constexpr int kSummarySlice = 5000;
constexpr int64_t kLongestAwaitMillis = ToMillis(1h);
// A mutex is not fair: without a pause, slice after slice would keep it from clients.
constexpr Duration kPauseBetweenSlices = std::chrono::microseconds(50);

}  // namespace

Shell::Shell(std::unique_ptr<Namesystem> namesystem, std::unique_ptr<journal::Writer> log,
             const Clock& clock, Options options)
    : clock_(clock),
      options_(std::move(options)),
      log_(std::move(log)),
      namesystem_(std::move(namesystem)) {
  executor_.Every(kTickInterval, [this] {
    Run([this] {
      namesystem_->Tick(clock_.Now(), clock_.WallMillis());
      RetryWaitingCalls();
    });
  });
}

void Shell::Run(absl::FunctionRef<void()> step) {
  std::unique_lock lock(mutex_);
  step();
  for (const std::string& uuid : namesystem_->TakeNodesWithCommands()) ReleaseHeartbeat(uuid);
  for (const std::string& edit : namesystem_->TakeEdits()) last_edit_ = log_->Append(edit);
  ScheduleWork();
  const journal::TxId seen = last_edit_;
  std::vector<journal::Writer::Done> answers = std::exchange(answers_, {});
  lock.unlock();
  for (journal::Writer::Done& answer : answers) log_->WhenCommitted(seen, std::move(answer));
}

template <typename Response>
void Shell::Answer(rpc::Reply<Response> reply, absl::StatusOr<Response> result) {
  answers_.push_back(
      [this, reply = std::move(reply), result = std::move(result)](const absl::Status& commit) {
        if (commit.ok()) return reply(result);
        const absl::Status failure = WithContext(commit, "the NameNode cannot write its edit log");
        options_.on_log_failure(failure);
        reply(Error(ErrorKind::kIo, "{}", failure));
      });
}

template <typename Request, typename Response>
void Shell::Serve(Operation<Request, Response> operation, const rpc::Caller& caller,
                  Request request, rpc::Reply<Response> reply, Duration patience) {
  const auto attempt = [this, operation](const rpc::Caller& who, const Request& what,
                                         const rpc::Reply<Response>& answer, bool may_wait) {
    const Call call{who, clock_.Now(), clock_.WallMillis(), may_wait};
    absl::StatusOr<Response> result = (*namesystem_.*operation)(call, what);
    if (may_wait && Is(result.status(), ErrorKind::kRetriable)) return false;
    Answer(answer, std::move(result));
    return true;
  };
  if (attempt(caller, request, reply, /*may_wait=*/true)) return;

  const int64_t ticket = ++last_ticket_;
  waiting_calls_[ticket] = std::bind_front(attempt, caller, std::move(request), std::move(reply));
  executor_.PostAfter(patience, [this, ticket] {
    Run([&] {
      if (const auto call = waiting_calls_.extract(ticket)) call.mapped()(/*may_wait=*/false);
    });
  });
}

void Shell::RetryWaitingCalls() {
  std::erase_if(waiting_calls_, [](const auto& call) { return call.second(/*may_wait=*/true); });
}

void Shell::Heartbeat(const pb::DataNodeHeartbeatRequest& request,
                      rpc::Reply<pb::DataNodeHeartbeatResponse> reply) {
  namesystem_->Heartbeat(clock_.Now(), request);
  pb::DataNodeHeartbeatResponse commands = namesystem_->TakeCommands(request.session());
  if (commands.must_register() || !commands.delete_block_ids().empty()) {
    return Answer<pb::DataNodeHeartbeatResponse>(std::move(reply), std::move(commands));
  }
  const std::string& uuid = request.session().uuid();
  const int64_t ticket = ++last_ticket_;
  waiting_heartbeats_.insert_or_assign(
      uuid, WaitingHeartbeat{request.session(), std::move(reply), ticket});
  executor_.PostAfter(options_.heartbeat_interval, [this, uuid, ticket] {
    Run([&] {
      const auto waiting = waiting_heartbeats_.find(uuid);
      if (waiting != waiting_heartbeats_.end() && waiting->second.ticket == ticket) {
        ReleaseHeartbeat(uuid);
      }
    });
  });
}

void Shell::ReleaseHeartbeat(const std::string& uuid) {
  if (const auto waiting = waiting_heartbeats_.extract(uuid)) {
    Answer<pb::DataNodeHeartbeatResponse>(waiting.mapped().reply,
                                          namesystem_->TakeCommands(waiting.mapped().session));
  }
}

void Shell::Summarize(const std::shared_ptr<SummaryWalk>& walk,
                      const rpc::Reply<pb::GetContentSummaryResponse>& reply) {
  if (walk->Advance(kSummarySlice)) {
    return Answer<pb::GetContentSummaryResponse>(reply, walk->result());
  }
  executor_.PostAfter(kPauseBetweenSlices,
                      [this, walk, reply] { Run([&] { Summarize(walk, reply); }); });
}

void Shell::ScheduleWork() {
  if (work_scheduled_ || !namesystem_->has_work()) return;
  work_scheduled_ = true;
  executor_.PostAfter(kPauseBetweenSlices, [this] {
    Run([this] {
      work_scheduled_ = false;
      namesystem_->Work();
      if (!namesystem_->has_work()) RetryWaitingCalls();
    });
  });
}

template <typename Request, typename Response>
void Shell::Handle(rpc::Service& service, const rpc::Method<Request, Response>& method,
                   Operation<Request, Response> operation, bool may_end_waits) {
  service.Handle(
      method, [this, operation, may_end_waits](const rpc::Caller& caller, Request request,
                                               rpc::Reply<Response> reply) {
        Run([&] {
          Serve(operation, caller, std::move(request), std::move(reply), options_.patience);
          if (may_end_waits) RetryWaitingCalls();
        });
      });
}

rpc::Service Shell::ClientService() {
  namespace protocol = client_namenode;
  rpc::Service service;
  Handle(service, protocol::kGetFileInfo, &Namesystem::GetFileInfo);
  Handle(service, protocol::kGetListing, &Namesystem::GetListing);
  Handle(service, protocol::kGetBlockLocations, &Namesystem::GetBlockLocations);
  Handle(service, protocol::kIsFileClosed, &Namesystem::IsFileClosed);
  Handle(service, protocol::kGetServerDefaults, &Namesystem::GetServerDefaults);
  Handle(service, protocol::kGetFsStats, &Namesystem::GetFsStats);
  Handle(service, protocol::kCreate, &Namesystem::Create);
  Handle(service, protocol::kAddBlock, &Namesystem::AddBlock);
  Handle(service, protocol::kAbandonBlock, &Namesystem::AbandonBlock);
  Handle(service, protocol::kComplete, &Namesystem::Complete);
  Handle(service, protocol::kFsync, &Namesystem::Fsync);
  Handle(service, protocol::kRenewLease, &Namesystem::RenewLease);
  Handle(service, protocol::kMkdirs, &Namesystem::Mkdirs);
  Handle(service, protocol::kRename, &Namesystem::Rename);
  Handle(service, protocol::kRename2, &Namesystem::Rename2);
  Handle(service, protocol::kDelete, &Namesystem::Delete);
  Handle(service, protocol::kSetPermission, &Namesystem::SetPermission);
  Handle(service, protocol::kSetOwner, &Namesystem::SetOwner);
  Handle(service, protocol::kSetReplication, &Namesystem::SetReplication);
  Handle(service, protocol::kSetTimes, &Namesystem::SetTimes);
  Handle(service, protocol::kReportBadBlocks, &Namesystem::ReportBadBlocks);
  Handle(service, protocol::kSetSafeMode, &Namesystem::SetSafeMode, /*may_end_waits=*/true);
  service.Handle(protocol::kGetContentSummary,
                 [this](const rpc::Caller&, auto request, auto reply) {
                   Run([&] {
                     absl::StatusOr<SummaryWalk> walk = namesystem_->StartSummary(request);
                     if (!walk.ok())
                       return Answer<pb::GetContentSummaryResponse>(reply, walk.status());
                     Summarize(std::make_shared<SummaryWalk>(*std::move(walk)), reply);
                   });
                 });
  return service;
}

rpc::Service Shell::DataNodeService() {
  namespace protocol = datanode_namenode;
  rpc::Service service;
  Handle(service, protocol::kGetNamespaceInfo, &Namesystem::GetNamespaceInfo);
  Handle(service, protocol::kRegister, &Namesystem::Register);
  Handle(service, protocol::kBlockReport, &Namesystem::BlockReport, /*may_end_waits=*/true);
  service.Handle(protocol::kHeartbeat, [this](const rpc::Caller&, auto request, auto reply) {
    Run([&] { Heartbeat(request, std::move(reply)); });
  });
  service.Handle(protocol::kAwaitReady, [this](const rpc::Caller& caller, auto request,
                                               auto reply) {
    const Duration wait = std::clamp<int64_t>(request.wait_millis(), 0, kLongestAwaitMillis) * 1ms;
    Run([&] {
      Serve(&Namesystem::AwaitReady, caller, std::move(request), std::move(reply), wait);
    });
  });
  return service;
}

}  // namespace tusk::namenode
