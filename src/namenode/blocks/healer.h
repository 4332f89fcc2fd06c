#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include "namenode/blocks/block_manager.h"
#include "namenode/blocks/decommission.h"

namespace tusk::namenode {

// Brings each complete block to its replication, on two racks, with no bad replica beside. It
// examines a block when its replicas change, and surveys all blocks when the nodes do. A block that
// needs a copy waits in the queue of a node that is to take part in it, the most endangered first.
// It deletes a replica only when one that stays has just been verified.
// Reads no clock and does no I/O. Not thread-safe.
class Healer {
 public:
  // Both must outlive it.
  Healer(BlockManager& blocks, const NamesystemSettings& settings, MonoTime now)
      : blocks_(blocks), settings_(settings), started_(now), decommission_(blocks) {}

  // Notices changes among the nodes, and copies that will not end. Due about once a second, and
  // after a full report or a change of a node's admin state.
  void Tick(MonoTime now);
  // Examines at most `budget` blocks that have changed or have waited.
  void React(MonoTime now, int budget);
  // Likewise, and goes on with any survey.
  void Work(MonoTime now, int budget);
  bool has_work() const {
    return !paused_ && (blocks_.has_changed() || !awake_.empty() || survey_position_);
  }
  // Starts over if one is running.
  void StartSurvey(MonoTime now);
  bool is_surveying() const { return survey_position_.has_value(); }

  void OnCopyOutcome(DataNode& source, const pb::CopyOutcome& outcome, MonoTime now);
  void OnVerifyOutcome(DataNode& node, const pb::VerifyOutcome& outcome, MonoTime now);

  // Copies a sound block to `to`, when nothing more urgent waits, and then deletes it on `from`.
  // False if the block has other needs.
  bool Move(Index block, DataNode& from, DataNode& to, MonoTime now);
  bool has_moves() const { return !moves_.empty(); }
  int64_t bytes_moved() const { return bytes_moved_; }

 private:
  enum Urgency : uint8_t { kLastCopy, kHalfLost, kShort, kOneRack, kCleanUp, kMove, kNotWaiting };

  struct Copy {
    DataNode* source;
    DataNode* target;
    int64_t source_session;
    int64_t target_session;
    MonoTime deadline;
    bool is_proof;  // A replica that the target reports can only be this copy.
  };
  struct Verification {
    DataNode* node;
    int64_t session;
    int64_t number;
    MonoTime deadline;
  };
  // A replica has been verified.
  struct Proof {
    DataNode* node;
    int64_t session;
    MonoTime time;
  };
  // What is being done, or has been tried, for one version of a block.
  struct Repair {
    int64_t block_id = 0;
    int64_t stamp = 0;
    int64_t length = 0;
    std::vector<Copy> copies;
    NodeList suspects;  // The two ends of each recent copy that failed.
    MonoTime retry_at;
    std::optional<Verification> verification;
    std::vector<Proof> proofs;
    const DataNode* undecided = nullptr;  // The last node to give no verdict.
    MonoTime verify_at;
  };
  struct PlannedMove {
    int64_t block_id;
    DataNode* from;
    DataNode* to;
  };
  struct NodeWork {
    int64_t copies = 0;  // In and out, and verifications.
    bool is_awake = false;
    std::array<std::deque<Index>, kNotWaiting> queues;
  };
  // The replicas of one block.
  struct Replicas {
    NodeList holders;
    NodeList serving;  // The holders that are in service.
    NodeList usable;   // Those of them that are responsive too.
    NodeList coming;   // Finishing, or being copied to.
    bool any_bad = false;
  };

  void Examine(Index block, MonoTime now, bool may_copy);
  Replicas Count(Index block, MonoTime now);
  std::optional<Urgency> NeedOf(Index block, const Replicas& replicas) const;
  // True if the deletions await a verification.
  bool DeleteUnneeded(Index block, const Replicas& replicas, MonoTime now, bool may_copy);
  // False if no copy can be made for now.
  bool Replicate(Index block, const Replicas& replicas, Urgency urgency, MonoTime now,
                 bool may_copy);
  DataNode* ChooseSource(Index block, const Replicas& replicas, MonoTime now);
  NodeList FindTargets(Index block, const Replicas& replicas, Urgency urgency, MonoTime now);
  void StartCopy(Index block, DataNode& source, DataNode& target, MonoTime now);
  Repair& RepairOf(Index block);
  // Ends the copies that have arrived, and the copies and verifications that never will.
  void SettleRepair(Index block, MonoTime now);
  // Settles the block that an outcome names. kNone if it is gone, or then has no repair.
  Index FindUnderRepair(int64_t block_id, MonoTime now);
  void EndCopy(Index block, Repair& repair, size_t position, bool failed, MonoTime now);
  int64_t FailuresOf(Index block, const DataNode* node) const;

  // Asks about a replica that may have been wrongly blamed. False if there is none.
  bool Recheck(Index block, Urgency urgency, MonoTime now, bool may_copy);
  // Has one of these nodes verify its replica, now or when it can.
  void Verify(Index block, const NodeList& nodes, Urgency urgency, MonoTime now, bool may_copy);
  void EndVerification(Index block, Repair& repair, bool failed, MonoTime now);
  // One of these nodes whose replica has just been verified, or null.
  DataNode* FindVerified(Index block, const NodeList& nodes) const;

  bool HasFreeSlot(const DataNode& node) { return work_[&node].copies < settings_.max_copies; }
  void Enqueue(Index block, Urgency urgency, const DataNode& node);
  void Wake(const DataNode& node);
  // Examines the blocks that wait for the node. Returns what is left of `budget`.
  int Dispatch(const DataNode& node, MonoTime now, int budget);
  // Whether some node's first report is on its way, without which blocks only seem to be short.
  bool AwaitsReport(MonoTime now) const;

  BlockManager& blocks_;
  const NamesystemSettings& settings_;
  const MonoTime started_;
  Decommission decommission_;

  absl::flat_hash_map<Index, Repair> repairs_;
  absl::btree_set<Index> copying_;    // The repairs with copies.
  absl::btree_set<Index> verifying_;  // Those with a verification.
  absl::btree_map<Index, PlannedMove> moves_;
  absl::flat_hash_map<const DataNode*, NodeWork> work_;
  std::deque<const DataNode*> awake_;  // Nodes whose queues are worth a look.
  std::vector<Urgency> waiting_;       // By block. Other entries in the queues are outdated.
  int64_t enqueued_ = 0;
  int64_t bytes_moved_ = 0;

  NodeList usable_nodes_;
  bool has_two_racks_ = false;
  bool paused_ = false;
  std::optional<Index> survey_position_;
  MonoTime surveyed_at_;
  bool must_look_again_ = false;  // Some block could not be helped, but may be later.
};

}  // namespace tusk::namenode
