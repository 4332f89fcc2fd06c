#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "common/errors.h"
#include "namenode/slab.h"

namespace tusk::namenode {

inline constexpr size_t kMaxNameBytes = 255;

// The names of inodes, each as a length byte and its bytes, in whole units of four bytes. Freed
// space is reused for names of the same size. A view is valid until its name is freed.
class NamePool {
 public:
  Index Add(std::string_view name) {
    TUSK_CHECK(name.size() <= kMaxNameBytes);
    const Index index = Allocate(UnitsFor(name.size()));
    char* const bytes = At(index);
    bytes[0] = static_cast<char>(name.size());
    name.copy(bytes + 1, name.size());
    return index;
  }

  void Free(Index index) { free_[UnitsFor((*this)[index].size())].push_back(index); }

  std::string_view operator[](Index index) const {
    const char* const bytes = At(index);
    return {bytes + 1, static_cast<uint8_t>(bytes[0])};
  }

 private:
  static constexpr size_t kUnitBytes = 4;
  static constexpr size_t kChunkUnits = 1 << 18;

  static Index UnitsFor(size_t length) { return length / kUnitBytes + 1; }

  char* At(Index index) const {
    return &chunks_[index / kChunkUnits][index % kChunkUnits * kUnitBytes];
  }

  Index Allocate(Index units) {
    if (std::vector<Index>& reusable = free_[units]; !reusable.empty()) {
      const Index index = reusable.back();
      reusable.pop_back();
      return index;
    }
    if (end_ + units > chunks_.size() * kChunkUnits) {
      end_ = chunks_.size() * kChunkUnits;
      TUSK_CHECK(end_ < kNone);
      chunks_.push_back(std::make_unique_for_overwrite<char[]>(kChunkUnits * kUnitBytes));
    }
    end_ += units;
    return end_ - units;
  }

  std::vector<std::unique_ptr<char[]>> chunks_;
  std::array<std::vector<Index>, kMaxNameBytes / kUnitBytes + 2> free_;  // By units.
  size_t end_ = 0;
};

}  // namespace tusk::namenode
