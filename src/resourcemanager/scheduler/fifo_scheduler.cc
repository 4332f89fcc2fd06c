#include "resourcemanager/scheduler/fifo_scheduler.h"

#include <algorithm>

namespace tusk::resourcemanager {

absl::Status FifoScheduler::AddAttempt(const AttemptSpec& attempt) {
  attempts_[attempt.id] = {
      .id = attempt.id, .master = attempt.master, .task_sizes = {attempt.largest_container}};
  return absl::OkStatus();
}

void FifoScheduler::SetRequest(const AttemptId& attempt, Request request) {
  Attempt& asker = attempts_.at(attempt);
  if (request.count > 0 && std::ranges::count(asker.task_sizes, request.size) == 0) {
    asker.task_sizes.push_back(request.size);
  }
  if (std::ranges::all_of(pool_.nodes(), [&](const auto& node) {
        return std::ranges::count(request.avoided_hosts, node.second.host) > 0;
      })) {
    request.avoided_hosts.clear();
  }
  asker.demand.Set(std::move(request));
}

void FifoScheduler::Release(const ContainerId& container) {
  pool_.Release(container);
  if (being_preempted_ == container) being_preempted_.reset();
}

Decisions FifoScheduler::Schedule(MonoTime /*now*/) {
  Decisions decisions;
  for (auto& [id, attempt] : attempts_) {
    if (!attempt.HasMaster()) PlaceMaster(attempt, decisions);
    for (const Demand::Shape& shape : attempt.demand.Shapes()) {
      PlaceTasks(attempt, shape, decisions);
    }
  }
  if (!being_preempted_) {
    being_preempted_ = MasterInTheWay();
    if (being_preempted_) decisions.preemptions.push_back(*being_preempted_);
  }
  return decisions;
}

void FifoScheduler::Allocate(Attempt& attempt, Allocation allocation, Decisions& decisions) {
  allocation.id = {attempt.id, ++attempt.last_container};
  pool_.Allocate(allocation);
  decisions.allocations.push_back(allocation);
}

void FifoScheduler::PlaceMaster(Attempt& attempt, Decisions& decisions) {
  if (!WithinMastersShare(attempt)) return;
  const std::vector<const Node*> nodes = pool_.NodesWithRoom(attempt.master);
  auto chosen = std::ranges::find_if(
      nodes, [&](const Node* node) { return LeavesRoomForTasks(attempt, *node); });
  // On an empty cluster, waiting cannot help.
  if (chosen == nodes.end() && pool_.containers().empty()) chosen = nodes.begin();
  if (chosen == nodes.end()) return;
  Allocate(attempt, {.node = (*chosen)->key, .size = attempt.master}, decisions);
}

// Each round gives every node one container, which spreads the work.
void FifoScheduler::PlaceTasks(Attempt& attempt, const Demand::Shape& shape, Decisions& decisions) {
  for (const Locality locality : {Locality::kNode, Locality::kRack, Locality::kAny}) {
    for (bool placed = true; placed;) {
      placed = false;
      for (const Node* node : pool_.NodesWithRoom(shape.size())) {
        const std::optional<int64_t> request = attempt.demand.Take(shape, *node, locality);
        if (!request) continue;
        Allocate(attempt,
                 {.node = node->key,
                  .size = shape.size(),
                  .request = *request,
                  .priority = shape.priority},
                 decisions);
        placed = true;
      }
    }
  }
}

bool FifoScheduler::WithinMastersShare(const Attempt& attempt) const {
  const int64_t held = pool_.masters().memory_mb;
  return held == 0 || held + attempt.master.memory_mb <= pool_.capacity().memory_mb / 2;
}

bool FifoScheduler::LeavesRoomForTasks(const Attempt& attempt, const Node& node) const {
  const auto keeps_room = [&](const Resource& size) {
    return size.FitsIn(node.RoomForTasks() - attempt.master) ||
           std::ranges::any_of(pool_.nodes(), [&](const auto& other) {
             return other.first != node.key && size.FitsIn(other.second.RoomForTasks());
           });
  };
  if (!std::ranges::all_of(attempt.task_sizes, keeps_room)) return false;
  for (const auto& [id, running] : attempts_) {
    if (!running.HasMaster()) continue;
    for (const Resource& size : running.task_sizes) {
      // A node that could never hold the size has no room to keep for it.
      if (size.FitsIn(node.capacity) && !keeps_room(size)) return false;
    }
  }
  return true;
}

// Only when no task is running, since otherwise room is yet to come free.
std::optional<ContainerId> FifoScheduler::MasterInTheWay() const {
  if (pool_.capacity() - pool_.free() != pool_.masters()) return std::nullopt;
  const auto& masters = pool_.containers();
  for (const auto& [id, attempt] : attempts_) {
    for (const Demand::Shape& shape : attempt.demand.Shapes()) {
      if (!pool_.NodesWithRoom(shape.size()).empty()) continue;  // It waits for a certain place.
      std::map<NodeKey, Resource> reclaimable;
      for (auto master = masters.rbegin(); master != masters.rend(); ++master) {
        if (master->first.application() <= id.application) break;
        const NodeKey node = master->second.node;
        reclaimable[node] += master->second.size;
        if (!shape.size().FitsIn(pool_.nodes().at(node).free + reclaimable[node])) continue;
        return std::find_if(masters.rbegin(), masters.rend(),
                            [&](const auto& youngest) { return youngest.second.node == node; })
            ->first;
      }
    }
  }
  return std::nullopt;
}

bool FifoScheduler::HasRequests(const AttemptId& attempt) const {
  return !attempts_.at(attempt).demand.empty();
}

std::string FifoScheduler::WhyWaiting(const AttemptId& attempt) const {
  const Attempt& waiter = attempts_.at(attempt);
  if (waiter.HasMaster()) return "";
  if (pool_.nodes().empty()) return "waiting for a NodeManager: none is running";
  if (pool_.NodesWithRoom(waiter.master).empty()) {
    return fmt::format("waiting for a node to have {} free for the master", waiter.master);
  }
  return "waiting for other applications to end: one more master would leave too little for tasks";
}

}  // namespace tusk::resourcemanager
