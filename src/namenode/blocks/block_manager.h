#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "common/clock.h"
#include "namenode/blocks/block_map.h"
#include "namenode/blocks/datanodes.h"
#include "namenode/settings.h"
#include "proto/datanode_namenode.pb.h"

namespace tusk::namenode {

// Bounds on block ids and generation stamps.
struct BlockLimits {
  int64_t block_id = 0;
  int64_t generation_stamp = 0;
};

struct BlockLocations {
  std::vector<const DataNode*> nodes;
  bool corrupt = false;  // There is no good replica, and these have damaged ones.
};

// Where the replicas are, where new ones go, and which are to be deleted. All of it comes from
// DataNodes and is rebuilt after a restart. Reads no clock and does no I/O. Not thread-safe.
class BlockManager {
 public:
  // `at_start` is what the metadata had handed out when it was loaded. Records holders in `blocks`,
  // which must outlive it, as must `settings`.
  BlockManager(BlockMap& blocks, const NamesystemSettings& settings, BlockLimits at_start,
               uint64_t seed)
      : blocks_(blocks), settings_(settings), at_start_(at_start), random_(seed) {}

  DataNodes& nodes() { return nodes_; }
  const DataNodes& nodes() const { return nodes_; }
  // Ends the sessions of the nodes that have been silent too long, and returns them.
  std::vector<const DataNode*> ExpireNodes(MonoTime now);
  // Takes retired holders out of at most `budget` blocks.
  void Sweep(int budget);
  bool must_sweep() const { return !sweeping_.empty() || nodes_.has_retired(); }

  // `handed_out` is what the metadata has handed out by now.
  absl::Status Report(DataNode& node, const pb::BlockReportRequest& report, BlockLimits handed_out);
  // A reader found that this replica fails its checksum.
  void MarkCorrupt(Index block, DataNode& node);
  int64_t CountCorruptBlocks() const;

  // The highest ids reported that the metadata never handed out, which shows it to be old.
  const std::optional<BlockLimits>& future_blocks() const { return future_blocks_; }
  // Accepts that those blocks are lost.
  void ForgetFutureBlocks();

  // At most `count` nodes, or an error that says why there is none.
  absl::StatusOr<std::vector<DataNode*>> ChooseTargets(
      size_t count, int64_t block_size, const std::string& writer_host,
      const google::protobuf::RepeatedPtrField<pb::DataNodeInfo>& excluded, MonoTime now);
  void StartWrite(Index block, const std::vector<DataNode*>& pipeline);
  // The nodes that the block was sent to or has been reported by, in pipeline order.
  BlockLocations PipelineOf(Index block) const;
  // Whether enough nodes have reported finalized replicas of `length` for the block to be complete.
  bool IsSafelyWritten(Index block, int64_t length, MonoTime now) const;
  // The length of an incomplete block's finalized replicas, if it has some and they agree.
  std::optional<int64_t> FinalizedLength(Index block) const;
  // After the block has become complete.
  void FinishWrite(Index block);

  // Nearest to the reader first, and silent nodes last.
  BlockLocations Locate(Index block, const std::string& reader_host, MonoTime now);

  // Before the block leaves the map: has all of its replicas deleted.
  void Drop(Index block);
  // The UUIDs of the nodes that have been given something to delete since the last call.
  absl::btree_set<std::string> TakeNodesWithWork() { return std::exchange(nodes_with_work_, {}); }

 private:
  // An incomplete block.
  struct Write {
    struct Target {
      DataNode* node;
      int64_t finalized_length = -1;  // Counts only while the node is a holder.
    };
    std::vector<Target> targets;
    size_t planned = 0;  // The pipeline's size, or 0 if it was chosen before a restart.
  };
  // A replica that is not to be read.
  struct BadReplica {
    DataNode* node;
    // Otherwise it is stale or unfinished, which a later report can put right.
    bool failed_checksum = false;
  };

  void AddReplica(DataNode& node, const pb::ReportedReplica& replica, BlockLimits limits);
  void RemoveReplica(DataNode& node, int64_t block_id);
  void SetHolding(Index block, DataNode& node, bool holds);
  std::vector<DataNode*> HoldingNodes(Index block) const;
  // The lengths of an incomplete block's finalized replicas.
  std::vector<int64_t> FinalizedLengths(Index block) const;
  BadReplica& MarkBad(Index block, DataNode& node);
  // Returns whether the replica is still marked.
  bool UnmarkBad(Index block, const DataNode& node, bool even_if_failed_checksum);
  void QueueDeletion(DataNode& node, int64_t block_id);
  bool IsResponsive(const DataNode& node, MonoTime now) const;

  BlockMap& blocks_;
  const NamesystemSettings& settings_;
  BlockLimits at_start_;
  std::mt19937_64 random_;
  DataNodes nodes_;
  absl::flat_hash_map<Index, Write> writes_;
  absl::flat_hash_map<Index, std::vector<BadReplica>> bad_replicas_;
  absl::btree_set<std::string> nodes_with_work_;
  std::optional<BlockLimits> future_blocks_;
  std::vector<Holder> sweeping_;
  Index sweep_position_ = 0;
};

}  // namespace tusk::namenode
