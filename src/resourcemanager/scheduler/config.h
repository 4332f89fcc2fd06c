// One description of queues, which each of the three schedulers' settings is read into.
#pragma once

#include <climits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/clock.h"
#include "common/config/configuration.h"
#include "common/users.h"

namespace tusk::resourcemanager {

// Each of memory and vcores is a fixed part plus a share of the cluster's.
struct Amount {
  static Amount Share(double share) { return {.memory_share = share, .vcores_share = share}; }
  static Amount Unlimited() { return {.memory_mb = 1e15, .vcores = 1e15}; }

  double memory_mb = 0;
  double vcores = 0;
  double memory_share = 0;
  double vcores_share = 0;
};

struct Acl {
  // "*", or users and then groups, each a list with commas, and a space between.
  static Acl Parse(std::string_view text);
  bool Allows(const User& user) const;

  bool everyone = false;
  std::set<std::string> users;
  std::set<std::string> groups;
};

// Which of a queue's subqueues, or applications, is served first.
enum class Policy {
  kFifo,      // The oldest.
  kCapacity,  // The one that uses the least of its minimum.
  kFair,      // The furthest below its minimum, else the least memory for its weight.
  kDrf,       // Likewise, by whichever of memory and vcores it has the larger share of.
};

struct UserLimits {
  double factor = 1;         // One user may have this many times the queue's minimum.
  double minimum_share = 1;  // Users who compete divide the queue, but get no less than this.
};

struct PreemptionConfig {
  std::optional<Duration> minimum_timeout;
  std::optional<Duration> fair_timeout;
  double fair_threshold = 0.5;
  bool may_be_preempted = true;
};

struct QueueConfig {
  std::string name;
  Policy policy = Policy::kFifo;
  double weight = 1;
  Amount minimum;
  Amount maximum = Amount::Share(1);
  std::optional<Amount> created_child_maximum;
  std::optional<Amount> largest_container;  // The nearest queue that sets it decides.
  std::optional<UserLimits> user_limits;
  // For a leaf or the root: of its minimum if it has user limits, else of its maximum.
  double masters_share = 0.5;
  int max_running = INT_MAX;
  int max_applications = INT_MAX;
  Acl submitters;  // Those of the queues above count too.
  Acl administrators;
  bool is_stopped = false;
  bool is_parent = false;  // Even without children.
  PreemptionConfig preemption;
  std::vector<QueueConfig> children;
};

// The first rule that gives a queue decides.
struct PlacementRule {
  enum class Kind { kSpecified, kUser, kPrimaryGroup, kSecondaryGroup, kNamed, kReject };

  Kind kind = Kind::kNamed;
  std::string name;              // For kNamed; otherwise a parent queue, or empty.
  bool creates = false;          // Without it, only a queue that exists is given.
  bool must_exist = false;       // A missing queue refuses the application.
  bool adds_user_queue = false;  // It gives the parent of a queue named after the user.
  bool creates_parent = false;   // That parent.
  std::string only_user;
  std::string only_group;
};

// How many nodes an application passes up before it takes one less near its data: a number, plus a
// share of the cluster's nodes. It is never more than they are.
struct Patience {
  double chances = 0;
  double share = 0;
};

struct SchedulerConfig {
  // One queue, whatever applications ask for.
  static SchedulerConfig Fifo();

  std::string name;
  QueueConfig root;
  // What placement creates; its preemption settings come from its parent. Empty forbids it.
  std::optional<QueueConfig> created_queue;
  std::vector<PlacementRule> rules;
  bool takes_short_names = false;  // A queue may be called by its last part, if that is unique.
  std::map<std::string, int> max_running_by_user;
  int max_running_per_user = INT_MAX;
  bool preempts = false;
  Patience node_patience;
  Patience rack_patience;  // After the node's has run out.
  Duration longest_locality_wait = 3s;
};

// For the scheduler that the configuration names. A relative file is sought in `folder`. A fault in
// a file is reported with its line.
absl::StatusOr<SchedulerConfig> LoadSchedulerConfig(
    const Configuration& configuration, const std::optional<std::filesystem::path>& folder);

}  // namespace tusk::resourcemanager
