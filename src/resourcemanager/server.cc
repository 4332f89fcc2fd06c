#include "resourcemanager/server.h"

#include <algorithm>
#include <mutex>
#include <variant>

#include "common/executor.h"
#include "common/keys/yarn.h"
#include "common/log.h"
#include "common/protocols/yarn.h"
#include "common/protocols/yarn_tracker.h"
#include "common/rpc/grpc_server.h"
#include "resourcemanager/resource_manager.h"
#include "resourcemanager/scheduler/fifo_scheduler.h"

namespace tusk::resourcemanager {
namespace {

constexpr Duration kTickInterval = 100ms;
constexpr Duration kLongestClientPoll = 60s;
constexpr Duration kLongestHeartbeat = 5s;

// Calls that wait for news about a Key.
template <typename Key>
class LongPolls {
 public:
  // Returns whether it answered the call, as it must when `is_last_chance`.
  using TryAnswer = std::function<bool(bool is_last_chance)>;

  void Add(const Key& key, Now now, Duration patience, TryAnswer try_answer) {
    if (try_answer(patience <= 0s)) return;
    polls_.emplace(key, Poll{now.time + patience, std::move(try_answer)});
  }

  void Wake(const Key& key) {
    for (auto [poll, end] = polls_.equal_range(key); poll != end;) {
      poll = poll->second.try_answer(false) ? polls_.erase(poll) : std::next(poll);
    }
  }

  void Expire(Now now) {
    std::erase_if(polls_, [&](const auto& poll) {
      return poll.second.deadline <= now.time && poll.second.try_answer(true);
    });
  }

 private:
  struct Poll {
    MonoTime deadline;
    TryAnswer try_answer;
  };
  std::multimap<Key, Poll> polls_;
};

// Skips the time for which this process was frozen. It heard nobody then, and must not conclude
// that they all fell silent.
class AwakeClock {
 public:
  // Must be called at every tick.
  Now Read() {
    const MonoTime real = RealClock().Now();
    awake_ += std::min<Duration>(real - std::exchange(last_read_, real), 2 * kTickInterval);
    return {awake_, RealClock().WallMillis()};
  }

 private:
  MonoTime last_read_ = RealClock().Now();
  MonoTime awake_;
};

Duration Patience(int64_t wait_millis, Duration most) {
  return std::chrono::milliseconds(std::clamp<int64_t>(wait_millis, 0, ToMillis(most)));
}

template <typename Response>
void Answer(const rpc::Reply<Response>& reply, const absl::Status& status,
            const Response& response = {}) {
  status.ok() ? reply(response) : reply(status);
}

class Server : public Daemon {
 public:
  Server(const Options& options, Topology topology)
      : node_patience_(std::min(options.node_expiry / 4, kLongestHeartbeat)),
        master_patience_(options.master_expiry / 4),
        topology_(topology),
        manager_(options, std::move(topology), std::make_unique<FifoScheduler>(),
                 RealClock().WallMillis()) {}

  absl::Status Listen(const Address& address) {
    ServeClients();
    ServeMasters();
    ServeNodes();
    ASSIGN_OR_RETURN(server_, rpc::GrpcServer::Start(address, std::move(service_)));
    ticker_.Every(kTickInterval, [this] { Tick(); });
    LogInfo("listening on {}", server_->address());
    return absl::OkStatus();
  }

 private:
  // `step` runs under the lock, and what it sets off follows at once.
  void Step(const std::function<void(Now)>& step) {
    const std::lock_guard lock(mutex_);
    const Now now = clock_.Read();
    step(now);
    Settle(now);
  }

  // `handler(user, request, reply, now)` is a Step.
  template <typename Request, typename Response, typename Handler>
  void Handle(const rpc::Method<Request, Response>& method, Handler handler) {
    service_.Handle(method, [this, handler](const rpc::Caller& caller, Request request,
                                            rpc::Reply<Response> reply) {
      Step([&](Now now) { handler(caller.user, request, reply, now); });
    });
  }

  void ServeClients() {
    namespace protocol = application_client_protocol;
    Handle(protocol::kGetNewApplication,
           [this](auto&, auto&, auto& reply, Now) { reply(manager_.NewApplication()); });
    Handle(protocol::kSubmitApplication, [this](auto& user, auto& request, auto& reply, Now now) {
      Answer(reply, manager_.Submit(user, std::move(*request.mutable_context()), now));
    });
    Handle(protocol::kForceKillApplication,
           [this](auto& user, auto& request, auto& reply, Now now) {
             pb::KillApplicationResponse killed;
             killed.set_is_kill_completed(true);
             Answer(reply, manager_.Kill(user, request, now), killed);
           });
    Handle(protocol::kGetApplications,
           [this](auto&, auto&, auto& reply, Now) { reply(manager_.Applications()); });
    Handle(protocol::kGetClusterNodes,
           [this](auto&, auto&, auto& reply, Now) { reply(manager_.Nodes()); });
    Handle(protocol::kGetApplicationReport, [this](auto&, auto& request, auto& reply, Now now) {
      const ApplicationId id = yarn::FromProto(request.application_id());
      const Duration patience = Patience(request.wait_millis(), kLongestClientPoll);
      application_polls_.Add(id, now, patience, [=, this](bool is_last_chance) {
        const absl::StatusOr<pb::ApplicationReport> report = manager_.Report(id);
        if (!is_last_chance && report.ok() && report->version() == request.known_version()) {
          return false;
        }
        pb::GetApplicationReportResponse response;
        if (report.ok()) *response.mutable_report() = *report;
        Answer(reply, report.status(), response);
        return true;
      });
    });
    Handle(protocol::kGetClusterMetrics, [this](auto&, auto& request, auto& reply, Now now) {
      const Duration patience = Patience(request.wait_millis(), kLongestClientPoll);
      membership_polls_.Add({}, now, patience, [=, this](bool is_last_chance) {
        pb::GetClusterMetricsResponse response;
        *response.mutable_metrics() = manager_.Metrics();
        if (is_last_chance || response.metrics().num_node_managers() >= request.wanted_nodes()) {
          reply(response);
        }
        return reply.answered();
      });
    });
  }

