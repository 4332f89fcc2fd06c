#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "resourcemanager/scheduler/scheduler.h"

namespace tusk::resourcemanager {

// The books of any scheduler: which containers hold room on which nodes.
class NodePool {
 public:
  struct Node : NodeSpec {
    Resource free;
    Resource masters;  // The part of the used room that masters hold.

    // What tasks would have once all that are running had ended.
    Resource RoomForTasks() const { return capacity - masters; }
  };

  void AddNode(const NodeSpec& spec);
  void RemoveNode(NodeKey key);
  // The node must have the room.
  void Allocate(const Allocation& allocation);
  void Release(const ContainerId& id);

  // The nodes that have room for `size`, those with the most first. Valid until they are removed.
  std::vector<const Node*> NodesWithRoom(const Resource& size) const;

  const std::map<NodeKey, Node>& nodes() const { return nodes_; }
  const std::map<ContainerId, Allocation>& containers() const { return containers_; }
  const Resource& capacity() const { return capacity_; }
  const Resource& free() const { return free_; }
  const Resource& masters() const { return masters_; }

 private:
  struct RoomiestFirst {
    bool operator()(const Node* a, const Node* b) const {
      return std::tie(b->free.vcores, b->free.memory_mb, a->key) <
             std::tie(a->free.vcores, a->free.memory_mb, b->key);
    }
  };

  // A negative `amount` gives room back.
  void Charge(const Allocation& allocation, const Resource& amount);

  std::map<NodeKey, Node> nodes_;
  std::set<const Node*, RoomiestFirst> by_room_;
  std::map<ContainerId, Allocation> containers_;
  Resource capacity_;
  Resource free_;
  Resource masters_;
};

}  // namespace tusk::resourcemanager
