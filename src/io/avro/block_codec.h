// How the blocks of an Avro file are compressed. Its deflate and snappy are not framed as Hadoop's.
#pragma once

#include <string>
#include <string_view>

#include "common/errors.h"

namespace tusk::io {

// Both functions replace `out`, and are thread-safe.
struct AvroCodec {
  std::string_view name;
  absl::Status (*compress)(std::string_view data, std::string& out);
  // Bad input, or more than `limit` bytes of output, is kCorrupt.
  absl::Status (*decompress)(std::string_view data, std::string& out, size_t limit);
};

// By the name in a file's header.
absl::StatusOr<const AvroCodec*> AvroCodecNamed(std::string_view name);

}  // namespace tusk::io
