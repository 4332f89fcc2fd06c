// The operations that are one request and one response.
#pragma once

#include <string>
#include <vector>

#include "transfer/protocol.h"

namespace tusk::transfer {

// Has `source` copy its replica to `targets`, so that they can join the block's pipeline. `block`
// has the generation stamp before the recovery, and the acknowledged length. Returns once the
// targets hold the copy, so the timeout must allow for a whole block.
absl::Status TransferBlock(const pb::DataNodeInfo& source,
                           const std::vector<pb::DataNodeInfo>& targets,
                           const pb::LocatedBlock& block, const std::string& client_name,
                           const ConnectOptions& options);

// The checksum of the first `block.block().num_bytes()` bytes of the replica on `node`.
absl::StatusOr<pb::BlockChecksum> FetchBlockChecksum(const pb::DataNodeInfo& node,
                                                     const pb::LocatedBlock& block,
                                                     pb::BlockChecksumOptions::Type type,
                                                     const ConnectOptions& options);

}  // namespace tusk::transfer
