#include "namenode/blocks/block_manager.h"

#include <algorithm>

#include "common/text.h"
#include "namenode/blocks/placement.h"

namespace tusk::namenode {
namespace {

// A block is not complete with fewer replicas, unless no more could have been written.
constexpr size_t kSafeReplicas = 2;

BlockLimits Higher(BlockLimits a, BlockLimits b) {
  return {.block_id = std::max(a.block_id, b.block_id),
          .generation_stamp = std::max(a.generation_stamp, b.generation_stamp)};
}

template <typename Range, typename Value>
bool Contains(const Range& range, const Value& value) {
  return std::ranges::find(range, value) != range.end();
}

}  // namespace

std::vector<const DataNode*> BlockManager::ExpireNodes(MonoTime now) {
  std::vector<const DataNode*> expired;
  for (DataNode& node : nodes_.all()) {
    if (!node.is_live() || now - node.last_heard < settings_.dead_after) continue;
    nodes_.EndSession(node);
    expired.push_back(&node);
  }
  return expired;
}

void BlockManager::Sweep(int budget) {
  if (sweeping_.empty()) {
    sweeping_ = nodes_.TakeRetired();
    sweep_position_ = 0;
  }
  if (sweeping_.empty()) return;
  const auto is_retired = [this](Holder holder) { return nodes_.NodeOf(holder) == nullptr; };
  for (; budget > 0 && sweep_position_ < blocks_.end(); --budget, ++sweep_position_) {
    Holders holders = blocks_.HoldersOf(sweep_position_);
    const auto retired = std::remove_if(holders.begin(), holders.end(), is_retired);
    if (retired == holders.end()) continue;
    holders.erase(retired, holders.end());
    blocks_.SetHolders(sweep_position_, holders);
  }
  if (sweep_position_ == blocks_.end()) nodes_.Recycle(std::exchange(sweeping_, {}));
}

absl::Status BlockManager::Report(DataNode& node, const pb::BlockReportRequest& report,
                                  BlockLimits handed_out) {
  if (report.begins_full_report()) RETURN_IF_ERROR(nodes_.BeginFullReport(node));
  // A node that this run has given nothing can only have what earlier runs handed out. So old
  // metadata is noticed even after it has handed the same ids out again.
  const BlockLimits limits = node.was_given_blocks ? handed_out : at_start_;
  for (const int64_t block_id : report.deleted_block_ids()) RemoveReplica(node, block_id);
  for (const pb::ReportedReplica& replica : report.replicas()) AddReplica(node, replica, limits);
  if (report.ends_full_report()) {
    nodes_.EndFullReport(node);
    if (!node.blocks_to_delete.empty()) nodes_with_work_.insert(node.id.uuid());
  }
  return absl::OkStatus();
}

void BlockManager::AddReplica(DataNode& node, const pb::ReportedReplica& replica,
                              BlockLimits limits) {
  const bool is_from_future =
      replica.block_id() > limits.block_id || replica.generation_stamp() > limits.generation_stamp;
  if (is_from_future) {
    future_blocks_ =
        Higher(future_blocks_.value_or(limits), {replica.block_id(), replica.generation_stamp()});
  }
  const Index index =
      replica.block_id() > limits.block_id ? kNone : blocks_.Find(replica.block_id());
  if (index == kNone) return QueueDeletion(node, replica.block_id());

  const Block& block = blocks_[index];
  const bool matches =
      replica.generation_stamp() == block.generation_stamp &&
      (!block.complete || (replica.finalized() && replica.length() == block.length));
  if (!matches) {
    MarkBad(index, node);
    return;
  }
  if (UnmarkBad(index, node, /*even_if_failed_checksum=*/false)) return;
  SetHolding(index, node, replica.finalized());
  if (block.complete) return;

  std::vector<Write::Target>& targets = writes_[index].targets;
  auto target = std::ranges::find(targets, &node, &Write::Target::node);
  if (target == targets.end()) target = targets.insert(target, {.node = &node});
  target->finalized_length = replica.length();
}

void BlockManager::RemoveReplica(DataNode& node, int64_t block_id) {
  const Index block = blocks_.Find(block_id);
  if (block == kNone) return;
  SetHolding(block, node, false);
  UnmarkBad(block, node, /*even_if_failed_checksum=*/true);
}

void BlockManager::MarkCorrupt(Index block, DataNode& node) {
  if (Contains(HoldingNodes(block), &node)) MarkBad(block, node).failed_checksum = true;
}

int64_t BlockManager::CountCorruptBlocks() const {
  return std::ranges::count_if(bad_replicas_, [](const auto& entry) {
    return std::ranges::any_of(entry.second, &BadReplica::failed_checksum);
  });
}

void BlockManager::ForgetFutureBlocks() {
  if (future_blocks_) at_start_ = Higher(at_start_, *std::exchange(future_blocks_, std::nullopt));
}

absl::StatusOr<std::vector<DataNode*>> BlockManager::ChooseTargets(
    size_t count, int64_t block_size, const std::string& writer_host,
    const google::protobuf::RepeatedPtrField<pb::DataNodeInfo>& excluded, MonoTime now) {
  absl::btree_set<const DataNode*> refused;
  for (const pb::DataNodeInfo& node : excluded) refused.insert(nodes_.Find(node.id().uuid()));

  std::vector<DataNode*> candidates;
  int silent = 0;
  int unreachable = 0;
  int full = 0;
  for (DataNode& node : nodes_.all()) {
    if (!IsResponsive(node, now)) {
      ++silent;
    } else if (refused.contains(&node)) {
      ++unreachable;
    } else if (node.usage.remaining() < block_size) {
      ++full;
    } else {
      candidates.push_back(&node);
    }
  }
  if (nodes_.all().empty()) {
    return Error(ErrorKind::kIo, "no DataNode has registered; start one, or see its log");
  }
  if (candidates.empty()) {
    return Error(ErrorKind::kIo,
                 "no DataNode can take {} ({} dead or starting, {} failed by this client, {} "
                 "full); restart the nodes or free disk space",
                 FormatBytes(block_size), silent, unreachable, full);
  }
  return ChoosePipeline(std::move(candidates), count, writer_host, random_);
}

void BlockManager::StartWrite(Index block, const std::vector<DataNode*>& pipeline) {
  Write write{.planned = pipeline.size()};
  for (DataNode* node : pipeline) {
    node->was_given_blocks = true;
    write.targets.push_back({.node = node});
  }
  writes_[block] = std::move(write);
}

BlockLocations BlockManager::PipelineOf(Index block) const {
  BlockLocations locations;
  if (const auto write = writes_.find(block); write != writes_.end()) {
    for (const Write::Target& target : write->second.targets) {
      if (target.node->is_live()) locations.nodes.push_back(target.node);
    }
  }
  return locations;
}

bool BlockManager::IsSafelyWritten(Index block, int64_t length, MonoTime now) const {
  const size_t written = std::ranges::count(FinalizedLengths(block), length);
  if (written == 0) return false;
  if (written >= std::min<size_t>(kSafeReplicas, blocks_[block].replication)) return true;
  if (written == writes_.at(block).planned) return true;
  const size_t writable = std::ranges::count_if(
      nodes_.all(), [&](const DataNode& node) { return IsResponsive(node, now); });
  return written >= writable;
}

std::optional<int64_t> BlockManager::FinalizedLength(Index block) const {
  const std::vector<int64_t> lengths = FinalizedLengths(block);
  if (lengths.empty() || std::ranges::min(lengths) != std::ranges::max(lengths)) {
    return std::nullopt;
  }
  return lengths.front();
}

std::vector<int64_t> BlockManager::FinalizedLengths(Index block) const {
  std::vector<int64_t> lengths;
  for (const DataNode* node : HoldingNodes(block)) {
    const std::vector<Write::Target>& targets = writes_.at(block).targets;
    lengths.push_back(std::ranges::find(targets, node, &Write::Target::node)->finalized_length);
  }
  return lengths;
}

void BlockManager::FinishWrite(Index block) {
  const auto write = writes_.extract(block);
  if (write.empty()) return;
  const std::vector<DataNode*> holding = HoldingNodes(block);
  for (const Write::Target& target : write.mapped().targets) {
    if (!Contains(holding, target.node) || target.finalized_length != blocks_[block].length) {
      MarkBad(block, *target.node);
    }
  }
}

BlockLocations BlockManager::Locate(Index block, const std::string& reader_host, MonoTime now) {
  BlockLocations locations;
  if (blocks_[block].complete) {
    const std::vector<DataNode*> holding = HoldingNodes(block);
    locations.nodes.assign(holding.begin(), holding.end());
  } else {
    locations = PipelineOf(block);
  }
  if (const auto bad = bad_replicas_.find(block);
      locations.nodes.empty() && bad != bad_replicas_.end()) {
    for (const BadReplica& replica : bad->second) {
      if (replica.failed_checksum && replica.node->is_live())
        locations.nodes.push_back(replica.node);
    }
    locations.corrupt = !locations.nodes.empty();
  }

  const std::string_view reader_rack = settings_.topology.RackOf(reader_host);
  std::ranges::shuffle(locations.nodes, random_);
  std::ranges::stable_sort(locations.nodes, {}, [&](const DataNode* node) {
    return std::tuple(now - node->last_heard >= settings_.stale_after,
                      node->id.ip_address() != reader_host, node->rack != reader_rack);
  });
  return locations;
}

void BlockManager::Drop(Index block) {
  std::vector<DataNode*> nodes = HoldingNodes(block);
  const auto add_all = [&](const auto& replicas) {
    for (const auto& replica : replicas) {
      if (!Contains(nodes, replica.node)) nodes.push_back(replica.node);
    }
  };
  if (const auto write = writes_.extract(block)) add_all(write.mapped().targets);
  if (const auto bad = bad_replicas_.extract(block)) add_all(bad.mapped());
  for (DataNode* node : nodes) QueueDeletion(*node, blocks_[block].id);
}

void BlockManager::SetHolding(Index block, DataNode& node, bool holds) {
  Holders holders;
  for (const Holder holder : blocks_.HoldersOf(block)) {
    const DataNode* const other = nodes_.NodeOf(holder);
    if (other != nullptr && other != &node) holders.push_back(holder);
  }
  if (holds) holders.push_back(nodes_.HolderFor(node));
  blocks_.SetHolders(block, holders);
}

std::vector<DataNode*> BlockManager::HoldingNodes(Index block) const {
  std::vector<DataNode*> nodes;
  for (const Holder holder : blocks_.HoldersOf(block)) {
    if (DataNode* node = nodes_.NodeOf(holder)) nodes.push_back(node);
  }
  return nodes;
}

BlockManager::BadReplica& BlockManager::MarkBad(Index block, DataNode& node) {
  SetHolding(block, node, false);
  std::vector<BadReplica>& replicas = bad_replicas_[block];
  const auto known = std::ranges::find(replicas, &node, &BadReplica::node);
  return known != replicas.end() ? *known : replicas.emplace_back(BadReplica{.node = &node});
}

bool BlockManager::UnmarkBad(Index block, const DataNode& node, bool even_if_failed_checksum) {
  const auto entry = bad_replicas_.find(block);
  if (entry == bad_replicas_.end()) return false;
  std::vector<BadReplica>& replicas = entry->second;
  const auto replica = std::ranges::find(replicas, &node, &BadReplica::node);
  if (replica == replicas.end()) return false;
  if (replica->failed_checksum && !even_if_failed_checksum) return true;
  replicas.erase(replica);
  if (replicas.empty()) bad_replicas_.erase(entry);
  return false;
}

void BlockManager::QueueDeletion(DataNode& node, int64_t block_id) {
  // A node that comes back reports the replica, and is told then.
  if (!node.is_live()) return;
  if (node.blocks_to_delete.empty()) nodes_with_work_.insert(node.id.uuid());
  node.blocks_to_delete.push_back(block_id);
}

bool BlockManager::IsResponsive(const DataNode& node, MonoTime now) const {
  return node.reported && now - node.last_heard < settings_.stale_after;
}

}  // namespace tusk::namenode
