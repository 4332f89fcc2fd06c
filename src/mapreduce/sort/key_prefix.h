#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>

#include "common/bytes.h"
#include "io/wide_load.h"

namespace tusk::mapreduce {

// Compares encoded keys, as strcmp does. Where it is empty, their bytes decide.
using KeyOrder = std::function<int(std::string_view, std::string_view)>;

inline constexpr size_t kPrefixBytes = 7;

// A number that orders as the key does: its first seven bytes, and then its length up to eight.
// Keys with equal prefixes are equal, unless they go on past the prefix.
inline uint64_t KeyPrefix(std::string_view key) {
  uint64_t bytes;
  io::WideLoad(bytes, key.data(), key.size());
  const size_t kept = std::min(key.size(), kPrefixBytes);
  return SwapBytes(bytes & ((uint64_t{1} << (8 * kept)) - 1)) |
         std::min(key.size(), kPrefixBytes + 1);
}

inline bool GoesPastPrefix(uint64_t prefix) { return (prefix & 0xff) > kPrefixBytes; }

}  // namespace tusk::mapreduce
