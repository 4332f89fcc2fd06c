#include "mapreduce/sort/merger.h"

namespace tusk::mapreduce {

Merger::Merger(std::vector<shuffle::Run> runs, Progress progress, KeyOrder order)
    : order_(std::move(order)), has_moved_(progress.has_moved), losers_(runs.size()) {
  sources_.reserve(runs.size());
  for (shuffle::Run& run : runs)
    sources_.push_back({.reader = {std::move(run), progress.bytes_read}});
  if (!sources_.empty()) winner_ = Build(1);
}

// Fills the subtree at `node`, and returns its winner.
Merger::Contender Merger::Build(size_t node) {
  if (node >= sources_.size()) return Advance(node - sources_.size());
  Contender winner = Build(2 * node);
  losers_[node] = Build(2 * node + 1);
  if (Beats(losers_[node], winner)) std::swap(losers_[node], winner);
  return winner;
}

size_t MergeableCount(std::span<const shuffle::Run> runs, const MergeLimits& limits) {
  size_t count = 0;
  for (int64_t bytes = 0; count < std::min(runs.size(), limits.runs); ++count) {
    bytes += runs[count].extent.largest_chunk() * (runs[count].codec != nullptr ? 2 : 1);
    if (bytes > limits.bytes && count >= 2) break;
  }
  return count;
}

}  // namespace tusk::mapreduce
