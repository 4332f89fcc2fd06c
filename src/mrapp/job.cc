#include "mrapp/job.h"

#include <algorithm>

namespace tusk::mrapp {
namespace {

namespace counter = mapreduce::counter;
using mapreduce::TaskKind;

// As in Hadoop, each master attempt numbers its task attempts from a new thousand.
constexpr int kAttemptsPerMaster = 1000;

}  // namespace

Job::Job(const pb::JobPlan& plan, Options options) : plan_(plan), options_(std::move(options)) {
  for (int i = 0; i < plan.splits_size(); ++i) maps_.push_back({.id = {TaskKind::kMap, i}});
  for (int i = 0; i < plan.spec().reduces(); ++i)
    reduces_.push_back({.id = {TaskKind::kReduce, i}});
  for (Task& map : maps_) Ask(map);
  Advance();
}

void Job::Ask(Task& task) {
  task.state = State::kAsked;
  commands_.emplace_back(RequestContainer{task.id});
}

void Job::OnAllocated(const TaskId& id, const yarn::Container& container) {
  if (has_ended_) return;
  Task& task = TaskOf(id);
  TUSK_CHECK(task.state == State::kAsked);
  task.state = State::kRunning;
  task.attempt = mapreduce::AttemptName(
      options_.number, id, (options_.master_attempt - 1) * kAttemptsPerMaster + task.attempts++);
  task.container = container.id;
  task.node = container.node;
  task.endpoint.reset();
  task.has_succeeded = false;
  by_attempt_[task.attempt] = by_container_[task.container] = &task;
  CountLaunch(task, container);
  commands_.emplace_back(Launch{.attempt = task.attempt, .container = container});
}

void Job::CountLaunch(const Task& task, const yarn::Container& container) {
  counters_.Add(task.id.is_map() ? counter::kLaunchedMaps : counter::kLaunchedReduces);
  if (!task.id.is_map()) return;
  const pb::InputSplit& split = plan_.splits(task.id.index);
  counters_.Add(std::ranges::count(split.hosts(), container.node.host) > 0 ? counter::kDataLocalMaps
                : std::ranges::count(split.racks(), container.rack) > 0    ? counter::kRackLocalMaps
                                                                        : counter::kOtherLocalMaps);
}

absl::StatusOr<Job::Task*> Job::FindRunning(const std::string& attempt) {
  const auto found = by_attempt_.find(attempt);
  if (found != by_attempt_.end() && !has_ended_) return found->second;
  return Error(ErrorKind::kAttemptNotFound, "the master no longer wants {}", attempt);
}

void Job::OnStarted(const std::string& attempt,
                    const absl::StatusOr<pb::ShuffleEndpoint>& endpoint) {
  Task* const task = FindRunning(attempt).value_or(nullptr);
  if (task == nullptr) return;
  const absl::Status& status = endpoint.status();
  if (status.ok()) {
    task->endpoint = *endpoint;
    FinishIfSettled(*task);
  } else if (Is(status, ErrorKind::kUnreachable) || Is(status, ErrorKind::kTimedOut)) {
    Retry(*task, std::nullopt);  // A node that has died is no fault of the task's.
  } else {
    Retry(*task, std::string(MessageOf(status)));
  }
}

absl::StatusOr<pb::TaskSpec> Job::OnGetTask(const std::string& attempt) {
  ASSIGN_OR_RETURN(Task* const task, FindRunning(attempt));
  pb::TaskSpec spec;
  *spec.mutable_job() = plan_.spec();
  spec.set_partition(task->id.index);
  if (task->id.is_map()) {
    *spec.mutable_split() = plan_.splits(task->id.index);
    return spec;
  }
  for (const Task& map : maps_) *spec.add_map_outputs() = map.output;
  task->completions = map_completions_;
  return spec;
}

absl::Status Job::OnReport(const pb::TaskReport& report) {
  ASSIGN_OR_RETURN(Task* const task, FindRunning(report.attempt()));
  task->progress = report.progress();
  if (report.state() == pb::TaskReport::SUCCEEDED) {
    task->has_succeeded = true;
    task->files.assign(report.files().begin(), report.files().end());
    task->counters = mapreduce::Counters(report.counters());
    FinishIfSettled(*task);
  } else if (report.state() == pb::TaskReport::FAILED) {
    if (report.has_unreadable_map() &&
        static_cast<size_t>(report.unreadable_map()) < maps_.size()) {
      OnUnreadableOutput(*task, maps_[report.unreadable_map()], report.error());
    } else {
      Retry(*task, report.error());
    }
  }
  return absl::OkStatus();
}

void Job::OnContainerExit(const yarn::ContainerExit& exit) {
  const auto found = by_container_.find(exit.id);
  if (found == by_container_.end() || has_ended_) return;
  Task& task = *found->second;
  if (exit.status == yarn::kExitAborted || exit.status == yarn::kExitPreempted) {
    Retry(task, std::nullopt);
  } else if (exit.status == yarn::kExitOverMemory) {
    Retry(task, fmt::format("{} (its memory is set by mapreduce.{}.memory.mb)", exit.diagnostics,
                            task.id.is_map() ? "map" : "reduce"));
  } else if (!task.has_succeeded) {
    Retry(task, exit.status == 0 ? "it exited before it had finished" : exit.diagnostics);
  }
}

void Job::OnNodeLost(const Address& node) {
  for (Task& map : maps_) {
    if (!reduces_.empty() && map.state == State::kDone && map.node == node)
      Retry(map, std::nullopt);
  }
}

// Output is rarely lost alone, so all that the reduce was told of on that node is made again. One
// map is charged, so that a fault which always recurs ends the job.
void Job::OnUnreadableOutput(Task& reduce, Task& map, const std::string& error) {
  const auto was_offered = [&](const Task& task) {
    return task.state == State::kDone && task.completions <= reduce.completions;
  };
  if (was_offered(map)) {
    Retry(map, error);
    for (Task& other : maps_) {
      if (was_offered(other) && other.node == map.node) Retry(other, std::nullopt);
    }
  }
  Retry(reduce, std::nullopt);
}

void Job::StopTracking(Task& task) {
  by_attempt_.erase(task.attempt);
  by_container_.erase(task.container);
}

void Job::FinishIfSettled(Task& task) {
  if (!task.has_succeeded || !task.endpoint) return;
  StopTracking(task);
  task.state = State::kDone;
  task.progress = 1;
  if (task.id.is_map()) {
    ++maps_done_;
    task.completions = ++map_completions_;
    task.output.set_attempt(task.attempt);
    task.output.set_host(task.node.host);
    *task.output.mutable_endpoint() = *task.endpoint;
  } else {
    ++reduces_done_;
  }
  // A map that runs again for its shuffled output keeps the files of its first run.
  if (!task.files.empty() && !std::exchange(task.is_committed, true)) {
    commands_.emplace_back(
        CommitTask{.task = task.id, .attempt = task.attempt, .files = task.files});
  }
  if (task.id.is_map() || reduces_done_ == reduces_.size()) Advance();
}

void Job::Advance() {
  const bool maps_are_done = maps_done_ == maps_.size();
  if (reduces_.empty() ? maps_are_done : reduces_done_ == reduces_.size()) {
    has_ended_ = true;
    commands_.emplace_back(CommitJob());
  } else if (maps_are_done) {
    for (Task& reduce : reduces_) {
      if (reduce.state == State::kIdle) Ask(reduce);
    }
  }
}

void Job::Retry(Task& task, const std::optional<std::string>& failure) {
  if (has_ended_) return;
  const bool is_map = task.id.is_map();
  counters_.Add(failure ? (is_map ? counter::kFailedMaps : counter::kFailedReduces)
                        : (is_map ? counter::kKilledMaps : counter::kKilledReduces));
  if (failure &&
      ++task.failures >= (is_map ? options_.max_map_failures : options_.max_reduce_failures)) {
    std::string input;
    if (is_map) input = ", reading " + mapreduce::Describe(plan_.splits(task.id.index));
    return Fail(fmt::format("a task failed {} times, last as {} on {}{}: {}", task.failures,
                            task.attempt, task.node.host, input, *failure));
  }
  StopTracking(task);
  if (task.state == State::kDone && maps_done_-- == maps_.size()) {
    for (Task& reduce : reduces_) {
      if (reduce.state != State::kAsked) continue;
      reduce.state = State::kIdle;
      commands_.emplace_back(WithdrawRequest{reduce.id});
    }
  }
  task.state = State::kIdle;
  task.progress = 0;
  if (is_map || maps_done_ == maps_.size()) Ask(task);
}

void Job::Fail(std::string reason) {
  if (!std::exchange(has_ended_, true)) commands_.emplace_back(FailJob{std::move(reason)});
}

float Job::Progress(TaskKind kind) const {
  const std::vector<Task>& tasks = kind == TaskKind::kMap ? maps_ : reduces_;
  double sum = 0;
  for (const Task& task : tasks) sum += task.progress;
  return tasks.empty() ? 0 : static_cast<float>(sum / tasks.size());
}

mapreduce::Counters Job::TotalCounters() const {
  mapreduce::Counters total = counters_;
  for (const Task& map : maps_) total.Add(map.counters);
  for (const Task& reduce : reduces_) total.Add(reduce.counters);
  return total;
}

}  // namespace tusk::mrapp
