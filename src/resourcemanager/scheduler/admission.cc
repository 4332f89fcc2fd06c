// Masters hold their room until their tasks have run, so they must never take all of it.
#include <algorithm>

#include "resourcemanager/scheduler/scheduler.h"

namespace tusk::resourcemanager {
namespace {

absl::Status CheckFitsIn(const QueueTree& tree, const Queue& leaf, const Resource& master,
                         const Resource& size) {
  for (const Queue* above = &leaf; above != nullptr; above = above->parent) {
    if (!above->is_limited || (master + size).FitsIn(above->maximum)) continue;
    return Error(
        ErrorKind::kInvalidResourceRequest,
        "a container of {} can never fit beside its master of {}: the queue {} may have {}; "
        "ask for less, or use another queue",
        size, master, above->path, above->maximum);
  }
  const Queue* strict = &leaf;
  while (strict != nullptr && !strict->config.largest_container) strict = strict->parent;
  if (strict == nullptr) return absl::OkStatus();
  const Resource largest = tree.Whole(*strict->config.largest_container);
  const Resource& asked = master.FitsIn(largest) ? size : master;
  if (asked.FitsIn(largest)) return absl::OkStatus();
  return Error(ErrorKind::kInvalidResourceRequest,
               "a container of {} is too large: the queue {} allows each {}; ask for less, or use "
               "another queue",
               asked, strict->path,
               asked.memory_mb > largest.memory_mb ? fmt::format("{} MB", largest.memory_mb)
                                                   : fmt::format("{} vcores", largest.vcores));
}

}  // namespace

absl::Status Scheduler::CheckFits(const std::string& queue, const Resource& master,
                                  const Resource& size) {
  tree_->SetCapacity(pool_.capacity());
  // A queue that has yet to be created has limits too. It lasts while it has a member.
  ASSIGN_OR_RETURN(Queue* const leaf, tree_->Leaf(queue));
  Member visitor;
  tree_->Join(visitor, *leaf);
  absl::Status status = CheckFitsIn(*tree_, *leaf, master, size);
  tree_->Leave(visitor);
  return status;
}

bool Scheduler::HasRoomForMaster(const Queue& queue, const Attempt& attempt) const {
  if (queue.running == 0) return true;
  const Resource masters = queue.masters + attempt.spec.master;
  // A leaf's first master is held to no share, so that one queue cannot keep another from starting.
  if (attempt.parent->running > 0 && (queue.is_leaf() || queue.parent == nullptr)) {
    const Resource& basis = queue.config.user_limits ? queue.minimum : queue.maximum;
    if (static_cast<double>(masters.memory_mb) >
        queue.config.masters_share * static_cast<double>(basis.memory_mb))
      return false;
  }
  if (!queue.is_limited) return true;
  const auto fits_beside = [&](const Resource& held, const Size& task) {
    return (held + Resource{task.first, task.second}).FitsIn(queue.maximum);
  };
  return std::ranges::all_of(attempt.task_sizes,
                             [&](const Size& task) { return fits_beside(masters, task); }) &&
         std::ranges::all_of(task_sizes_, [&](const auto& entry) {
           return fits_beside(masters, entry.first) || !fits_beside(queue.masters, entry.first);
         });
}

std::string Scheduler::WhyNotAdmitted(const Attempt& attempt) const {
  const SchedulerConfig& config = tree_->config();
  const auto own_limit = config.max_running_by_user.find(attempt.user);
  const int user_limit = own_limit == config.max_running_by_user.end() ? config.max_running_per_user
                                                                       : own_limit->second;
  const auto running = running_by_user_.find(attempt.user);
  if ((running == running_by_user_.end() ? 0 : running->second) >= user_limit) {
    return fmt::format("waiting for other applications of {} to end: a user may run {} at once",
                       attempt.user, user_limit);
  }
  for (const Queue* queue = attempt.parent; queue != nullptr; queue = queue->parent) {
    if (queue->running >= queue->config.max_running) {
      return fmt::format("waiting for other applications to end: the queue {} may run {} at once",
                         queue->path, queue->config.max_running);
    }
    if (!HasRoomForMaster(*queue, attempt)) {
      return fmt::format(
          "waiting for other applications to end: one more master would leave the queue {} too "
          "little for tasks",
          queue->path);
    }
  }
  return "";
}

void Scheduler::AdmitWaiting() {
  for (auto id = unadmitted_.begin(); id != unadmitted_.end();) {
    Attempt& attempt = attempts_.at(*id);
    if (!WhyNotAdmitted(attempt).empty()) {
      ++id;
      continue;
    }
    id = unadmitted_.erase(id);
    attempt.is_admitted = true;
    CountRunning(attempt, 1);
    AddRequest(attempt, {.size = attempt.spec.master}, /*is_master=*/true);
  }
}

void Scheduler::CountRunning(Attempt& attempt, int sign) {
  const Resource master = sign > 0 ? attempt.spec.master : Resource() - attempt.spec.master;
  attempt.user_use->masters += master;
  for (Queue* queue = attempt.parent; queue != nullptr; queue = queue->parent) {
    queue->running += sign;
    queue->masters += master;
  }
  running_by_user_[attempt.user] += sign;
  if (running_by_user_[attempt.user] == 0) running_by_user_.erase(attempt.user);
  for (const Size& size : attempt.task_sizes) {
    task_sizes_[size] += sign;
    if (task_sizes_[size] == 0) task_sizes_.erase(size);
  }
}

bool Scheduler::LeavesRoomForTasks(const Attempt& attempt, const Node& node) const {
  const auto keeps_room = [&](const Size& task) {
    const Resource size{task.first, task.second};
    return size.FitsIn(node.RoomForTasks() - attempt.spec.master) ||
           std::ranges::any_of(pool_.nodes(), [&](const auto& other) {
             return other.first != node.key && other.second.is_open &&
                    size.FitsIn(other.second.RoomForTasks());
           });
  };
  // A node that could not hold another's task anyway has no room to keep for it.
  return std::ranges::all_of(attempt.task_sizes, keeps_room) &&
         std::ranges::all_of(task_sizes_, [&](const auto& entry) {
           return !Resource{entry.first.first, entry.first.second}.FitsIn(node.capacity) ||
                  keeps_room(entry.first);
         });
}

// For a task whose size was not announced. It is done only when no task is running where the room
// is lacking, since otherwise some is yet to come free.
void Scheduler::PreemptMasterInTheWay() {
  for (auto& [id, attempt] : attempts_) {
    for (auto& [shape, need] : attempt.needs) {
      if (need.is_master) continue;
      const Queue* full = QueueTree::FullQueue(attempt, need.size);
      if (full == nullptr && pool_.HasRoom(need.size)) continue;
      const Queue& scope = full != nullptr ? *full : tree_->root();
      if (scope.tasks > 0) continue;
      if (Container* const master = YoungestInTheWay(need, full)) return Kill(*master);
    }
  }
}

// With a full queue, any younger master in it. Otherwise one on a node that those could free.
Scheduler::Container* Scheduler::YoungestInTheWay(const Need& need, const Queue* full) {
  std::map<NodeKey, std::pair<Container*, Resource>> by_node;  // The youngest, and all their room.
  for (auto other = attempts_.rbegin(); other->first.application > need.attempt->age; ++other) {
    const auto master = containers_.find({other->first, 1});
    if (master == containers_.end()) continue;
    if (master->second.is_dying || other->second.is_removed) return nullptr;
    if (full != nullptr) {
      if (other->second.parent == full || other->second.parent->path.starts_with(full->path + "."))
        return &master->second;
      continue;
    }
    auto& [youngest, room] =
        by_node.try_emplace(master->second.node, &master->second, Resource()).first->second;
    room += master->second.size;
    const Node& node = pool_.At(master->second.node);
    if (node.is_open && need.size.FitsIn(node.free + room)) return youngest;
  }
  return nullptr;
}

}  // namespace tusk::resourcemanager
