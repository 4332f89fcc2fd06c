#pragma once

#include <map>
#include <optional>
#include <vector>

#include "resourcemanager/scheduler/demand.h"
#include "resourcemanager/scheduler/node_pool.h"
#include "resourcemanager/scheduler/scheduler.h"

namespace tusk::resourcemanager {

// Serves applications oldest first; what one cannot use goes to the next. It never leaves room idle
// for the sake of locality, but gives the room there is to the requests nearest their data.
//
// A master holds its room until its tasks have run, so masters alone could fill a cluster for ever.
// Therefore they get at most half of the memory, and none takes the last room for a size of task
// that a running application is known to use. If they block a size that nobody announced, the
// youngest is preempted.
class FifoScheduler : public Scheduler {
 public:
  void AddNode(const NodeSpec& node) override { pool_.AddNode(node); }
  void RemoveNode(NodeKey node) override { pool_.RemoveNode(node); }
  absl::Status AddAttempt(const AttemptSpec& attempt) override;
  void RemoveAttempt(const AttemptId& attempt) override { attempts_.erase(attempt); }
  void SetRequest(const AttemptId& attempt, Request request) override;
  void Release(const ContainerId& container) override;
  Decisions Schedule(MonoTime now) override;
  bool HasRequests(const AttemptId& attempt) const override;
  Resource Headroom(const AttemptId& /*attempt*/) const override { return pool_.free(); }
  std::string WhyWaiting(const AttemptId& attempt) const override;

 private:
  using Node = NodePool::Node;

  struct Attempt {
    AttemptId id;
    Resource master;
    std::vector<Resource> task_sizes;  // Announced or asked for, without repeats.
    Demand demand;
    int64_t last_container = 0;

    bool HasMaster() const { return last_container > 0; }
  };

  void Allocate(Attempt& attempt, Allocation allocation, Decisions& decisions);
  void PlaceMaster(Attempt& attempt, Decisions& decisions);
  void PlaceTasks(Attempt& attempt, const Demand::Shape& shape, Decisions& decisions);
  bool WithinMastersShare(const Attempt& attempt) const;
  bool LeavesRoomForTasks(const Attempt& attempt, const Node& node) const;
  std::optional<ContainerId> MasterInTheWay() const;

  NodePool pool_;
  std::map<AttemptId, Attempt> attempts_;
  std::optional<ContainerId> being_preempted_;
};

}  // namespace tusk::resourcemanager
