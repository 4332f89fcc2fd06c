// The queues: what each uses, what it may use, and who in it is served next.
#pragma once

#include <climits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <absl/container/btree_set.h>

#include "resourcemanager/scheduler/config.h"
#include "resourcemanager/scheduler/records.h"

namespace tusk::resourcemanager {

struct Queue;

// A queue or an application, as a member of its parent.
struct Contender {
  using Rank = std::tuple<double, ApplicationId, Contender*>;  // The lowest is served first.

  Queue* parent = nullptr;
  ApplicationId age;         // A queue's place among its siblings.
  Resource used;             // With the room that is being kept for it.
  std::optional<Rank> rank;  // While it wants something.
  int64_t refused_in = -1;   // The last round in which nothing more could be given to it.
};

struct Queue : Contender {
  struct UserUse {
    Resource used;
    Resource masters;
    int applications = 0;
    int wanting = 0;  // Applications.
  };

  bool is_leaf() const { return children.empty() && !config.is_parent; }

  std::string path;
  QueueConfig config;  // Without its children.
  bool was_created = false;
  std::vector<std::unique_ptr<Queue>> children;
  absl::btree_set<Rank> wanting;  // Its subqueues, or its applications.

  // For the cluster's present size.
  Resource minimum;
  Resource maximum;
  double minimum_share = 0;
  bool is_limited = false;  // By more than its parent is, or for the root, the nodes.

  Resource masters;   // Of the applications that are admitted, whether placed or not.
  Resource reserved;  // The part of `used` that is kept on nodes and awaits no preemption.
  Resource dying;     // The part that is being preempted.
  int64_t tasks = 0;  // Containers that are not masters.
  int applications = 0;
  int running = 0;
  std::map<std::string, UserUse> users;  // Of a leaf.
  int wanting_users = 0;

  std::optional<MonoTime> below_minimum_since;
  std::optional<MonoTime> below_fair_share_since;
};

// An application's standing in its queue.
struct Member : Contender {
  std::string user;
  Queue::UserUse* user_use = nullptr;
};

class QueueTree {
 public:
  explicit QueueTree(SchedulerConfig config);

  const SchedulerConfig& config() const { return config_; }
  Queue& root() const { return *root_; }
  // Parents come before their children.
  const std::map<std::string, Queue*>& queues() const { return by_path_; }
  Queue* Find(const std::string& path) const;
  // The leaf of that path, which is created if it is missing and may be.
  absl::StatusOr<Queue*> Leaf(const std::string& path);
  // Whether Leaf would succeed.
  absl::Status CheckLeaf(const std::string& path) const;
  // The queue, or the nearest above it that exists.
  const Queue& Nearest(std::string path) const;

  void SetCapacity(const Resource& capacity);
  Resource Whole(const Amount& amount) const;
  // The larger of its shares of the cluster's memory and vcores.
  double Share(const Resource& amount) const {
    return std::max(static_cast<double>(amount.memory_mb) * per_mb_,
                    static_cast<double>(amount.vcores) * per_vcore_);
  }
  // How much of its minimum it has, as its parent's policy measures that. 1 if it has no minimum.
  double MinimumMet(const Queue& queue, const Resource& used) const;

  // A member joins and leaves using nothing and wanting nothing. A created queue goes with its
  // last.
  void Join(Member& member, Queue& leaf);
  void Leave(Member& member);
  void SetWanting(Member& member, bool wants);
  // A negative `amount` gives room back.
  void Charge(Member& member, const Resource& amount);

  // The first queue, upwards, that one more container would take past its maximum.
  static const Queue* FullQueue(const Member& member, const Resource& size);
  bool IsAtUserLimit(const Member& member, const Resource& size) const;

 private:
  Queue& Add(QueueConfig config, Queue* parent);
  void Resolve(Queue& queue) const;
  double Score(const Contender& contender, const Queue* as_queue) const;
  void Rerank(Contender& contender, const Queue* as_queue, bool wants) const;
  void RerankUpwards(Member& member, bool wants) const;

  SchedulerConfig config_;
  std::unique_ptr<Queue> root_;
  std::map<std::string, Queue*> by_path_;
  int32_t last_queue_ = 0;
  Resource capacity_;
  double per_mb_ = 0;
  double per_vcore_ = 0;
};

}  // namespace tusk::resourcemanager