  void ServeMasters() {
    namespace protocol = application_master_protocol;
    Handle(protocol::kRegister, [this](auto& user, auto& request, auto& reply, Now now) {
      reply(manager_.RegisterMaster(user, request, now));
    });
    Handle(protocol::kUpdateRequests, [this](auto& user, auto& request, auto& reply, Now now) {
      Answer(reply, manager_.UpdateRequests(user, request, now));
    });
    Handle(protocol::kFinish, [this](auto& user, auto& request, auto& reply, Now now) {
      pb::FinishApplicationMasterResponse finished;
      finished.set_is_unregistered(true);
      Answer(reply, manager_.FinishMaster(user, request, now), finished);
    });
    Handle(protocol::kAllocate, [this](auto& user, auto& request, auto& reply, Now now) {
      const AttemptId attempt = yarn::FromProto(request.attempt_id());
      const absl::Status heard = manager_.OnMasterHeartbeat(user, attempt, now);
      if (!heard.ok()) return reply(heard);
      const Duration patience = Patience(request.wait_millis(), master_patience_);
      application_polls_.Add(attempt.application, now, patience, [=, this](bool is_last_chance) {
        const auto events = manager_.EventsFor(request, is_last_chance);
        if (!events.ok()) reply(events.status());
        if (events.ok() && events->has_value()) reply(**events);
        return reply.answered();
      });
    });
  }

  void ServeNodes() {
    namespace protocol = resource_tracker_protocol;
    service_.Handle(protocol::kRegister, [this](auto&, auto request, auto reply) {
      lookups_.Post([this, request, reply] {
        topology_.Learn(request.node_id().host());
        Step([&](Now now) { Answer(reply, manager_.RegisterNode(request, now)); });
      });
    });
    Handle(protocol::kReportContainers, [this](auto&, auto& request, auto& reply, Now now) {
      Answer(reply, manager_.OnContainersCompleted(request, now));
    });
    Handle(protocol::kUnregister, [this](auto&, auto& session, auto& reply, Now now) {
      manager_.UnregisterNode(session, now);
      reply(pb::YarnEmpty());
    });
    Handle(protocol::kHeartbeat, [this](auto&, auto& request, auto& reply, Now now) {
      const absl::Status heard = manager_.OnNodeHeartbeat(request, now);
      if (!heard.ok()) return reply(heard);
      const pb::NodeManagerSession& session = request.session();
      node_polls_.Add(session.uuid(), now, node_patience_, [=, this](bool is_last_chance) {
        const auto response = manager_.CommandsFor(session);
        if (is_last_chance || !response.ok() || !response->commands().empty()) reply(response);
        return reply.answered();
      });
    });
  }

  void Tick() {
    const std::lock_guard lock(mutex_);
    const Now now = clock_.Read();
    manager_.Tick(now);
    Settle(now);
    node_polls_.Expire(now);
    application_polls_.Expire(now);
    membership_polls_.Expire(now);
  }

  void Settle(Now now) {
    const Wakeups wakeups = manager_.Settle(now);
    for (const std::string& uuid : wakeups.nodes) node_polls_.Wake(uuid);
    for (const ApplicationId& id : wakeups.applications) application_polls_.Wake(id);
    if (wakeups.membership) membership_polls_.Wake({});
    for (const std::string& line : wakeups.log) Log(LogLevel::kInfo, line);
  }

  const Duration node_patience_;
  const Duration master_patience_;
  const Topology topology_;
  rpc::Service service_;  // Until the server takes it.

  std::mutex mutex_;
  AwakeClock clock_;
  ResourceManager manager_;
  LongPolls<std::string> node_polls_;
  LongPolls<ApplicationId> application_polls_;
  LongPolls<std::monostate> membership_polls_;

  Executor lookups_;  // Runs the rack script.
  std::unique_ptr<rpc::GrpcServer> server_;
  Executor ticker_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Daemon>> StartServer(const Configuration& configuration) {
  ASSIGN_OR_RETURN(Topology topology, Topology::Load(configuration));
  Address address = configuration.Get(keys::kResourceManagerAddress);
  if (std::string host = configuration.Get(keys::kResourceManagerBindHost); !host.empty()) {
    address.host = std::move(host);
  }
  auto server = std::make_unique<Server>(Options::From(configuration), std::move(topology));
  RETURN_IF_ERROR(WithContext(server->Listen(address), "{}", keys::kResourceManagerAddress.name()));
  return server;
}

}  // namespace tusk::resourcemanager
