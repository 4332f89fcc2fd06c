// What a job does because time has passed.
#include <algorithm>

#include "mrapp/job.h"

namespace tusk::mrapp {
namespace {

// How long maps wait for room before reduces make way.
constexpr Duration kMapPatience = 1s;
// How long a task waits for another host, before it takes one that it has failed on.
constexpr Duration kAvoidancePatience = 10s;
// At most one in so many running attempts is speculative, though one always may be.
constexpr size_t kAttemptsPerBackup = 10;

}  // namespace

void Job::Tick() {
  TimeOutAttempts();
  if (has_ended_) return;
  Speculate();
  MakeWayForMaps();
  std::erase_if(avoiding_, [this](const TaskId& id) {
    Task& task = (id.is_map() ? maps_ : reduces_).tasks[id.index];
    if (!task.asked_at) return true;
    if (now_ - *task.asked_at < kAvoidancePatience) return false;
    commands_.emplace_back(WithdrawRequest{id});
    commands_.emplace_back(RequestContainer{id});
    return true;
  });
}

void Job::TimeOutAttempts() {
  if (options_.timeout == Duration::zero()) return;
  std::vector<std::string> stuck;
  for (const auto& [name, attempt] : by_name_) {
    if (now_ - attempt->last_moved >= options_.timeout) stuck.push_back(name);
  }
  for (const std::string& name : stuck) {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) continue;
    Stop(*found->second);
    Fail(*found->second,
         fmt::format("it showed no progress for {:g} s; report progress from slow work, or raise "
                     "mapreduce.task.timeout",
                     std::chrono::duration<double>(options_.timeout).count()));
  }
}

void Job::Speculate() {
  size_t backups = 0;
  std::vector<Task*> lagging;
  for (const auto& [name, attempt] : by_name_) {
    Task& task = *attempt->task;
    const Phase& phase = PhaseOf(task);
    if (attempt != &task.running.front()) continue;
    if (task.wants_backup || task.running.size() > 1) {
      ++backups;
    } else if (phase.policy.speculates && phase.speculator.IsLagging(*attempt, now_)) {
      lagging.push_back(&task);
    }
  }
  for (Task* task : lagging) {
    if (backups++ > by_name_.size() / kAttemptsPerBackup) return;
    task->wants_backup = true;
    task->avoided_hosts.insert(task->running.front().container.node.host);
    Reconsider(*task);
  }
}

// Reduces that wait for maps give up room until the maps have half of the job's containers.
void Job::MakeWayForMaps() {
  if (asking_maps_ == 0 || now_ - maps_served_at_ < kMapPatience) return;
  size_t maps = 0;
  std::vector<Attempt*> waiting;  // The oldest first.
  for (const auto& [id, attempt] : by_container_) {
    if (attempt->task->id.is_map()) {
      maps += attempt->task->wants_backup ? 0 : 1;
    } else if (!attempt->working_since && !attempt->success) {
      waiting.push_back(attempt);
    }
  }
  for (size_t freed = 0; freed < asking_maps_ && maps + freed < waiting.size(); ++freed) {
    Stop(*waiting.back());
    Kill(*waiting.back(), "it made way for a map");
    waiting.pop_back();
    maps_served_at_ = now_;
  }
}

}  // namespace tusk::mrapp
