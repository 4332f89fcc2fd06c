#include "resourcemanager/scheduler/node_pool.h"

namespace tusk::resourcemanager {

void NodePool::Add(const NodeSpec& spec) {
  Node& node = nodes_[spec.key] = {spec, spec.capacity, KeyOf(spec.host), KeyOf(spec.rack)};
  node.freed_at = ++changes_;
  for (const PlaceKey place : {node.host_key, node.rack_key}) by_place_[place].push_back(&node);
  List(node);
}

void NodePool::Remove(Node& node) {
  Unlist(node);
  for (const PlaceKey place : {node.host_key, node.rack_key}) {
    std::erase(by_place_[place], &node);
    if (by_place_[place].empty()) by_place_.erase(place);
  }
  nodes_.erase(NodeKey{node.key});
}

void NodePool::SetOpen(Node& node, bool is_open) {
  Unlist(node);
  node.is_open = is_open;
  List(node);
}

void NodePool::SetReserved(Node& node, bool is_reserved) {
  Unlist(node);
  node.is_reserved = is_reserved;
  List(node);
}

void NodePool::Charge(Node& node, const Resource& amount, bool is_master) {
  Unlist(node);
  node.free -= amount;
  if (is_master) node.masters += amount;
  if (amount.memory_mb < 0) node.freed_at = ++changes_;
  List(node);
}

void NodePool::Unlist(Node& node) {
  if (!node.is_open) return;
  --open_count_;
  capacity_ -= node.capacity;
  if (node.is_reserved) return;
  free_ -= node.free;
  const auto group = by_free_vcores_.find(node.free.vcores);
  group->second.erase({-node.free.memory_mb, node.key, &node});
  if (group->second.empty()) by_free_vcores_.erase(group);
}

void NodePool::List(Node& node) {
  if (!node.is_open) return;
  ++open_count_;
  capacity_ += node.capacity;
  if (node.is_reserved) return;
  free_ += node.free;
  by_free_vcores_[node.free.vcores].insert({-node.free.memory_mb, node.key, &node});
}

bool NodePool::HasRoom(const Resource& size) const {
  for (const auto& [vcores, group] : by_free_vcores_) {
    if (vcores < size.vcores) break;
    if (-std::get<0>(*group.begin()) >= size.memory_mb) return true;
  }
  return false;
}

void NodePool::FindRoom(const Resource& size, size_t most, Nodes& found) const {
  found.clear();
  for (const auto& [vcores, group] : by_free_vcores_) {
    if (vcores < size.vcores) return;
    for (const auto& [negated_memory, key, node] : group) {
      if (-negated_memory < size.memory_mb) break;
      found.push_back(node);
      if (found.size() == most) return;
    }
  }
}

const NodePool::Nodes& NodePool::In(const std::string& place) const {
  static const Nodes kNone;
  const auto found = by_place_.find(KeyOf(place));
  return found == by_place_.end() ? kNone : found->second;
}

}  // namespace tusk::resourcemanager
