#include "namenode/blocks/recovery.h"

#include <algorithm>

#include "common/log.h"

namespace tusk::namenode {
namespace {

// How long a step waits for the other nodes, once it could do without them.
constexpr Duration kStragglerWait = 3s;
constexpr Duration kAttemptTimeout = 30s;

// A longer one has missed a truncate, after which other bytes may have been appended.
bool IsFinalizedAt(const std::optional<pb::FreezeOutcome>& answer, int64_t length) {
  return answer && answer->replica().finalized() && answer->replica().length() == length;
}

}  // namespace

void BlockRecovery::OnFrozen(const DataNode& node, const pb::FreezeOutcome& outcome) {
  const auto member = std::ranges::find(members_, &node, &Member::node);
  if (member != members_.end() && outcome.recovery_stamp() == goal_.stamp) member->answer = outcome;
}

std::optional<int64_t> BlockRecovery::Advance(MonoTime now) {
  if (sealing_ == 0) {
    FreezeNewMembers();
    const std::optional<int64_t> length = ChooseLength(now);
    if (length.value_or(0) == 0) return length;
    length_ = std::min(*length, goal_.block_size);
    Seal(now);
  }
  const size_t sealed = blocks_.CountFinalized(goal_.block, goal_.stamp, length_);
  const size_t needed = now - phase_started_ < kStragglerWait ? sealing_ : 1;
  return sealed >= needed ? std::optional(length_) : std::nullopt;
}

bool BlockRecovery::IsStuck(MonoTime now) const {
  return now - phase_started_ >= kAttemptTimeout &&
         (sealing_ > 0 || std::ranges::any_of(members_, [&](const Member& member) {
            return ReplicaOf(member) == nullptr && blocks_.nodes().IsResponsive(*member.node, now);
          }));
}

bool BlockRecovery::WarnIfOverdue(MonoTime now) {
  if (goal_.has_warned || now - phase_started_ < kAttemptTimeout) return goal_.has_warned;
  const Block& block = blocks_.map()[goal_.block];
  LogWarning(
      "blk_{} cannot be recovered yet, so its file stays open: it needs an intact replica of at "
      "least {} bytes with all that was flushed; start the DataNodes that hold it, or salvage and "
      "remove the file",
      block.id, block.length);
  return goal_.has_warned = true;
}

void BlockRecovery::FreezeNewMembers() {
  for (const WriteTarget& target : blocks_.TargetsOf(goal_.block)) {
    DataNode& node = *target.node;
    auto member = std::ranges::find(members_, &node, &Member::node);
    if (member == members_.end()) {
      member = members_.insert(member, {.node = &node, .in_pipeline = target.in_pipeline});
    }
    member->corrupt = target.corrupt;
    // A node that has restarted has forgotten the freeze.
    if (member->asked_in_session == node.session) continue;
    member->asked_in_session = node.session;
    member->answer.reset();
    if (!node.is_live()) continue;
    pb::FreezeReplicaCommand& command = *node.other_commands.add_freezes();
    command.set_block_id(blocks_.map()[goal_.block].id);
    command.set_recovery_stamp(goal_.stamp);
    blocks_.nodes().Wake(node);
  }
}

const pb::ReportedReplica* BlockRecovery::ReplicaOf(const Member& member) const {
  if (!member.answer || !member.answer->has_replica()) return nullptr;
  const pb::ReportedReplica& replica = member.answer->replica();
  return replica.generation_stamp() >= blocks_.map()[goal_.block].generation_stamp ? &replica
                                                                                   : nullptr;
}

bool BlockRecovery::IsSound(const Member& member) const {
  const pb::ReportedReplica* const replica = ReplicaOf(member);
  return replica != nullptr && !member.corrupt &&
         replica->length() >= blocks_.map()[goal_.block].length;
}

std::optional<int64_t> BlockRecovery::FallbackStamp() const {
  const int64_t length = blocks_.map()[goal_.block].length;
  std::optional<int64_t> newest;
  for (const Member& member : members_) {
    if (IsSound(member)) return std::nullopt;
    if (length == 0 || member.corrupt || !IsFinalizedAt(member.answer, length)) continue;
    newest = std::max(newest.value_or(0), member.answer->replica().generation_stamp());
  }
  return newest;
}

auto BlockRecovery::Weigh() const -> Evidence {
  const Block& block = blocks_.map()[goal_.block];
  Evidence evidence;
  evidence.has_sound_replica =
      std::ranges::any_of(members_, [this](const Member& member) { return IsSound(member); });
  const bool has_sound_bytes = std::ranges::any_of(members_, [this](const Member& member) {
    return IsSound(member) && ReplicaOf(member)->length() > 0;
  });
  int64_t longest_finalized = 0;
  int64_t longest_doubtful = 0;
  int64_t shortest_written = 0;
  for (const Member& member : members_) {
    evidence.pipeline_is_known |= member.in_pipeline;
    evidence.pipeline_has_answered &= !member.in_pipeline || member.answer;
    evidence.awaits_live_node |= !member.answer && member.node->is_live();
    const pb::ReportedReplica* const replica = ReplicaOf(member);
    if (replica == nullptr) continue;
    ++evidence.replicas;
    // A length that only a damaged replica has would make the intact ones stale.
    if (has_sound_bytes && !IsSound(member)) continue;
    const int64_t length = replica->length();
    // Some clients append without a new stamp, so a finalized replica may have missed the append.
    const bool may_predate_append = replica->finalized() && length <= block.length &&
                                    replica->generation_stamp() == block.generation_stamp;
    evidence.may_all_predate_append &= may_predate_append;
    if (member.answer->interrupted() || may_predate_append || length < block.length) {
      longest_doubtful = std::max(longest_doubtful, length);
    } else if (replica->finalized()) {
      longest_finalized = std::max(longest_finalized, length);
    } else if (length > 0 && (shortest_written == 0 || length < shortest_written)) {
      shortest_written = length;
    }
  }
  // All are prefixes of the same bytes. What was acknowledged is in each that was being written.
  evidence.length = std::max(longest_finalized, shortest_written);
  evidence.is_conclusive = evidence.length > 0;
  if (!evidence.is_conclusive) evidence.length = longest_doubtful;
  if (goal_.truncating && evidence.length >= block.length) {
    evidence.length = block.length;
    evidence.is_conclusive = true;
  }
  // Sealing only damaged replicas would make the good ones on silent nodes stale.
  evidence.is_conclusive &= evidence.has_sound_replica;
  return evidence;
}

std::optional<int64_t> BlockRecovery::ChooseWithoutSoundReplica(const Evidence& evidence,
                                                                MonoTime now) const {
  const Block& block = blocks_.map()[goal_.block];
  // Giving up bytes is right only if no node is left that could have them.
  const bool none_can_have_more = evidence.pipeline_is_known
                                      ? evidence.pipeline_has_answered
                                      : evidence.replicas > 0 && !evidence.awaits_live_node &&
                                            now >= goal_.absent_nodes_dead_at;
  if (FallbackStamp()) return none_can_have_more ? std::optional(block.length) : std::nullopt;
  // A flush records a length without syncing, so power loss can leave every replica short of it.
  // Damage to synced bytes is different: the DataNode reports it as corruption.
  const bool lost_power =
      goal_.flushed && !goal_.truncating && evidence.replicas > 0 &&
      std::ranges::all_of(members_, [this](const Member& member) {
        return !member.corrupt && (ReplicaOf(member) == nullptr || member.answer->interrupted());
      });
  if (lost_power && (none_can_have_more ||
                     (!evidence.awaits_live_node && evidence.replicas >= block.replication))) {
    return evidence.length;
  }
  // Damaged replicas are sealed only if that can make no intact one stale, and cuts nothing off.
  const bool all_have_answered =
      members_.size() >= block.replication &&
      std::ranges::all_of(members_,
                          [](const Member& member) { return member.answer.has_value(); }) &&
      (evidence.pipeline_is_known || evidence.replicas >= block.replication);
  return all_have_answered && evidence.length >= block.length ? std::optional(evidence.length)
                                                              : std::nullopt;
}

std::optional<int64_t> BlockRecovery::ChooseLength(MonoTime now) const {
  const Block& block = blocks_.map()[goal_.block];
  const Evidence evidence = Weigh();
  const bool all_have_answered = evidence.pipeline_is_known
                                     ? evidence.pipeline_has_answered
                                     : evidence.replicas >= block.replication;
  // After a restart, a node may have the block without having reported it yet.
  const bool more_may_answer =
      evidence.awaits_live_node ||
      (!evidence.pipeline_is_known && !all_have_answered && now < goal_.nodes_known_at);
  if (more_may_answer && now - phase_started_ < kStragglerWait) return std::nullopt;
  if (evidence.is_conclusive) return evidence.length;
  if (!evidence.has_sound_replica && (block.length > 0 || evidence.length > 0)) {
    return ChooseWithoutSoundReplica(evidence, now);
  }

  const bool none_is_expected =
      !evidence.awaits_live_node && (evidence.pipeline_is_known || now >= goal_.nodes_known_at);
  if (evidence.length > 0) {
    // The append may have gone only to nodes that have yet to register.
    if (evidence.may_all_predate_append && !evidence.pipeline_is_known &&
        now < goal_.absent_nodes_dead_at) {
      return std::nullopt;
    }
    return all_have_answered || none_is_expected ? std::optional(evidence.length) : std::nullopt;
  }
  // Bytes are acknowledged only once the whole pipeline has them.
  const bool some_have_nothing = std::ranges::any_of(
      members_, [](const Member& member) { return member.in_pipeline && member.answer; });
  const bool is_empty = goal_.flushed ? all_have_answered && evidence.replicas > 0
                                      : all_have_answered || none_is_expected || some_have_nothing;
  return is_empty ? std::optional<int64_t>(0) : std::nullopt;
}

void BlockRecovery::Seal(MonoTime now) {
  phase_started_ = now;
  const std::optional<int64_t> fallback = FallbackStamp();
  if (fallback) {
    LogWarning(
        "blk_{} goes back to the {} bytes that it had under stamp {}: no later replica is intact",
        blocks_.map()[goal_.block].id, length_, *fallback);
  }
  const auto is_long_enough = [&](const Member& member) {
    if (fallback) {
      return IsFinalizedAt(member.answer, length_) &&
             member.answer->replica().generation_stamp() == *fallback;
    }
    const pb::ReportedReplica* const replica = ReplicaOf(member);
    return replica != nullptr && replica->length() >= length_;
  };
  // A damaged replica could turn out to be the only one that is sealed.
  const bool has_sound = std::ranges::any_of(
      members_, [&](const Member& member) { return !member.corrupt && is_long_enough(member); });
  for (const Member& member : members_) {
    if (!is_long_enough(member) || (member.corrupt && has_sound)) continue;
    pb::SealReplicaCommand& command = *member.node->other_commands.add_seals();
    command.set_block_id(blocks_.map()[goal_.block].id);
    command.set_recovery_stamp(goal_.stamp);
    command.set_length(length_);
    blocks_.nodes().Wake(*member.node);
    ++sealing_;
  }
}

}  // namespace tusk::namenode
