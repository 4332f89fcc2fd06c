#include "common/crc.h"

#include <isa-l/crc.h>

#include "common/bytes.h"

namespace tusk {
namespace {

unsigned char* AsBytes(std::string_view data) {
  return reinterpret_cast<unsigned char*>(const_cast<char*>(data.data()));
}

}  // namespace

uint32_t Crc32c(std::string_view data, uint32_t crc) {
  crc = ~crc;
  while (!data.empty()) {
    const std::string_view piece = data.substr(0, kGiB);  // ISA-L takes the length as an int.
    crc = crc32_iscsi(AsBytes(piece), static_cast<int>(piece.size()), crc);
    data.remove_prefix(piece.size());
  }
  return ~crc;
}

uint32_t Crc32(std::string_view data, uint32_t crc) {
  return crc32_gzip_refl(crc, AsBytes(data), data.size());
}

}  // namespace tusk
