#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "common/topology.h"
#include "resourcemanager/application.h"
#include "resourcemanager/node_table.h"

namespace tusk::resourcemanager {

struct Options {
  static Options From(const Configuration& configuration);

  Duration node_expiry{};
  Duration master_expiry{};
  Duration allocation_expiry{};
  int max_master_failures = 0;
  size_t max_ended_applications = 0;
  Resource largest_container;
  std::string administrator;  // May kill anyone's application.
};

struct Now {
  MonoTime time;
  int64_t wall_millis = 0;
};

// What the owner is to do after a change.
struct Wakeups {
  std::set<std::string> nodes;           // By UUID: ask CommandsFor again.
  std::set<ApplicationId> applications;  // Ask Report and EventsFor again.
  bool membership = false;               // Ask Metrics again.
  std::vector<std::string> log;
};

// All that the ResourceManager decides. Reads no clock and does no I/O. Not thread-safe. The owner
// calls Settle after each event, and Tick as time passes.
//
// A container holds its room until its node reports that it has ended, or the node is lost. So a
// node is never given more than it has.
class ResourceManager {
 public:
  ResourceManager(Options options, Topology topology, std::unique_ptr<Scheduler> scheduler,
                  int64_t cluster_timestamp);

  // Clients.
  pb::GetNewApplicationResponse NewApplication();
  absl::Status Submit(const std::string& user, pb::ApplicationSubmissionContext context, Now now);
  absl::Status Kill(const std::string& user, const pb::KillApplicationRequest& request, Now now);
  absl::StatusOr<pb::ApplicationReport> Report(const ApplicationId& id) const;
  pb::GetApplicationsResponse Applications() const;
  pb::YarnClusterMetrics Metrics() const;
  pb::GetClusterNodesResponse Nodes() const;

  // Masters.
  absl::StatusOr<pb::RegisterApplicationMasterResponse> RegisterMaster(
      const std::string& user, const pb::RegisterApplicationMasterRequest& request, Now now);
  absl::Status UpdateRequests(const std::string& user, const pb::UpdateRequestsRequest& update,
                              Now now);
  absl::Status OnMasterHeartbeat(const std::string& user, const AttemptId& attempt, Now now);
  // Nothing if there is no news, unless `even_if_none`.
  absl::StatusOr<std::optional<pb::AllocateResponse>> EventsFor(const pb::AllocateRequest& request,
                                                                bool even_if_none);
  absl::Status FinishMaster(const std::string& user,
                            const pb::FinishApplicationMasterRequest& request, Now now);

  // NodeManagers. An unknown session is kNotFound.
  absl::Status RegisterNode(const pb::RegisterNodeManagerRequest& request, Now now);
  absl::Status OnNodeHeartbeat(const pb::NodeManagerHeartbeatRequest& request, Now now);
  absl::StatusOr<pb::NodeManagerHeartbeatResponse> CommandsFor(
      const pb::NodeManagerSession& session);
  absl::Status OnContainersCompleted(const pb::ReportContainersRequest& request, Now now);
  void UnregisterNode(const pb::NodeManagerSession& session, Now now);

  // Expires silent nodes and masters, and containers that were never started.
  void Tick(Now now);
  // Hands out what room there is.
  [[nodiscard]] Wakeups Settle(Now now);

 private:
  struct Container : Allocation {
    bool seen_running = false;
    bool stopping = false;
  };
  struct Deadline {
    MonoTime time;
    ContainerId container;
  };

  absl::StatusOr<Application*> LedBy(const AttemptId& attempt);
  absl::StatusOr<Application*> HearFrom(const std::string& user, const AttemptId& attempt, Now now);
  void AddRequests(Application& application, const pb::UpdateRequestsRequest& update);
  bool HasNewHeadroom(const Application& application) const;
  void FailAttempt(Application& application, bool is_to_blame, std::string_view cause, Now now);
  void EndApplication(Application& application, pb::ApplicationState state,
                      pb::FinalApplicationStatus status, std::string diagnostics, Now now);
  void StopAttempt(const Application& application, bool spare_master);
  void CleanUpIfDone(const ApplicationId& id);

  absl::StatusOr<Node*> NodeOf(const pb::NodeManagerSession& session);
  void Send(Node& node, pb::NodeManagerCommand command);
  void LoseNode(Node& node, pb::NodeManagerState state, std::string_view cause, Now now);

  void Grant(const Allocation& allocation, Now now);
  void StopContainer(const yarn::ContainerExit& exit);
  void CompleteContainer(const yarn::ContainerExit& exit, Now now);

  template <typename... Args>
  void Note(fmt::format_string<Args...> format, Args&&... args) {
    wakeups_.log.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  const Options options_;
  const Topology topology_;
  const std::unique_ptr<Scheduler> scheduler_;
  ApplicationId last_application_;

  NodeTable nodes_;
  std::map<ApplicationId, Application> applications_;
  std::set<ApplicationId> live_;     // Those that have not ended.
  std::deque<ApplicationId> ended_;  // Those that have, and hold no container. Oldest first.
  std::map<ContainerId, Container> containers_;
  std::deque<Deadline> must_start_;
  std::deque<Deadline> must_exit_;  // Masters that have finished.
  Wakeups wakeups_;
};

}  // namespace tusk::resourcemanager
