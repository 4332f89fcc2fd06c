#pragma once

#include <cstdint>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "namenode/blocks/block_manager.h"

namespace tusk::namenode {

// Tells when a departing node may be switched off, or why it may not, from a survey of all blocks.
// Sets its admin state and obstacle. Not thread-safe.
class Decommission {
 public:
  explicit Decommission(BlockManager& blocks) : blocks_(blocks) {}

  bool is_under_way() const;
  void BeginSurvey(MonoTime now);
  void Visit(Index block, MonoTime now);
  void EndSurvey(MonoTime now);

 private:
  // The blocks that still depend on one node.
  struct Tally {
    int64_t session = 0;  // In which all of its replicas were known when the survey began, or 0.
    int64_t complete = 0;
    int64_t open = 0;
    int64_t too_few_nodes = 0;
    int64_t highest_replication = 0;
    int64_t no_room = 0;
    int64_t damaged = 0;
  };

  std::string ObstacleOf(const DataNode& node, const Tally& tally) const;

  BlockManager& blocks_;
  absl::flat_hash_map<const DataNode*, Tally> tallies_;
  NodeList staying_;
};

}  // namespace tusk::namenode
