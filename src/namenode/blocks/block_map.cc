#include "namenode/blocks/block_map.h"

#include <algorithm>

namespace tusk::namenode {

BlockMap::BlockMap() {
  const ById by_id{.blocks = &blocks_};
  for (uint64_t i = 0; i < kShards; ++i) shards_.emplace_back(0, by_id, by_id);
}

Index BlockMap::Add(const Block& block) {
  const Index index = blocks_.Add(block);
  const bool is_new = shards_[block.id % kShards].insert(index).second;
  TUSK_CHECK(is_new);
  Count(index, +1);
  return index;
}

void BlockMap::Remove(Index index) {
  Count(index, -1);
  more_holders_.erase(index);
  shards_[blocks_[index].id % kShards].erase(index);
  blocks_.Free(index);
}

Index BlockMap::Find(int64_t id) const {
  const auto& shard = shards_[id % kShards];
  const auto found = shard.find(id);
  return found == shard.end() ? kNone : *found;
}

std::vector<Index> BlockMap::Chain(Index last) const {
  std::vector<Index> chain;
  for (Index index = last; index != kNone; index = blocks_[index].previous) chain.push_back(index);
  std::ranges::reverse(chain);
  return chain;
}

void BlockMap::SetLength(Index index, int64_t length, bool complete) {
  Count(index, -1);
  blocks_[index].length = length;
  blocks_[index].complete = complete;
  Count(index, +1);
}

void BlockMap::SetReplication(Index index, uint16_t replication) {
  Count(index, -1);
  blocks_[index].replication = replication;
  Count(index, +1);
}

Holders BlockMap::HoldersOf(Index index) const {
  const Block& block = blocks_[index];
  Holders holders(block.first_holders.begin(), std::ranges::find(block.first_holders, 0));
  if (block.has_more_holders) {
    const Holders& more = more_holders_.at(index);
    holders.insert(holders.end(), more.begin(), more.end());
  }
  return holders;
}

void BlockMap::SetHolders(Index index, const Holders& holders) {
  Count(index, -1);
  Block& block = blocks_[index];
  if (block.has_more_holders) more_holders_.erase(index);
  const auto more = holders.begin() + std::min(holders.size(), block.first_holders.size());
  block.first_holders = {};
  std::copy(holders.begin(), more, block.first_holders.begin());
  block.has_more_holders = more != holders.end();
  if (block.has_more_holders) more_holders_[index].assign(more, holders.end());
  Count(index, +1);
}

void BlockMap::Count(Index index, int sign) {
  const Block& block = blocks_[index];
  if (!block.complete) return;
  const size_t holders = HoldersOf(index).size();
  census_.complete += sign;
  if (holders == 0) {
    census_.missing += sign;
  } else if (holders < block.replication) {
    census_.under_replicated += sign;
  }
}

}  // namespace tusk::namenode
