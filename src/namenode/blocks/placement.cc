#include "namenode/blocks/placement.h"

#include <algorithm>

namespace tusk::namenode {

std::vector<DataNode*> ChoosePipeline(std::vector<DataNode*> candidates, size_t count,
                                      std::string_view writer_host, std::mt19937_64& random) {
  // The front of `candidates` becomes the pipeline, and the rest stays in random order.
  std::ranges::shuffle(candidates, random);
  count = std::min(count, candidates.size());
  const auto prefer = [&](size_t position, const auto& is_wanted) {
    if (position >= count) return;
    const auto wanted = std::find_if(candidates.begin() + position, candidates.end(), is_wanted);
    if (wanted != candidates.end()) std::swap(candidates[position], *wanted);
  };
  prefer(0, [&](const DataNode* node) { return node->id.ip_address() == writer_host; });
  prefer(1, [&](const DataNode* node) { return node->rack != candidates[0]->rack; });
  prefer(2, [&](const DataNode* node) { return node->rack == candidates[1]->rack; });
  candidates.resize(count);
  return candidates;
}

}  // namespace tusk::namenode
