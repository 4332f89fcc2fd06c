#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tusk::io {

// Fills `to` from the start of `size` bytes at `from`. If there are too few, the rest of `to` is
// arbitrary. This is one wide load instead of a loop: reading past the end cannot fault while it
// stays within the page.
template <typename T>
[[gnu::no_sanitize("address", "thread")]] inline void WideLoad(T& to, const char* from,
                                                               size_t size) {
  constexpr uintptr_t kSmallestPage = 4096;
  const bool fits_in_page =
      reinterpret_cast<uintptr_t>(from) % kSmallestPage <= kSmallestPage - sizeof(T);
  if (size != 0 && fits_in_page) [[likely]] {
    asm("" : "+r"(from));  // Hides the object's size from the optimizer.
    __builtin_memcpy(&to, from, sizeof(T));
  } else {
    to = {};
    std::copy_n(from, std::min(size, sizeof(T)), reinterpret_cast<char*>(&to));
  }
}

}  // namespace tusk::io
