// Which nodes get a block's replicas, and which lose one.
#pragma once

#include <cstdint>
#include <random>
#include <string_view>

#include "namenode/blocks/datanodes.h"

namespace tusk::namenode {

// The usable nodes, apart from `excluded`, with room for `bytes`. An error says why there is none.
absl::StatusOr<NodeList> FindCandidates(DataNodes& nodes, int64_t bytes, const NodeList& excluded,
                                        MonoTime now);

// At most `count` of the candidates, for further replicas of a block of `bytes` that is on
// `existing`. A block's first replica goes on the writer's host, the second on another rack, the
// third on the second's rack, and the others on the racks with the fewest. A node that is busy or
// nearly full is taken only for a second rack, or when there is no other.
NodeList ChooseNodes(NodeList candidates, size_t count, const NodeList& existing, int64_t bytes,
                     std::string_view writer_host, std::mt19937_64& random);

size_t CountRacks(const NodeList& nodes);
// Whether replicas on `after` survive the loss of a rack if those on `before` did.
bool KeepsRackSpread(const NodeList& before, const NodeList& after);
NodeList Without(NodeList nodes, const DataNode* node);

// The holder whose replica is least missed: `preferred`, else the one with the least free space,
// among those that keep the rack spread.
DataNode* ChooseSurplus(const NodeList& holders, const DataNode* preferred);

}  // namespace tusk::namenode
