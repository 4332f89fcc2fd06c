#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "common/errors.h"

namespace tusk::namenode {

// Names a record in a Slab, in half the bytes of a pointer.
using Index = uint32_t;
inline constexpr Index kNone = std::numeric_limits<Index>::max();

// Records packed side by side, with no allocator's overhead. They never move. A freed one reads as
// T{} until its index is used again.
template <typename T>
class Slab {
 public:
  Index Add(T record) {
    if (!free_.empty()) {
      const Index index = free_.back();
      free_.pop_back();
      (*this)[index] = std::move(record);
      return index;
    }
    TUSK_CHECK(end_ != kNone);
    if (end_ % kChunk == 0) chunks_.emplace_back().reserve(kChunk);
    chunks_.back().push_back(std::move(record));
    return end_++;
  }

  void Free(Index index) {
    (*this)[index] = T{};
    free_.push_back(index);
  }

  T& operator[](Index index) { return chunks_[index / kChunk][index % kChunk]; }
  const T& operator[](Index index) const { return chunks_[index / kChunk][index % kChunk]; }

  size_t size() const { return end_ - free_.size(); }
  // Above every index in use.
  Index end() const { return end_; }

 private:
  static constexpr Index kChunk = 1 << 15;

  std::vector<std::vector<T>> chunks_;
  std::vector<Index> free_;
  Index end_ = 0;
};

}  // namespace tusk::namenode
