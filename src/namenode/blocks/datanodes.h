#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "common/clock.h"
#include "common/errors.h"
#include "namenode/blocks/block_map.h"
#include "proto/datanode_namenode.pb.h"

namespace tusk::namenode {

struct DataNode {
  pb::DataNodeId id;
  std::string rack;
  pb::DataNodeUsage usage;
  MonoTime last_heard;
  int64_t session = 0;            // 0 once it has ended.
  bool reported = false;          // A full report has ended in this session.
  bool was_given_blocks = false;  // By this run of the NameNode, in any session.
  std::vector<int64_t> blocks_to_delete;
  // The DataNodes' own. The last is the one for new replicas.
  std::vector<Holder> holders;
  bool holds_any = false;

  bool is_live() const { return session != 0; }
};

// Every DataNode heard of since the start, by UUID. References to them stay valid.
//
// Blocks name a node by a two-byte Holder, and there is no list of each node's blocks. To forget a
// node's replicas, its Holder is retired, which hides them all at once; a sweep of the blocks later
// frees the Holder. A full report is recorded under a new Holder, and retires the old when it ends.
// Not thread-safe.
class DataNodes {
 public:
  // Ends any session of the same UUID, or at the same address.
  absl::StatusOr<DataNode*> Register(const pb::DataNodeId& id, std::string_view rack, MonoTime now);
  void EndSession(DataNode& node);
  absl::Status BeginFullReport(DataNode& node);
  void EndFullReport(DataNode& node);

  // Null if unknown.
  DataNode* Find(const std::string& uuid) const;
  // Null if retired.
  DataNode* NodeOf(Holder holder) const { return nodes_by_holder_[holder]; }
  // The Holder under which to record a replica of this live node.
  Holder HolderFor(DataNode& node);
  // In the order of their first registration.
  std::deque<DataNode>& all() { return nodes_; }
  const std::deque<DataNode>& all() const { return nodes_; }

  bool has_retired() const { return !retired_.empty(); }
  std::vector<Holder> TakeRetired() { return std::exchange(retired_, {}); }
  // Once no block names them.
  void Recycle(const std::vector<Holder>& holders);

 private:
  absl::Status AddHolder(DataNode& node);
  void RetireHolders(DataNode& node, size_t keep);

  std::deque<DataNode> nodes_;
  absl::flat_hash_map<std::string, DataNode*> nodes_by_uuid_;
  std::vector<DataNode*> nodes_by_holder_ = {nullptr};
  std::vector<Holder> retired_;
  std::vector<Holder> free_;
  int64_t last_session_ = 0;
};

}  // namespace tusk::namenode
