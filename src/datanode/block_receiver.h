#pragma once

#include "common/net/socket.h"
#include "datanode/replica_store.h"
#include "transfer/protocol.h"

namespace tusk::datanode {

// Serves one request to write a block, at any stage, as one node of its pipeline: stores each
// packet, forwards it, and acknowledges it once all later nodes have. The last node verifies the
// checksums. The last packet is acknowledged only when the replica is on disk. The writer is told
// of any failure, and of which node had it.
absl::Status ReceiveBlock(ReplicaStore& store, Socket& upstream,
                          const pb::WriteBlockRequest& request,
                          const transfer::ConnectOptions& options);

}  // namespace tusk::datanode
