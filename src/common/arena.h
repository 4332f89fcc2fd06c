#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <new>
#include <utility>

#include "common/bytes.h"

namespace tusk {

// Zeroed memory straight from the kernel, in huge pages where it can be. A page takes real memory
// only once it is touched, and gives it back on destruction. Throws std::bad_alloc.
class Arena {
 public:
  explicit Arena(size_t size) : size_(size) {
    void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    data_ = static_cast<char*>(mapped);
    if (size >= 2 * kMiB) madvise(data_, size, MADV_HUGEPAGE);
  }
  Arena(Arena&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}
  Arena& operator=(Arena&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Arena() {
    if (data_ != nullptr) munmap(data_, size_);
  }

  char* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  char* data_;
  size_t size_;
};

}  // namespace tusk
