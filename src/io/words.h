#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "io/wide_load.h"

namespace tusk {

// The words of a text, as views, for a range-based for. Words are separated by space, tab, LF, CR
// and form feed, as by Java's StringTokenizer. It can be walked once.
class Words {
 public:
  [[gnu::always_inline]] explicit Words(std::string_view text) : text_(text) { ScanBlock(); }

  [[gnu::always_inline]] Words begin() const {
    Words first = *this;
    ++first;
    return first;
  }
  std::default_sentinel_t end() const { return {}; }

  std::string_view operator*() const { return word_; }
  bool operator==(std::default_sentinel_t /*end*/) const { return word_.data() == nullptr; }
  [[gnu::always_inline]] void operator++() {
    const size_t start = NextEdge();
    word_ = start < text_.size() ? std::string_view(text_.data() + start, NextEdge() - start)
                                 : std::string_view();
  }

 private:
  static constexpr size_t kBlockBytes = 64;
  using Vector = char __attribute__((vector_size(16)));

  // One bit for each byte that is a separator.
  static uint64_t SeparatorBits(Vector bytes) {
    const Vector matches =
        (bytes == ' ') | (bytes == '\t') | (bytes == '\n') | (bytes == '\r') | (bytes == '\f');
#ifdef __SSE2__
    return static_cast<uint32_t>(__builtin_ia32_pmovmskb128(matches));
#else
    const auto gather = [](uint64_t half) {
      return (half & 0x8040201008040201) * 0x0101010101010101 >> 56;
    };
    const auto halves = std::bit_cast<std::array<uint64_t, 2> >(matches);
    return gather(halves[0]) | gather(halves[1]) << 8;
#endif
  }

  // Finding all of a block's edges at once avoids a mispredicted branch at the end of every word.
  [[gnu::always_inline]] void ScanBlock() {
    const size_t left = text_.size() - block_;
    std::array<Vector, 4> block;
    io::WideLoad(block, text_.data() + block_, left);
    uint64_t letters = ~(SeparatorBits(block[0]) | SeparatorBits(block[1]) << 16 |
                         SeparatorBits(block[2]) << 32 | SeparatorBits(block[3]) << 48);
    letters &= left < kBlockBytes ? (uint64_t{1} << left) - 1 : ~uint64_t{0};
    edges_ = letters ^ (letters << 1 | ends_in_word_);
    ends_in_word_ = letters >> 63;
  }

  // Where the next word starts or ends, or the text's size.
  [[gnu::always_inline]] size_t NextEdge() {
    while (edges_ == 0) {
      if (block_ + kBlockBytes >= text_.size()) return text_.size();
      block_ += kBlockBytes;
      ScanBlock();
    }
    const size_t edge = block_ + std::countr_zero(edges_);
    edges_ &= edges_ - 1;
    return edge;
  }

  std::string_view text_;
  std::string_view word_;
  size_t block_ = 0;
  uint64_t edges_ = 0;
  uint64_t ends_in_word_ = 0;
};

}  // namespace tusk
