#pragma once

#include <string>

#include "io/codec/codec.h"
#include "tests/support/testing.h"

namespace tusk::test {

// False in a build with TUSK_WITH_LZO off, whose LZO codecs refuse all work.
inline bool HasLzo() {
  std::string bytes;
  return !Is(Must(io::CodecNamed("lzop"))->Compress("", bytes), ErrorKind::kUnsupported);
}

}  // namespace tusk::test
