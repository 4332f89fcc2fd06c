// Fixed-width big-endian integers, the byte order of every Hadoop format.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>

namespace tusk {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;

static_assert(std::endian::native == std::endian::little);

template <std::integral T>
constexpr T SwapBytes(T value) {
  if constexpr (sizeof(T) == 8) return static_cast<T>(__builtin_bswap64(value));
  if constexpr (sizeof(T) == 4) return static_cast<T>(__builtin_bswap32(value));
  if constexpr (sizeof(T) == 2) return static_cast<T>(__builtin_bswap16(value));
  return value;
}

template <std::integral T>
T LoadBigEndian(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return SwapBytes(value);
}

template <std::integral T>
void StoreBigEndian(char* to, T value) {
  value = SwapBytes(value);
  std::memcpy(to, &value, sizeof(T));
}

template <std::integral T>
void AppendBigEndian(std::string& out, T value) {
  out.resize(out.size() + sizeof(T));
  StoreBigEndian(out.data() + out.size() - sizeof(T), value);
}

}  // namespace tusk
