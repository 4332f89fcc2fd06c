// The half of ResourceManager that deals with nodes, containers and time.

#include "resourcemanager/resource_manager.h"

#include "common/keys/yarn.h"
#include "common/system.h"

namespace tusk::resourcemanager {

using yarn::FromProto;

Options Options::From(const Configuration& configuration) {
  return {.node_expiry = configuration.Get(keys::kNodeManagerExpiry),
          .master_expiry = configuration.Get(keys::kMasterExpiry),
          .allocation_expiry = configuration.Get(keys::kAllocationExpiry),
          .max_master_failures = static_cast<int>(configuration.Get(keys::kMasterMaxAttempts)),
          .max_ended_applications =
              static_cast<size_t>(configuration.Get(keys::kMaxCompletedApplications)),
          .largest_container = {configuration.Get(keys::kMaxAllocationMb),
                                configuration.Get(keys::kMaxAllocationVcores)},
          .administrator = SystemUser()};
}

ResourceManager::ResourceManager(Options options, Topology topology,
                                 std::unique_ptr<Scheduler> scheduler, int64_t cluster_timestamp)
    : options_(std::move(options)),
      topology_(std::move(topology)),
      scheduler_(std::move(scheduler)),
      last_application_{cluster_timestamp, 0},
      nodes_(options_.largest_container) {}

pb::YarnClusterMetrics ResourceManager::Metrics() const {
  pb::YarnClusterMetrics metrics;
  Resource capacity;
  for (const auto& [key, node] : nodes_.all()) {
    if (node.state == pb::NS_LOST) metrics.set_num_lost_nms(metrics.num_lost_nms() + 1);
    if (!node.IsRunning()) continue;
    metrics.set_num_node_managers(metrics.num_node_managers() + 1);
    capacity += node.capacity;
  }
  *metrics.mutable_capacity() = ToProto(capacity);
  return metrics;
}

pb::GetClusterNodesResponse ResourceManager::Nodes() const {
  pb::GetClusterNodesResponse response;
  for (const auto& [key, node] : nodes_.all()) *response.add_nodes() = node.Report();
  return response;
}

absl::StatusOr<Node*> ResourceManager::NodeOf(const pb::NodeManagerSession& session) {
  if (Node* node = nodes_.Find(session)) return node;
  return Error(ErrorKind::kNotFound,
               "the ResourceManager has restarted, or has given this node up for lost");
}

absl::Status ResourceManager::RegisterNode(const pb::RegisterNodeManagerRequest& request, Now now) {
  if (nodes_.Find(request.session()) != nullptr) return absl::OkStatus();  // A retry.
  if (const Resource capacity = FromProto(request.capability()); !Resource{1, 1}.FitsIn(capacity)) {
    return Error(ErrorKind::kInvalidArgument, "a node of {} can run nothing; raise {} or {}",
                 capacity, keys::kNodeManagerMemoryMb.name(), keys::kNodeManagerVcores.name());
  }
  for (const NodeKey key : nodes_.Predecessors(request)) {
    if (Node* old = nodes_.Find(key)) LoseNode(*old, pb::NS_REBOOTED, "restarted", now);
    nodes_.Erase(key);
  }
  const Node& node =
      nodes_.Add(request, std::string(topology_.RackOf(request.node_id().host())), now.time);
  scheduler_->AddNode({node.key, node.address.host, node.rack, node.capacity});
  wakeups_.membership = true;
  Note("node {} joined {} with {}", node.address, node.rack, node.capacity);
  return absl::OkStatus();
}

absl::Status ResourceManager::OnNodeHeartbeat(const pb::NodeManagerHeartbeatRequest& request,
                                              Now now) {
  ASSIGN_OR_RETURN(Node * node, NodeOf(request.session()));
  node->last_heard = now.time;
  while (!node->commands.empty() && node->commands.front().number() <= request.last_command()) {
    node->commands.pop_front();
  }
  for (const pb::ContainerId& running : request.running()) {
    const auto found = containers_.find(FromProto(running));
    if (found != containers_.end()) found->second.seen_running = true;
  }
  return absl::OkStatus();
}

absl::StatusOr<pb::NodeManagerHeartbeatResponse> ResourceManager::CommandsFor(
    const pb::NodeManagerSession& session) {
  ASSIGN_OR_RETURN(const Node* node, NodeOf(session));
  pb::NodeManagerHeartbeatResponse response;
  response.mutable_commands()->Add(node->commands.begin(), node->commands.end());
  return response;
}

absl::Status ResourceManager::OnContainersCompleted(const pb::ReportContainersRequest& request,
                                                    Now now) {
  ASSIGN_OR_RETURN(const Node* node, NodeOf(request.session()));
  for (const pb::ContainerStatus& status : request.completed()) {
    const yarn::ContainerExit exit = FromProto(status);
    if (node->containers.contains(exit.id)) CompleteContainer(exit, now);
  }
  return absl::OkStatus();
}

void ResourceManager::UnregisterNode(const pb::NodeManagerSession& session, Now now) {
  if (Node* node = nodes_.Find(session)) LoseNode(*node, pb::NS_SHUTDOWN, "shut down", now);
}

void ResourceManager::Send(Node& node, pb::NodeManagerCommand command) {
  command.set_number(++node.last_command);
  node.commands.push_back(std::move(command));
  wakeups_.nodes.insert(node.uuid);
}

void ResourceManager::LoseNode(Node& node, pb::NodeManagerState state, std::string_view cause,
                               Now now) {
  Note("node {} {}", node.address, cause);
  node.state = state;
  for (const ApplicationId& id : live_) {
    Application& application = applications_.at(id);
    if (application.nodes().erase(node.key) == 0) continue;
    application.attempt().mailbox.NodeLost(node.Report());
    wakeups_.applications.insert(id);
  }
  const std::string diagnostics = fmt::format("its node {} {}", node.address, cause);
  while (!node.containers.empty()) {
    CompleteContainer({*node.containers.begin(), yarn::kExitAborted, diagnostics}, now);
  }
  node.commands.clear();
  scheduler_->RemoveNode(node.key);
  wakeups_.nodes.insert(node.uuid);
}

void ResourceManager::Grant(const Allocation& allocation, Now now) {
  Application& application = applications_.at(allocation.id.application());
  Node& node = nodes_.At(allocation.node);
  containers_.emplace(allocation.id, Container{allocation});
  node.containers.insert(allocation.id);
  node.used += allocation.size;
  application.nodes().insert(node.key);

  pb::ContainerToken token;
  pb::ContainerGrant& grant = *token.mutable_identifier();
  *grant.mutable_id() = ToProto(allocation.id);
  grant.set_user(application.user());
  *grant.mutable_resource() = ToProto(allocation.size);
  grant.set_node_session(node.session);

  if (IsMaster(allocation.id)) {
    application.attempt().last_heard = now.time;
    pb::NodeManagerCommand command;
    *command.mutable_start_master()->mutable_context() = application.MasterLaunchContext();
    *command.mutable_start_master()->mutable_container_token() = std::move(token);
    Send(node, std::move(command));
    return;
  }
  pb::Container container;
  *container.mutable_id() = grant.id();
  *container.mutable_node_id() = yarn::ToProto(node.address);
  container.set_rack(node.rack);
  *container.mutable_resource() = grant.resource();
  container.mutable_priority()->set_priority(allocation.priority);
  container.set_allocation_request_id(allocation.request);
  *container.mutable_container_token() = std::move(token);
  application.attempt().mailbox.Allocated(std::move(container));
  must_start_.push_back({now.time + options_.allocation_expiry, allocation.id});
  wakeups_.applications.insert(allocation.id.application());
}

// The node answers even for a container that it was never asked to start, and then never starts it.
void ResourceManager::StopContainer(const yarn::ContainerExit& exit) {
  const auto found = containers_.find(exit.id);
  if (found == containers_.end() || std::exchange(found->second.stopping, true)) return;
  pb::NodeManagerCommand command;
  *command.mutable_stop_container() = ToProto(exit);
  Send(nodes_.At(found->second.node), std::move(command));
}

void ResourceManager::CompleteContainer(const yarn::ContainerExit& exit, Now now) {
  const Container container = containers_.extract(exit.id).mapped();
  Node& node = nodes_.At(container.node);
  node.containers.erase(exit.id);
  node.used -= container.size;
  scheduler_->Release(exit.id);

  Application& application = applications_.at(exit.id.application());
  if (application.HasEnded()) return CleanUpIfDone(exit.id.application());
  if (!application.IsLedBy(exit.id.attempt)) return;
  if (IsMaster(exit.id)) {
    const bool is_to_blame =
        exit.status != yarn::kExitAborted && exit.status != yarn::kExitPreempted;
    return FailAttempt(application, is_to_blame,
                       fmt::format("ended on {}: {}", node.address.host,
                                   exit.status == 0 ? "it exited without finishing the application"
                                                    : exit.diagnostics),
                       now);
  }
  application.attempt().mailbox.Completed(exit);
  wakeups_.applications.insert(exit.id.application());
}

void ResourceManager::Tick(Now now) {
  for (const auto& [key, node] : nodes_.all()) {
    if (!node.IsRunning() || now.time - node.last_heard < options_.node_expiry) continue;
    LoseNode(nodes_.At(key), pb::NS_LOST,
             fmt::format("was silent for {} ms", ToMillis(options_.node_expiry)), now);
  }
  for (const ApplicationId& id : std::vector(live_.begin(), live_.end())) {
    Application& application = applications_.at(id);
    if (!containers_.contains(application.master()) ||
        now.time - application.attempt().last_heard < options_.master_expiry) {
      continue;
    }
    FailAttempt(application, /*is_to_blame=*/true,
                fmt::format("was silent for {} ms ({})", ToMillis(options_.master_expiry),
                            keys::kMasterExpiry.name()),
                now);
  }
  for (; !must_start_.empty(); must_start_.pop_front()) {
    const auto found = containers_.find(must_start_.front().container);
    if (found == containers_.end() || found->second.seen_running) continue;
    if (now.time < must_start_.front().time) break;
    StopContainer({found->first, yarn::kExitAborted, "its master never started it"});
  }
  for (; !must_exit_.empty() && must_exit_.front().time <= now.time; must_exit_.pop_front()) {
    StopContainer({must_exit_.front().container, yarn::kExitKilledByResourceManager,
                   "it did not exit after finishing its application"});
  }
}

Wakeups ResourceManager::Settle(Now now) {
  const Decisions decisions = scheduler_->Schedule(now.time);
  for (const Allocation& allocation : decisions.allocations) Grant(allocation, now);
  for (const ContainerId& id : decisions.preemptions) {
    StopContainer({id, yarn::kExitPreempted, "it was preempted to make room for another's work"});
  }
  for (const ApplicationId& id : live_) {
    if (HasNewHeadroom(applications_.at(id))) wakeups_.applications.insert(id);
  }
  return std::exchange(wakeups_, {});
}

}  // namespace tusk::resourcemanager
