#include "tests/resourcemanager/simulated_cluster.h"

namespace tusk::resourcemanager {

absl::StatusOr<SchedulerConfig> Capacity(const Settings& settings) {
  const test::TempDir dir;
  Settings prefixed;
  for (const auto& [name, value] : settings)
    prefixed.emplace_back("yarn.scheduler.capacity." + name, value);
  test::WriteFile(dir / "capacity-scheduler.xml", SettingsToXml(prefixed));
  return LoadSchedulerConfig(Configuration(), dir.path());
}

absl::StatusOr<SchedulerConfig> Fair(const std::string& allocations, const Settings& settings) {
  const test::TempDir dir;
  test::WriteFile(dir / "fair-scheduler.xml", "<allocations>\n" + allocations + "</allocations>");
  Settings all = settings;
  all.emplace_back("yarn.resourcemanager.scheduler.class",
                   "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler");
  return LoadSchedulerConfig(test::MakeConfiguration(all), dir.path());
}

SimulatedCluster::SimulatedCluster(SchedulerConfig config, int nodes, Resource each)
    : scheduler_(std::move(config)), free_(nodes, each) {
  for (int i = 0; i < nodes; ++i)
    scheduler_.AddNode({i, fmt::format("h{}", i), fmt::format("/r{}", i / 10), each});
}

const SimulatedCluster::Job& SimulatedCluster::Submit(Job job) {
  job.queue = test::Must(scheduler_.Place({.name = job.user}, job.queue));
  test::Must(scheduler_.CheckFits(job.queue, job.master, job.task));
  job.id.application = {1, static_cast<int>(jobs_.size())};
  Job& added = jobs_[job.id.application.number] = job;
  ++live_jobs_;
  Begin(added);
  Settle();
  return added;
}

void SimulatedCluster::Begin(Job& job) {
  ++job.id.number;
  test::Must(scheduler_.AddAttempt(
      {job.id, job.user, job.queue, job.master, job.announces_task ? job.task : Resource()}));
}

void SimulatedCluster::Ask(Job& job) {
  places_.push_back(job.places ? job.places() : std::vector<std::string>());
  scheduler_.SetRequest(
      job.id, {.id = std::ssize(places_) - 1, .size = job.task, .places = places_.back()});
}

void SimulatedCluster::Release(ContainerId id) {
  const Held held = held_.extract(id).mapped();
  free_[held.node] += held.size;
  scheduler_.Release(id);
  if (!IsMaster(id)) --jobs_[id.application().number].running;
}

void SimulatedCluster::EndAttempt(Job& job) {
  scheduler_.RemoveAttempt(job.id);
  for (auto held = held_.lower_bound({job.id, 0});
       held != held_.end() && held->first.attempt == job.id;) {
    Release((held++)->first);
  }
}

void SimulatedCluster::Settle() {
  for (Decisions decisions; decisions = scheduler_.Schedule(now_),
                            !decisions.allocations.empty() || !decisions.preemptions.empty();) {
    for (const Allocation& made : decisions.allocations) {
      Job& job = jobs_[made.id.application().number];
      ASSERT_TRUE(made.size.FitsIn(free_[made.node])) << "a node is overcommitted";
      free_[made.node] -= made.size;
      held_[made.id] = {made, IsMaster(made.id) ? MonoTime::max() : now_ + job.task_time};
      if (IsMaster(made.id)) {
        for (int task = job.done; task < job.tasks; ++task) Ask(job);
      } else {
        ++job.running;
        job.local += static_cast<int>(
            std::ranges::count(places_[made.request], fmt::format("h{}", made.node)) > 0);
      }
    }
    for (const ContainerId& id : decisions.preemptions) {
      Job& job = jobs_[id.application().number];
      ++job.preempted;
      if (IsMaster(id)) {
        EndAttempt(job);
        Begin(job);
      } else if (held_.contains(id)) {
        Release(id);
        Ask(job);
      }
    }
  }
  std::map<std::string, Resource> held_in;
  for (const auto& [id, held] : held_) held_in[jobs_[id.application().number].queue] += held.size;
  for (const QueueReport& queue : scheduler_.Queues()) {
    Resource held;
    for (const auto& [path, size] : held_in)
      held += (path + ".").starts_with(queue.path + ".") ? size : Resource();
    ASSERT_TRUE(held.FitsIn(queue.maximum)) << queue.path << " is over its maximum";
    ASSERT_TRUE(held.FitsIn(queue.used)) << queue.path << " has lost count";
  }
}

void SimulatedCluster::Pass(Duration time) {
  for (const MonoTime end = now_ + time; now_ < end; Settle()) {
    now_ += 100ms;
    std::vector<ContainerId> ended;
    for (const auto& [id, held] : held_) {
      if (held.end <= now_) ended.push_back(id);
    }
    for (const ContainerId& id : ended) {
      Release(id);
      Job& job = jobs_[id.application().number];
      if (++job.done < job.tasks) continue;
      EndAttempt(job);
      --live_jobs_;
    }
  }
}

}  // namespace tusk::resourcemanager
