#include "namenode/blocks/decommission.h"

#include <algorithm>

#include "common/log.h"

namespace tusk::namenode {
namespace {

bool IsDeparting(const DataNode& node) {
  return node.admin_state == pb::DataNodeInfo::DECOMMISSION_IN_PROGRESS;
}

}  // namespace

bool Decommission::is_under_way() const {
  return std::ranges::any_of(blocks_.nodes().all(), IsDeparting);
}

void Decommission::BeginSurvey(MonoTime now) {
  tallies_.clear();
  staying_.clear();
  for (DataNode& node : blocks_.nodes().all()) {
    if (IsDeparting(node)) tallies_[&node] = {.session = node.reported ? node.session : 0};
    if (blocks_.nodes().IsUsable(node, now)) staying_.push_back(&node);
  }
}

void Decommission::Visit(Index index, MonoTime now) {
  if (tallies_.empty()) return;
  const Block& block = blocks_.map()[index];
  const NodeList holders =
      block.complete ? blocks_.HoldingNodes(index) : blocks_.PipelineOf(index).nodes;
  const size_t elsewhere = std::ranges::count_if(
      holders, [&](const DataNode* node) { return blocks_.nodes().IsUsable(*node, now); });
  if (elsewhere >= (block.complete ? block.replication : SafeReplicas(block))) return;

  NodeList needed = holders;
  for (const WriteTarget& target : blocks_.TargetsOf(index)) {
    if (!Contains(needed, target.node) && target.in_pipeline) needed.push_back(target.node);
  }
  // It may be about to become a holder, or have all that is left of the block.
  for (const BadReplica* bad : blocks_.BadReplicasOf(index)) {
    if (bad->kind == BadReplica::kFinishing || holders.empty()) needed.push_back(bad->node);
  }
  for (const DataNode* node : needed) {
    const auto found = tallies_.find(node);
    if (found == tallies_.end()) continue;
    Tally& tally = found->second;
    ++(block.complete ? tally.complete : tally.open);
    if (!block.complete) continue;
    if (holders.empty()) {
      ++tally.damaged;
    } else if (block.replication > staying_.size()) {
      ++tally.too_few_nodes;
      tally.highest_replication = std::max<int64_t>(tally.highest_replication, block.replication);
    } else if (std::ranges::none_of(staying_, [&](const DataNode* other) {
                 return other->usage.remaining() >= block.length && !Contains(holders, other);
               })) {
      ++tally.no_room;
    }
  }
}

void Decommission::EndSurvey(MonoTime now) {
  // A node that was counted on may have been lost since.
  const bool others_stayed = std::ranges::all_of(
      staying_, [&](const DataNode* node) { return blocks_.nodes().IsUsable(*node, now); });
  for (DataNode& node : blocks_.nodes().all()) {
    const auto found = tallies_.find(&node);
    if (found == tallies_.end() || !IsDeparting(node) || found->second.session != node.session) {
      continue;
    }
    const Tally& tally = found->second;
    const std::string obstacle = ObstacleOf(node, tally);
    if (!obstacle.empty() && node.decommission_obstacle.empty()) {
      LogWarning("DataNode {} cannot be decommissioned: {}", node.id.uuid(), obstacle);
    }
    node.decommission_obstacle = obstacle;
    if (obstacle.empty() && tally.complete == 0 && others_stayed && !blocks_.must_sweep()) {
      node.admin_state = pb::DataNodeInfo::DECOMMISSIONED;
      LogInfo("DataNode {} is decommissioned, and may be stopped", node.id.uuid());
    }
  }
  tallies_.clear();
}

std::string Decommission::ObstacleOf(const DataNode& node, const Tally& tally) const {
  if (tally.too_few_nodes > 0) {
    return fmt::format(
        "{} of its blocks need up to {} replicas, but only {} DataNodes would stay; add DataNodes, "
        "or lower the replication with `fs -setrep`",
        tally.too_few_nodes, tally.highest_replication, staying_.size());
  }
  if (tally.no_room > 0) {
    return fmt::format("no other DataNode has room for {} of its blocks; add space or free some",
                       tally.no_room);
  }
  if (tally.open > 0) {
    return fmt::format(
        "{} open files have their last block on it and on too few other DataNodes; it finishes "
        "once they are closed",
        tally.open);
  }
  if (tally.damaged > 0) {
    return fmt::format(
        "it has damaged replicas of {} blocks that have no good one; save or remove the files that "
        "`fsck` names",
        tally.damaged);
  }
  if (const int64_t missing = blocks_.map().census().missing; !node.is_live() && missing > 0) {
    return fmt::format("it is dead, and may have some of the {} missing blocks; start it", missing);
  }
  return "";
}

}  // namespace tusk::namenode
