#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "mapreduce/sort/key_prefix.h"
#include "shuffle/run.h"

namespace tusk::mapreduce {

// Merges sorted runs through a loser tree. Equal keys come in the order of their runs, so the
// result does not depend on timing. Not thread-safe.
class Merger {
 public:
  // For another thread to watch.
  struct Progress {
    std::atomic<int64_t>& bytes_read;
    std::atomic<bool>& has_moved;  // Set for each record.
  };

  Merger(std::vector<shuffle::Run> runs, Progress progress, KeyOrder order = nullptr);

  // False at the end, or on an error. `record` lasts until the next call.
  bool Next(shuffle::Record& record) {
    if (records_ > 0) Replay(Advance(winner_.source));
    if (winner_.prefix == kExhausted || failed_ != nullptr) return false;
    has_moved_.store(true, std::memory_order_relaxed);
    record = sources_[winner_.source].record;
    ++records_;
    return true;
  }

  int64_t records() const { return records_; }
  // The reader whose error ended the merge, if one did.
  const shuffle::RunReader* failed() const { return failed_; }

 private:
  static constexpr uint64_t kExhausted = UINT64_MAX;        // No key has this prefix.
  static constexpr uint64_t kUndecided = kPrefixBytes + 1;  // It goes past the prefix.

  struct Source {
    shuffle::RunReader reader;
    shuffle::Record record;
  };
  struct Contender {
    uint64_t prefix = kExhausted;
    size_t source = 0;
  };

  Contender Advance(size_t index) {
    Source& source = sources_[index];
    if (source.reader.Next(source.record)) [[likely]] {
      return {order_ ? kUndecided : KeyPrefix(source.record.key), index};
    }
    if (!source.reader.status().ok()) failed_ = &source.reader;
    return {kExhausted, index};
  }

  bool Beats(const Contender& a, const Contender& b) const {
    if (a.prefix != b.prefix) [[likely]] {
      return a.prefix < b.prefix;
    }
    if (GoesPastPrefix(a.prefix) && a.prefix != kExhausted) {
      const std::string_view left = sources_[a.source].record.key;
      const std::string_view right = sources_[b.source].record.key;
      const int order = order_ ? order_(left, right) : left.compare(right);
      if (order != 0) return order < 0;
    }
    return a.source < b.source;
  }

  // Plays a source's new record against the losers on its way to the root.
  void Replay(Contender rising) {
    for (size_t node = (rising.source + sources_.size()) / 2; node > 0; node /= 2) {
      // Swaps by masks: the outcome is a coin toss, which a branch would mispredict.
      Contender& loser = losers_[node];
      const uint64_t swap = -static_cast<uint64_t>(Beats(loser, rising));
      const Contender change = {(loser.prefix ^ rising.prefix) & swap,
                                (loser.source ^ rising.source) & swap};
      loser = {loser.prefix ^ change.prefix, loser.source ^ change.source};
      rising = {rising.prefix ^ change.prefix, rising.source ^ change.source};
    }
    winner_ = rising;
  }

  Contender Build(size_t node);

  const KeyOrder order_;
  std::atomic<bool>& has_moved_;
  std::vector<Source> sources_;
  std::vector<Contender> losers_;  // A heap-shaped tree from index 1, whose leaves are the sources.
  Contender winner_;
  int64_t records_ = 0;
  const shuffle::RunReader* failed_ = nullptr;
};

struct MergeLimits {
  size_t runs = 0;    // At least 2.
  int64_t bytes = 0;  // Of the readers' buffers together. Two runs are merged whatever they need.
};

// How many of the first `runs` one Merger can take.
size_t MergeableCount(std::span<const shuffle::Run> runs, const MergeLimits& limits);

}  // namespace tusk::mapreduce
