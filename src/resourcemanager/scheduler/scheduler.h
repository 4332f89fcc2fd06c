#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "resourcemanager/scheduler/demand.h"
#include "resourcemanager/scheduler/queue_tree.h"

namespace tusk::resourcemanager {

// Decides who gets room on which node, under any SchedulerConfig. docs/scheduling.md has the rules.
// Reads no clock and does no I/O. Not thread-safe.
class Scheduler {
 public:
  explicit Scheduler(SchedulerConfig config);

  // Changes nothing if an application's queue would no longer be there to hold it.
  absl::Status Reconfigure(SchedulerConfig config);
  const std::string& name() const { return tree_->config().name; }

  void AddNode(const NodeSpec& node);
  // A closed node keeps its containers, and gets no more.
  void SetNodeOpen(NodeKey key, bool is_open);
  // Its containers must have been released.
  void RemoveNode(NodeKey key);

  // The queue for a new application, or the reason why it may not have one.
  absl::StatusOr<std::string> Place(const User& user, const std::string& requested_queue) const;
  // kInvalidResourceRequest if such a container could never fit the queue beside its master.
  absl::Status CheckFits(const std::string& queue, const Resource& master, const Resource& size);
  bool Administers(const User& user, const std::string& queue) const;
  // Unless it has one, the attempt asks for its master, which will be its first container.
  absl::Status AddAttempt(const AttemptSpec& spec);
  // Drops its requests. Its containers hold their room until released.
  void RemoveAttempt(const AttemptId& id);

  // Replaces the attempt's request of the same id. A count of 0 withdraws it.
  void SetRequest(const AttemptId& id, Request request);
  // Takes in a container that was running before a restart, whatever the limits. Its attempt need
  // not be known.
  void Restore(const Allocation& container);
  void Release(const ContainerId& id);

  // Call it after every change, and a few times a second.
  [[nodiscard]] Decisions Schedule(MonoTime now);

  bool HasRequests(const AttemptId& id) const;
  // How much more the attempt could be given now.
  Resource Headroom(const AttemptId& id) const;
  // For people: why the attempt has no master, or none of the containers that it asks for. Empty if
  // it does not wait.
  std::string WhyWaiting(const AttemptId& id) const;
  // Parents first.
  std::vector<QueueReport> Queues();

 private:
  using Node = NodePool::Node;
  using Size = std::pair<int64_t, int64_t>;  // A Resource that can be a key.
  using Shape = std::pair<int, Size>;        // With its priority first.
  struct Attempt;

  // An attempt's requests of one shape.
  struct Need {
    Attempt* attempt = nullptr;
    int priority = 0;
    Resource size;
    bool is_master = false;
    Demand demand;
    std::vector<Node*> reserved;

    // Since it last got a node that holds its data.
    int64_t missed_chances = 0;
    int64_t offers_seen = 0;  // The pool's count of changes.
    std::optional<MonoTime> waiting_since;
  };

  struct Attempt : Member {
    AttemptSpec spec;
    bool is_admitted = false;
    bool is_removed = false;
    int64_t containers = 0;
    std::set<Size> task_sizes;  // All that it has announced or asked for.
    std::map<Shape, Need> needs;
    absl::flat_hash_map<int64_t, std::pair<Need*, Demand::Serial>> requests;
  };

  struct Container : Allocation {
    Attempt* attempt = nullptr;
    int64_t serial = 0;  // The newer has the higher.
    bool is_dying = false;
  };

  // A node that is kept for one container until it has the room, which counts as used already.
  struct Reservation {
    Need* need = nullptr;
    bool awaits_preemption = false;
  };

  // A container that is first in line under a queue's maximum, and waits for room there.
  struct Claim {
    AttemptId attempt;
    Resource size;
  };

  struct ContainerHash {
    size_t operator()(const ContainerId& id) const {
      return absl::HashOf(id.application().number, id.attempt.number, id.number);
    }
  };

  // The books: scheduler.cc.
  void ForgetIfDone(Attempt& attempt);
  void NoteTaskSize(Attempt& attempt, const Resource& size);
  void AddRequest(Attempt& attempt, Request request, bool is_master);
  // After its demand has shrunk. It may be destroyed.
  void Shrink(Need& need);
  void CountNeed(const Resource& size, int sign);
  static void CountContainer(Attempt& attempt, const ContainerId& id, int sign);
  void Hold(const Allocation& allocation, Attempt* attempt);
  void Kill(Container& container);

  // The loop: allocation.cc.
  bool AnySizeFits(const std::function<bool(const Resource&)>& fits);
  bool Serve(Queue& queue);
  bool Serve(Need& need);
  bool IsWithinLimits(const Need& need) const;
  void ClaimIfQueueIsFull(const Need& need);
  // The queue whose last room the need must leave to another attempt's claim, if any.
  const Queue* ClaimedQueue(const Need& need) const;
  std::optional<Demand::Match> ChooseNode(Need& need);
  // The least near its data that it will run now.
  Locality Settles(Need& need);
  void Allocate(Need& need, const Demand::Match& match);
  bool CouldHold(Node& node, Need& need) const;
  void Reserve(Node& node, Need& need, bool awaits_preemption);
  void Unreserve(Node& node);
  void FillReservations();

  // Masters: admission.cc.
  bool HasRoomForMaster(const Queue& queue, const Attempt& attempt) const;
  std::string WhyNotAdmitted(const Attempt& attempt) const;
  void AdmitWaiting();
  void CountRunning(Attempt& attempt, int sign);
  bool LeavesRoomForTasks(const Attempt& attempt, const Node& node) const;

  void PreemptMasterInTheWay();
  Container* YoungestInTheWay(const Need& need, const Queue* full);

  // preemption.cc.
  class Preemptor;
  void PreemptForFairness();

  std::unique_ptr<QueueTree> tree_;
  NodePool pool_;
  std::map<AttemptId, Attempt> attempts_;
  absl::flat_hash_map<ContainerId, Container, ContainerHash> containers_;
  absl::flat_hash_map<Node*, Reservation> reservations_;
  int64_t last_serial_ = 0;

  std::set<AttemptId> unadmitted_;
  std::map<std::string, int> running_by_user_;
  std::map<Size, int> task_sizes_;  // Of the admitted attempts.
  std::map<Size, int> needed_sizes_;
  std::optional<std::vector<Resource>> smallest_sizes_;  // Those with no other inside them.
  std::vector<NodeKey> reserved_and_freed_;
  bool may_admit_ = false;
  bool may_allocate_ = false;
  MonoTime next_review_;

  // Of one call of Schedule.
  MonoTime now_;
  int64_t round_ = 0;
  NodePool::Nodes offered_;
  std::vector<Need*> passed_over_;  // For lack of room alone, in the order of their claims.
  absl::flat_hash_map<const Queue*, Claim> claims_;
  Decisions decisions_;
};

}  // namespace tusk::resourcemanager
