#pragma once

#include <cstdint>
#include <vector>

#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/healer.h"

namespace tusk::namenode {

// Evens out the share of its capacity that each usable node has filled. It works in rounds: each
// plans a bounded number of moves, which the Healer carries out. It counts the blocks that nodes
// have reported, so it need not wait for their usage to follow a move. Not thread-safe.
class Balancer {
 public:
  // Both must outlive it.
  Balancer(BlockManager& blocks, Healer& healer) : blocks_(blocks), healer_(healer) {}

  // `threshold` is how far a node's share, from 0 to 1, may be from the cluster's.
  void StartRound(double threshold, MonoTime now);
  // Looks for moves among at most `budget` blocks.
  void Work(MonoTime now, int budget);
  bool has_work() const { return blocks_left_ > 0; }
  bool is_running() const { return has_work() || healer_.has_moves(); }

  // How many bytes must at least move for all nodes to be within the threshold.
  int64_t BytesToMove(double threshold, MonoTime now) const;

 private:
  struct Load {
    DataNode* node;
    double capacity;
    double bytes;
    int64_t room;

    double share() const { return bytes / capacity; }
  };
  struct Loads {
    std::vector<Load> nodes;
    double average = 0;
  };

  Loads Measure(MonoTime now) const;
  bool IsWorthMoving(const Load& from, const Load& to, int64_t bytes) const;
  void Consider(Index block, MonoTime now);

  BlockManager& blocks_;
  Healer& healer_;
  double threshold_ = 0;
  Loads loads_;  // As they will be after this round's moves.
  Index position_ = 0;
  Index blocks_left_ = 0;
  int64_t moves_left_ = 0;
};

}  // namespace tusk::namenode
