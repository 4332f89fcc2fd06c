#pragma once

#include <map>
#include <string>
#include <vector>

#include "resourcemanager/scheduler/scheduler.h"
#include "tests/support/testing.h"

namespace tusk::resourcemanager {

// As the ResourceManager would load them. Capacity settings are given without their prefix.
absl::StatusOr<SchedulerConfig> Capacity(const Settings& settings);
absl::StatusOr<SchedulerConfig> Fair(const std::string& allocations, const Settings& settings = {});

// The real scheduler in simulated time, with jobs whose tasks last as long as they are told to. It
// fails the test if a node is overcommitted or a queue exceeds its maximum.
class SimulatedCluster {
 public:
  struct Job {
    std::string queue = "default";
    std::string user = "user";
    int tasks = 1000;
    Duration task_time = 10s;
    Resource task = {1000, 1};
    Resource master = {1, 0};
    bool announces_task = true;
    std::function<std::vector<std::string>()> places;  // Of each task.

    // What has become of it.
    AttemptId id;
    int running = 0;
    int done = 0;
    int local = 0;
    int preempted = 0;
  };

  // Node i, from 0, is the host "h<i>" in the rack "/r<i / 10>".
  SimulatedCluster(SchedulerConfig config, int nodes, Resource each);

  // The job lasts as long as the cluster.
  const Job& Submit(Job job);
  // In steps of 100 ms.
  void Pass(Duration time);
  bool IsIdle() const { return held_.empty() && live_jobs_ == 0; }
  Scheduler& scheduler() { return scheduler_; }

 private:
  struct Held : Allocation {
    MonoTime end;
  };

  void Begin(Job& job);
  void Ask(Job& job);
  void Release(ContainerId id);
  void EndAttempt(Job& job);
  void Settle();

  Scheduler scheduler_;
  MonoTime now_;
  std::vector<Resource> free_;
  std::map<int, Job> jobs_;
  int live_jobs_ = 0;
  std::map<ContainerId, Held> held_;
  std::vector<std::vector<std::string>> places_;  // By request.
};

}  // namespace tusk::resourcemanager
