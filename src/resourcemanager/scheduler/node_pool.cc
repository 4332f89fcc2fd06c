#include "resourcemanager/scheduler/node_pool.h"

namespace tusk::resourcemanager {

void NodePool::AddNode(const NodeSpec& spec) {
  const auto [entry, added] = nodes_.emplace(spec.key, Node{spec, spec.capacity, {}});
  TUSK_CHECK(added);
  by_room_.insert(&entry->second);
  capacity_ += spec.capacity;
  free_ += spec.capacity;
}

void NodePool::RemoveNode(NodeKey key) {
  const Node& node = nodes_.at(key);
  TUSK_CHECK(node.free == node.capacity);
  capacity_ -= node.capacity;
  free_ -= node.capacity;
  by_room_.erase(&node);
  nodes_.erase(key);
}

void NodePool::Allocate(const Allocation& allocation) {
  TUSK_CHECK(containers_.emplace(allocation.id, allocation).second);
  Charge(allocation, allocation.size);
}

void NodePool::Release(const ContainerId& id) {
  const auto entry = containers_.extract(id);
  TUSK_CHECK(!entry.empty());
  Charge(entry.mapped(), Resource() - entry.mapped().size);
}

void NodePool::Charge(const Allocation& allocation, const Resource& amount) {
  Node& node = nodes_.at(allocation.node);
  TUSK_CHECK(amount.FitsIn(node.free));
  auto place = by_room_.extract(&node);
  node.free -= amount;
  by_room_.insert(std::move(place));
  free_ -= amount;
  if (IsMaster(allocation.id)) {
    node.masters += amount;
    masters_ += amount;
  }
}

std::vector<const NodePool::Node*> NodePool::NodesWithRoom(const Resource& size) const {
  std::vector<const Node*> found;
  for (const Node* node : by_room_) {
    if (node->free.vcores < size.vcores) break;
    if (size.FitsIn(node->free)) found.push_back(node);
  }
  return found;
}

}  // namespace tusk::resourcemanager
