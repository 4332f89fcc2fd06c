#pragma once

#include <cstdint>
#include <string_view>

namespace tusk {

// The checksum of `data`, continuing from `crc`, the checksum of what came before it. Vector code
// is chosen at run time.
uint32_t Crc32c(std::string_view data, uint32_t crc = 0);
// Likewise with gzip's polynomial.
uint32_t Crc32(std::string_view data, uint32_t crc = 0);

}  // namespace tusk
