// What the reader and the writer of SequenceFiles share. docs/formats.md shows the layout.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "io/codec/codec.h"

namespace tusk::io {

inline constexpr std::string_view kSequenceMagic = "SEQ\x06";
inline constexpr std::string_view kSyncEscape = "\xff\xff\xff\xff";
inline constexpr std::string_view kDefaultCodecClass = "org.apache.hadoop.io.compress.DefaultCodec";
inline constexpr int64_t kSyncMarkerBytes = 16;
inline constexpr int64_t kSyncBytes = kSyncEscape.size() + kSyncMarkerBytes;
inline constexpr int64_t kDefaultRecordLimit = 256 * kMiB;

enum class SequenceCompression { kNone, kRecord, kBlock };

struct SequenceHeader {
  std::string key_class;
  std::string value_class;
  SequenceCompression compression = SequenceCompression::kNone;
  const Codec* codec = nullptr;  // Unused with kNone.
  std::map<std::string, std::string> metadata;
};

}  // namespace tusk::io
