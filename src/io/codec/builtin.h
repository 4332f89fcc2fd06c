// The codecs that come with Tusk, and what they share.
#pragma once

#include "io/codec/codec.h"

namespace tusk::io {

Codec::Spec DeflateSpec();
Codec::Spec GzipSpec();
Codec::Spec Bzip2Spec();
Codec::Spec ZstdSpec();
Codec::Spec SnappySpec();
Codec::Spec Lz4Spec();
// Only with TUSK_WITH_LZO.
Codec::Spec LzopSpec();
Codec::Spec LzoSpec();

inline absl::Status Damaged(std::string_view cause) {
  return MakeError(ErrorKind::kCorrupt, cause);
}

}  // namespace tusk::io
