#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "namenode/blocks/block_manager.h"

namespace tusk::namenode {

// One attempt to settle the length of an incomplete block that has no writer. It freezes the
// replicas, chooses a length from their answers, and seals those that are long enough under a new
// stamp. Nothing of it is stored: a later attempt, under a higher stamp, can take over at any
// point. Not thread-safe.
class BlockRecovery {
 public:
  struct Goal {
    Index block = kNone;
    int64_t stamp = 0;  // Fresh, and logged.
    // The block is to have exactly its recorded length, rather than all that was acknowledged.
    bool truncating = false;
    bool flushed = false;  // Its writer has relied on some of its bytes.
    // Until then, nodes that have the block may not yet have registered since a restart.
    MonoTime nodes_known_at;
    MonoTime absent_nodes_dead_at;  // Those that have not registered since a restart.
    int64_t block_size = 0;         // The file's, which is all that its quota was charged.
    bool has_warned = false;        // An earlier attempt has logged that the block is stuck.
  };

  BlockRecovery(BlockManager& blocks, Goal goal, MonoTime now)
      : blocks_(blocks), goal_(goal), phase_started_(now) {}

  void OnFrozen(const DataNode& node, const pb::FreezeOutcome& outcome);
  // Queues the commands that are due. Returns the block's length once replicas are sealed at it,
  // or 0 if the block has no data and is to be dropped.
  std::optional<int64_t> Advance(MonoTime now);
  // Whether a new attempt could do better, because a message was lost or a replica has come back.
  bool IsStuck(MonoTime now) const;
  // Logs, once for the block, that it is taking too long. Returns whether that has been logged.
  bool WarnIfOverdue(MonoTime now);
  int64_t stamp() const { return goal_.stamp; }

 private:
  struct Member {
    DataNode* node = nullptr;
    bool in_pipeline = false;
    bool corrupt = false;
    int64_t asked_in_session = 0;
    std::optional<pb::FreezeOutcome> answer;
  };
  // What the answers so far say.
  struct Evidence {
    int64_t length = 0;
    // Some replica is certain to have all that was acknowledged.
    bool is_conclusive = false;
    bool has_sound_replica = false;  // Neither damaged nor known to be short.
    bool may_all_predate_append = true;
    size_t replicas = 0;
    bool pipeline_is_known = false;
    bool pipeline_has_answered = true;
    bool awaits_live_node = false;
  };

  void FreezeNewMembers();
  // Null unless the member has answered with a replica that is not stale.
  const pb::ReportedReplica* ReplicaOf(const Member& member) const;
  bool IsSound(const Member& member) const;
  // The newest stamp of the intact replicas that an append left behind at the recorded length.
  std::optional<int64_t> FallbackStamp() const;
  Evidence Weigh() const;
  std::optional<int64_t> ChooseWithoutSoundReplica(const Evidence& evidence, MonoTime now) const;
  std::optional<int64_t> ChooseLength(MonoTime now) const;
  void Seal(MonoTime now);

  BlockManager& blocks_;
  Goal goal_;
  MonoTime phase_started_;
  std::vector<Member> members_;
  int64_t length_ = 0;
  size_t sealing_ = 0;  // How many replicas were told to take `length_`.
};

}  // namespace tusk::namenode
