#pragma once

#include <random>
#include <string_view>
#include <vector>

#include "namenode/blocks/datanodes.h"

namespace tusk::namenode {

// A pipeline of `count` of the candidates, or of all if there are fewer. The first is on the
// writer's host, the second on another rack, and the third on the second's rack. Where that cannot
// be, and for further replicas, the choice is random.
std::vector<DataNode*> ChoosePipeline(std::vector<DataNode*> candidates, size_t count,
                                      std::string_view writer_host, std::mt19937_64& random);

}  // namespace tusk::namenode
