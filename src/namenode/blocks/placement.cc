#include "namenode/blocks/placement.h"

#include <algorithm>
#include <tuple>

#include "common/text.h"

namespace tusk::namenode {
namespace {

// A node is busy with more than this many transfers, if that is also twice the average.
constexpr int64_t kIdleTransfers = 8;

int64_t CountOnRack(const NodeList& nodes, const std::string& rack) {
  return std::ranges::count(nodes, rack, &DataNode::rack);
}

}  // namespace

absl::StatusOr<NodeList> FindCandidates(DataNodes& nodes, int64_t bytes, const NodeList& excluded,
                                        MonoTime now) {
  if (nodes.all().empty()) {
    return Error(ErrorKind::kIo, "no DataNode has registered; start one, or see its log");
  }
  NodeList candidates;
  int silent = 0;
  int refused = 0;
  int full = 0;
  int leaving = 0;
  for (DataNode& node : nodes.all()) {
    if (!nodes.IsResponsive(node, now)) {
      ++silent;
    } else if (!node.in_service()) {
      ++leaving;
    } else if (Contains(excluded, &node)) {
      ++refused;
    } else if (node.usage.remaining() < bytes) {
      ++full;
    } else {
      candidates.push_back(&node);
    }
  }
  if (!candidates.empty()) return candidates;
  return Error(ErrorKind::kIo,
               "no DataNode can take {} ({} dead or starting, {} failed by this client, {} full, "
               "{} decommissioned); restart the nodes or free disk space",
               FormatBytes(bytes), silent, refused, full, leaving);
}

NodeList ChooseNodes(NodeList candidates, size_t count, const NodeList& existing, int64_t bytes,
                     std::string_view writer_host, std::mt19937_64& random) {
  if (candidates.empty()) return {};
  int64_t transfers = 0;
  for (const DataNode* node : candidates) transfers += node->usage.transfers();
  const int64_t busy_above = std::max(kIdleTransfers, 2 * transfers / std::ssize(candidates));

  std::ranges::shuffle(candidates, random);
  NodeList placed = existing;
  for (; count > 0 && !candidates.empty(); --count) {
    const bool needs_rack = CountRacks(placed) == 1;
    const auto best = std::ranges::min_element(candidates, {}, [&](const DataNode* node) {
      const int64_t neighbours = CountOnRack(placed, node->rack);
      const bool is_strained = node->usage.transfers() > busy_above ||
                               node->usage.remaining() / (node->incoming_blocks + 1) < bytes;
      const bool is_favoured = placed.empty() ? node->id.ip_address() == writer_host
                                              : placed.size() == 2 && node->rack == placed[1]->rack;
      return std::tuple(needs_rack && neighbours > 0, is_strained, !is_favoured, neighbours);
    });
    placed.push_back(*best);
    candidates.erase(best);
  }
  return {placed.begin() + existing.size(), placed.end()};
}

size_t CountRacks(const NodeList& nodes) {
  return std::ranges::count_if(nodes, [&](const DataNode* node) {
    return *std::ranges::find(nodes, node->rack, &DataNode::rack) == node;
  });
}

bool KeepsRackSpread(const NodeList& before, const NodeList& after) {
  return CountRacks(after) >= std::min<size_t>({2, CountRacks(before), after.size()});
}

NodeList Without(NodeList nodes, const DataNode* node) {
  nodes.erase(std::remove(nodes.begin(), nodes.end(), node), nodes.end());
  return nodes;
}

DataNode* ChooseSurplus(const NodeList& holders, const DataNode* preferred) {
  return *std::ranges::min_element(holders, {}, [&](const DataNode* node) {
    return std::tuple(!KeepsRackSpread(holders, Without(holders, node)), node != preferred,
                      node->usage.remaining());
  });
}

}  // namespace tusk::namenode
