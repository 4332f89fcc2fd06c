// Takes room back for a queue that has stayed below its minimum, or below part of its fair share.
#include <algorithm>

#include "resourcemanager/scheduler/fair_shares.h"
#include "resourcemanager/scheduler/scheduler.h"

namespace tusk::resourcemanager {
namespace {

constexpr double kTolerance = 1e-9;
constexpr int kMaxPreemptionsInReview = 100;

// What it has, or soon will.
Resource HeldBy(const Queue& leaf) { return leaf.used - leaf.reserved - leaf.dying; }

bool HasLasted(bool holds, std::optional<MonoTime>& since, std::optional<Duration> timeout,
               MonoTime now) {
  if (!holds) since.reset();
  if (holds && !since) since = now;
  return since && timeout && now - *since >= *timeout;
}

}  // namespace

// Each container that is won has its node reserved, so that the room goes to nobody else. No queue
// is taken below its own fair share, so none has cause to take the room back.
class Scheduler::Preemptor {
 public:
  explicit Preemptor(Scheduler& scheduler) : scheduler_(scheduler), tree_(*scheduler.tree_) {
    std::map<const Queue*, Resource> wanted;
    for (const auto& [id, attempt] : scheduler.attempts_) {
      for (const auto& [shape, need] : attempt.needs) {
        const int64_t count = need.demand.containers() - Awaited(need);
        wanted[attempt.parent] += Resource{need.size.memory_mb * count, need.size.vcores * count};
      }
    }
    shares_ = FairShares(tree_, wanted);
  }

  void Review(Queue& leaf) {
    const PreemptionConfig& config = leaf.config.preemption;
    const auto is_below = [&](double part) {
      return tree_.Share(HeldBy(leaf)) + kTolerance < part * shares_.at(&leaf);
    };
    const auto lacks_minimum = [&] {
      return is_below(1) && tree_.MinimumMet(leaf, HeldBy(leaf)) < 1;
    };
    const auto lacks_fair_share = [&] { return is_below(config.fair_threshold); };
    const MonoTime now = scheduler_.now_;
    const bool for_minimum =
        HasLasted(lacks_minimum(), leaf.below_minimum_since, config.minimum_timeout, now);
    const bool for_fair_share =
        HasLasted(lacks_fair_share(), leaf.below_fair_share_since, config.fair_timeout, now);
    while (((for_minimum && lacks_minimum()) || (for_fair_share && lacks_fair_share())) &&
           won_ < kMaxPreemptionsInReview && WinOne(leaf)) {
      ++won_;
    }
  }

 private:
  int64_t Awaited(const Need& need) const {
    return std::ranges::count_if(need.reserved, [this](Node* node) {
      return scheduler_.reservations_.at(node).awaits_preemption;
    });
  }

  bool WinOne(Queue& leaf) {
    for (const auto& [score, age, contender] :
         std::vector(leaf.wanting.begin(), leaf.wanting.end())) {
      for (auto& [shape, need] : static_cast<Attempt*>(contender)->needs) {
        if (Awaited(need) < need.demand.containers() && WinOneFor(need)) return true;
      }
    }
    return false;
  }

  bool WinOneFor(Need& need) {
    if (scheduler_.pool_.HasRoom(need.size)) return false;  // It is not room that it waits for.
    const auto plain = std::ranges::find_if(need.reserved, [this](Node* node) {
      return !scheduler_.reservations_.at(node).awaits_preemption;
    });
    Node* const replaced = plain == need.reserved.end() ? nullptr : *plain;
    if (replaced == nullptr && !scheduler_.IsWithinLimits(need)) return false;
    const std::vector<Container*> victims = ChooseVictims(need);
    if (victims.empty()) return false;
    Node& node = scheduler_.pool_.At(victims[0]->node);
    if (replaced != nullptr) scheduler_.Unreserve(*replaced);
    if (node.is_reserved) scheduler_.Unreserve(node);
    for (Container* victim : victims) scheduler_.Kill(*victim);
    scheduler_.Reserve(node, need, /*awaits_preemption=*/true);
    return true;
  }

  // The newest containers, of one node, that make the room.
  std::vector<Container*> ChooseVictims(Need& need) {
    absl::flat_hash_map<NodeKey, std::vector<Container*>> by_node;
    for (Container* candidate : Candidates()) {
      const Queue* const queue = candidate->attempt->parent;
      Node& node = scheduler_.pool_.At(candidate->node);
      if (candidate->is_dying || queue == need.attempt->parent ||
          (node.is_reserved && scheduler_.reservations_.at(&node).awaits_preemption)) {
        continue;
      }
      std::vector<Container*>& chosen = by_node[node.key];
      Resource room = node.free + candidate->size;
      Resource left = HeldBy(*queue) - candidate->size;
      for (const Container* earlier : chosen) {
        room += earlier->size;
        if (earlier->attempt->parent == queue) left -= earlier->size;
      }
      if (tree_.Share(left) + kTolerance < shares_.at(queue) || !scheduler_.CouldHold(node, need))
        continue;
      chosen.push_back(candidate);
      if (need.size.FitsIn(room)) return chosen;
    }
    return {};
  }

  // The tasks of the queues that have more than their shares, the newest first.
  const std::vector<Container*>& Candidates() {
    if (candidates_) return *candidates_;
    std::vector<Container*>& candidates = candidates_.emplace();
    for (auto& [id, container] : scheduler_.containers_) {
      if (container.attempt == nullptr || IsMaster(id)) continue;
      const Queue& queue = *container.attempt->parent;
      if (queue.config.preemption.may_be_preempted &&
          tree_.Share(HeldBy(queue)) > shares_.at(&queue)) {
        candidates.push_back(&container);
      }
    }
    std::ranges::sort(candidates, std::greater(), &Container::serial);
    return candidates;
  }

  Scheduler& scheduler_;
  const QueueTree& tree_;
  std::map<const Queue*, double> shares_;
  std::optional<std::vector<Container*>> candidates_;
  int won_ = 0;
};

void Scheduler::PreemptForFairness() {
  Preemptor preemptor(*this);
  for (const auto& [path, queue] : tree_->queues()) {
    if (queue->is_leaf()) preemptor.Review(*queue);
  }
}

}  // namespace tusk::resourcemanager
