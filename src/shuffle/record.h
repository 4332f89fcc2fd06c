// One key and value, laid out the same in a map's sort buffer and in its output: two varint
// lengths, and then the bytes of each.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <google/protobuf/io/coded_stream.h>

namespace tusk::shuffle {

struct Record {
  std::string_view key;
  std::string_view value;

  static constexpr size_t kMaxHeaderBytes = 10;
  size_t MaxEncodedSize() const { return kMaxHeaderBytes + key.size() + value.size(); }

  // Returns the end of what it wrote.
  char* Encode(char* to) const {
    using Output = google::protobuf::io::CodedOutputStream;
    auto* header = reinterpret_cast<uint8_t*>(to);
    header = Output::WriteVarint32ToArray(static_cast<uint32_t>(key.size()), header);
    header = Output::WriteVarint32ToArray(static_cast<uint32_t>(value.size()), header);
    to = std::copy(key.begin(), key.end(), reinterpret_cast<char*>(header));
    return std::copy(value.begin(), value.end(), to);
  }

  // `from` must hold what Encode wrote.
  static Record Decode(const char* from) {
    const size_t key_size = TakeVarint(from);
    const size_t value_size = TakeVarint(from);
    return {.key = {from, key_size}, .value = {from + key_size, value_size}};
  }
  // Of a decoded record.
  const char* end() const { return value.data() + value.size(); }

 private:
  static size_t TakeVarint(const char*& from) {
    size_t number = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<uint8_t>(*from++);
      number |= size_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
  }
};

}  // namespace tusk::shuffle
