// Hadoop's DynamicBloomFilter, with its bytes and its MurmurHash.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/errors.h"

namespace tusk::io {

// A set that may claim a key that it lacks, but never lacks one that it was given. It grows by a
// row whenever the last is full.
class BloomFilter {
 public:
  // `error_rate` is that of one full row. kInvalidArgument if no row could meet it.
  static absl::StatusOr<BloomFilter> Create(int32_t keys_per_row, float error_rate);
  static absl::StatusOr<BloomFilter> Parse(std::string_view bytes);

  void Add(std::string_view key);
  bool MayContain(std::string_view key) const;
  std::string Serialize() const;

 private:
  BloomFilter() = default;

  size_t RowBytes() const { return (static_cast<size_t>(row_bits_) + 7) / 8; }
  // The next bit for `key`. `hash` starts at zero.
  size_t NextBit(std::string_view key, uint32_t& hash) const;
  std::string Shape() const;

  int32_t hash_count_ = 5;
  int32_t row_bits_ = 0;
  int32_t keys_per_row_ = 0;
  int32_t keys_in_last_row_ = 0;
  std::vector<std::string> rows_;
};

}  // namespace tusk::io
