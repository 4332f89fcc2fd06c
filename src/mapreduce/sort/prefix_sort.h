#pragma once

#include <cstdint>
#include <span>

#include "mapreduce/sort/key_prefix.h"

namespace tusk::mapreduce {

// Stands for a record in an arena, so that sorting seldom has to look at the record.
struct SortEntry {
  uint64_t prefix;  // The key's KeyPrefix, until sorting overwrites it.
  uint32_t offset;  // Of the encoded shuffle::Record.
  uint32_t partition;
};

// Orders `entries` by partition and then by key. `scratch` has room for as many entries.
void SortEntries(std::span<SortEntry> entries, SortEntry* scratch, const char* arena,
                 int partitions, const KeyOrder& order);

}  // namespace tusk::mapreduce
