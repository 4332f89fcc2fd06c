#include "resourcemanager/scheduler/fair_shares.h"

#include <algorithm>
#include <ranges>

namespace tusk::resourcemanager {
namespace {

using Shares = std::map<const Queue*, double>;

// Raises a level, of which each child gets its weight's worth, until the parent's part is used up.
void Divide(const Queue& parent, const Shares& ceilings, Shares& shares) {
  const auto part_at = [&](const Queue& child, double level) {
    return std::min(ceilings.at(&child),
                    std::max(child.minimum_share, child.config.weight * level));
  };
  const auto total_at = [&](double level) {
    double total = 0;
    for (const auto& child : parent.children) total += part_at(*child, level);
    return total;
  };
  const double available = shares.at(&parent);
  double low = 0;
  double high = 1e6;
  for (int step = 0; step < 64; ++step) {
    const double level = (low + high) / 2;
    (total_at(level) <= available ? low : high) = level;
  }
  // Minimums that add up to too much shrink together.
  const double scale = total_at(low) > available ? available / total_at(low) : 1;
  for (const auto& child : parent.children) shares[child.get()] = scale * part_at(*child, low);
}

}  // namespace

Shares FairShares(const QueueTree& tree, const std::map<const Queue*, Resource>& wanted) {
  Shares ceilings;
  for (const auto& [path, queue] : std::views::reverse(tree.queues())) {
    double could_use = ceilings[queue];  // Its children's.
    if (queue->is_leaf()) {
      const auto more = wanted.find(queue);
      could_use = tree.Share(queue->used - queue->reserved +
                             (more == wanted.end() ? Resource() : more->second));
    }
    ceilings[queue] = std::min(could_use, tree.Share(queue->maximum));
    if (queue->parent != nullptr) ceilings[queue->parent] += ceilings[queue];
  }
  Shares shares = {{&tree.root(), 1}};
  for (const auto& [path, queue] : tree.queues()) Divide(*queue, ceilings, shares);
  return shares;
}

}  // namespace tusk::resourcemanager
