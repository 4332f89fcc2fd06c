#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "common/arena.h"
#include "mapreduce/sort/key_prefix.h"
#include "mapreduce/sort/prefix_sort.h"
#include "shuffle/run.h"

namespace tusk::mapreduce {

// One partition of a sorted buffer, as a source of records.
class SortedRecords {
 public:
  SortedRecords(const char* arena, std::span<const SortEntry> entries)
      : arena_(arena), entries_(entries) {}

  bool Next(shuffle::Record& record) {
    constexpr size_t kPrefetchDistance = 16;
    if (entries_.empty()) return false;
    if (entries_.size() > kPrefetchDistance) {
      const char* coming = arena_ + entries_[kPrefetchDistance].offset;
      for (const int line : {0, 64, 128}) __builtin_prefetch(coming + line);
    }
    record = shuffle::Record::Decode(arena_ + entries_[0].offset);
    entries_ = entries_.subspan(1);
    return true;
  }

 private:
  const char* arena_;
  std::span<const SortEntry> entries_;
};

// Collects a map's records in bounded memory. Each time it fills, it sorts them and spills one run
// for each partition. Runs are merged only by the reducers. It fails by throwing. Not
// thread-safe.
class SortBuffer {
 public:
  // Where one partition's records go. They must be in order, unless end_run is called between.
  struct Spill {
    int partition;
    shuffle::RunWriter& writer;
    std::function<void()> end_run;
  };
  // Writes some of the records, or others that stand for them.
  using Combiner = std::function<void(SortedRecords&, const Spill&)>;

  // `bytes` is below 4 GB. `combiner` may be empty.
  SortBuffer(size_t bytes, int partitions, shuffle::RunWriter& writer, KeyOrder order,
             Combiner combiner);

  void Add(const shuffle::Record& record, int partition) {
    if (!HasRoomFor(record)) [[unlikely]] {
      MakeRoomFor(record);
    }
    *--first_entry_ = {.prefix = KeyPrefix(record.key),
                       .offset = static_cast<uint32_t>(records_end_ - arena_.data()),
                       .partition = static_cast<uint32_t>(partition)};
    records_end_ = record.Encode(records_end_);
  }

  // Spills the rest.
  pb::MapOutputIndex Finish();

 private:
  // Records grow from the arena's start and entries from its end. The gap between them stays large
  // enough to be the sort's scratch space.
  bool HasRoomFor(const shuffle::Record& record) const {
    const size_t entries = entries_end_ - first_entry_;
    return record.MaxEncodedSize() + (entries + 2) * sizeof(SortEntry) <=
           static_cast<size_t>(reinterpret_cast<char*>(first_entry_) - records_end_);
  }
  void MakeRoomFor(const shuffle::Record& record);
  void SpillAll();
  void EndRun(int partition);

  const int partitions_;
  shuffle::RunWriter& writer_;
  const KeyOrder order_;
  const Combiner combiner_;
  const Arena arena_;
  char* records_end_;
  SortEntry* const entries_end_;
  SortEntry* first_entry_;
  pb::MapOutputIndex index_;
};

}  // namespace tusk::mapreduce
