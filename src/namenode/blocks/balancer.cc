#include "namenode/blocks/balancer.h"

#include <algorithm>
#include <cmath>

#include "namenode/blocks/placement.h"

namespace tusk::namenode {
namespace {

constexpr int64_t kMovesPerRound = 500;

}  // namespace

auto Balancer::Measure(MonoTime now) const -> Loads {
  Loads loads;
  double capacity = 0;
  double bytes = 0;
  for (DataNode& node : blocks_.nodes().all()) {
    if (!blocks_.nodes().IsUsable(node, now) || node.usage.capacity() <= 0) continue;
    loads.nodes.push_back({.node = &node,
                           .capacity = static_cast<double>(node.usage.capacity()),
                           .bytes = static_cast<double>(blocks_.HoldingsOf(node).bytes),
                           .room = node.usage.remaining()});
    capacity += loads.nodes.back().capacity;
    bytes += loads.nodes.back().bytes;
  }
  if (capacity > 0) loads.average = bytes / capacity;
  return loads;
}

int64_t Balancer::BytesToMove(double threshold, MonoTime now) const {
  const Loads loads = Measure(now);
  double over = 0;
  double under = 0;
  for (const Load& load : loads.nodes) {
    over += std::max(0.0, load.share() - loads.average - threshold) * load.capacity;
    under += std::max(0.0, loads.average - threshold - load.share()) * load.capacity;
  }
  return std::llround(std::max(over, under));
}

void Balancer::StartRound(double threshold, MonoTime now) {
  threshold_ = threshold;
  loads_ = Measure(now);
  blocks_left_ = BytesToMove(threshold, now) > 0 ? blocks_.map().end() : 0;
  moves_left_ = kMovesPerRound;
}

void Balancer::Work(MonoTime now, int budget) {
  for (; budget > 0 && blocks_left_ > 0; --budget) {
    position_ = (position_ + 1) % blocks_.map().end();
    Consider(position_, now);
    blocks_left_ = moves_left_ > 0 ? blocks_left_ - 1 : 0;
  }
}

bool Balancer::IsWorthMoving(const Load& from, const Load& to, int64_t bytes) const {
  const double above = from.share() - loads_.average;
  const double below = loads_.average - to.share();
  // Each move brings the two closer together, so the rounds come to an end.
  const double half = static_cast<double>(bytes) / 2;
  return above > 0 && below > 0 && std::max(above, below) > threshold_ && to.room >= bytes &&
         (from.bytes - half) / from.capacity > (to.bytes + half) / to.capacity;
}

void Balancer::Consider(Index index, MonoTime now) {
  const Block& block = blocks_.map()[index];
  if (!block.complete || block.length == 0) return;
  const NodeList holders = blocks_.HoldingNodes(index);
  Load* best_from = nullptr;
  Load* best_to = nullptr;
  for (Load& from : loads_.nodes) {
    if (!Contains(holders, from.node)) continue;
    for (Load& to : loads_.nodes) {
      if (!IsWorthMoving(from, to, block.length) || Contains(holders, to.node)) continue;
      if (best_from && from.share() - to.share() <= best_from->share() - best_to->share()) continue;
      NodeList after = Without(holders, from.node);
      after.push_back(to.node);
      if (!KeepsRackSpread(holders, after)) continue;
      best_from = &from;
      best_to = &to;
    }
  }
  if (best_from == nullptr || !healer_.Move(index, *best_from->node, *best_to->node, now)) return;
  best_from->bytes -= static_cast<double>(block.length);
  best_to->bytes += static_cast<double>(block.length);
  best_to->room -= block.length;
  --moves_left_;
}

}  // namespace tusk::namenode
