#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "resourcemanager/scheduler/records.h"

namespace tusk::resourcemanager {

// Stands for a host's or a rack's name, which would cost a cache miss each time that it was read.
using PlaceKey = uint64_t;
inline PlaceKey KeyOf(std::string_view place) { return std::hash<std::string_view>()(place); }

// The nodes, indexed so that finding one with room takes no scan.
class NodePool {
 public:
  struct Node : NodeSpec {
    bool Offers(const Resource& size) const { return is_open && !is_reserved && size.FitsIn(free); }
    // What tasks would have once all that are running had ended.
    Resource RoomForTasks() const { return capacity - masters; }

    Resource free;
    PlaceKey host_key = 0;
    PlaceKey rack_key = 0;
    Resource masters;  // The part of the used room that masters hold.
    bool is_open = true;
    bool is_reserved = false;
    int64_t freed_at = 0;  // The pool's count of changes, when it last gained room.
  };
  using Nodes = std::vector<Node*>;

  void Add(const NodeSpec& spec);
  void Remove(Node& node);
  // A closed node takes nothing new, and is not part of the capacity.
  void SetOpen(Node& node, bool is_open);
  void SetReserved(Node& node, bool is_reserved);
  // A negative `amount` gives room back.
  void Charge(Node& node, const Resource& amount, bool is_master);

  bool HasRoom(const Resource& size) const;
  // Replaces `found` with up to `most` nodes that offer `size`, those with the most room first.
  void FindRoom(const Resource& size, size_t most, Nodes& found) const;
  // Those of a host or a rack.
  const Nodes& In(const std::string& place) const;

  Node& At(NodeKey key) { return nodes_.at(key); }
  const absl::node_hash_map<NodeKey, Node>& nodes() const { return nodes_; }
  int64_t changes() const { return changes_; }
  // These are of the open nodes.
  size_t open_count() const { return open_count_; }
  const Resource& capacity() const { return capacity_; }
  const Resource& free() const { return free_; }  // Less what is on reserved nodes.

 private:
  using Entry = std::tuple<int64_t, NodeKey, Node*>;  // By falling free memory.

  // Every change to a node lies between these.
  void Unlist(Node& node);
  void List(Node& node);

  absl::node_hash_map<NodeKey, Node> nodes_;
  absl::flat_hash_map<PlaceKey, Nodes> by_place_;
  absl::btree_map<int64_t, absl::btree_set<Entry>, std::greater<>> by_free_vcores_;
  size_t open_count_ = 0;
  Resource capacity_;
  Resource free_;
  int64_t changes_ = 0;
};

}  // namespace tusk::resourcemanager
