#pragma once

#include <optional>
#include <vector>

#include "transfer/protocol.h"

namespace tusk::transfer {

// The chain of DataNodes that a block is written through, as seen from just before its first node:
// by a client, or by the DataNode that forwards to it. Not thread-safe. After an error only the
// description of the failure is of use.
class Pipeline {
 public:
  // `nodes` is not empty.
  Pipeline(std::vector<pb::DataNodeInfo> nodes, ConnectOptions options);

  // Sets the request's targets, and returns once every node is ready for packets.
  absl::Status Open(pb::WriteBlockRequest request);
  absl::Status Send(const Packet& packet);
  // Waits for the next acknowledgement, which must be of `seqno` and from every node.
  absl::Status ReadAck(int64_t seqno);
  // Whether ReadAck would return at once.
  bool HasAck() const { return socket_->IsReadable(); }

  const std::vector<pb::DataNodeInfo>& nodes() const { return nodes_; }
  // Longer for a longer chain, so that the node next to a silent one is the first to give up.
  Duration timeout() const { return options_.timeout; }
  int fd() const { return socket_->fd(); }

  // The index of the node to blame for the error: the first, unless it named another.
  size_t failed_node() const { return failed_node_; }

 private:
  std::vector<pb::DataNodeInfo> nodes_;
  ConnectOptions options_;
  std::optional<Socket> socket_;
  size_t failed_node_ = 0;
};

// How a DataNode answers the writer before it. `failed_node` counts from that DataNode, as 0.
absl::Status WriteAck(Socket& upstream, int64_t seqno, size_t nodes);
absl::Status WriteFailedAck(Socket& upstream, size_t failed_node, const absl::Status& failure);
// `later_node` is the one that failed, or null for success and for the DataNode's own failure.
absl::Status WriteSetupResponse(Socket& upstream, const absl::Status& status,
                                const pb::DataNodeInfo* later_node);

}  // namespace tusk::transfer
