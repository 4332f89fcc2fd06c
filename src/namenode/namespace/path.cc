#include "namenode/namespace/path.h"

#include <bit>
#include <cstdint>

#include "namenode/namespace/name_pool.h"

namespace tusk::namenode {

bool IsUtf8(std::string_view text) {
  constexpr uint32_t kSmallestOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<uint8_t>(text[i++]);
    const size_t length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4 || length - 1 > text.size() - i) return false;
    uint32_t code = lead & (0x7F >> length);
    for (const size_t end = i + length - 1; i < end; ++i) {
      if ((text[i] & 0xC0) != 0x80) return false;
      code = code << 6 | (text[i] & 0x3F);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < kSmallestOfLength[length] || code > 0x10FFFF || is_surrogate) return false;
  }
  return true;
}

absl::StatusOr<std::string_view> CheckPath(std::string_view path) {
  if (path.size() > kMaxPathBytes) {
    return Error(ErrorKind::kInvalidPath, "a path of {} bytes is too long; the limit is {}",
                 path.size(), kMaxPathBytes);
  }
  // Java clients would list any other name in a form that no longer finds it.
  if (!IsUtf8(path)) return Error(ErrorKind::kInvalidPath, "a path must be valid UTF-8");
  if (!path.starts_with('/')) {
    return Error(ErrorKind::kInvalidPath, "\"{}\" is not an absolute path", path);
  }
  size_t depth = 0;
  for (std::string_view rest = path.substr(1); !rest.empty(); ++depth) {
    const std::string_view name = TakeName(rest);
    if (name.empty() || name == "." || name == ".." || name.find(':') != std::string_view::npos) {
      return Error(ErrorKind::kInvalidPath,
                   "{} is not a valid path: no name may be empty, \".\" or \"..\", or hold \":\"",
                   path);
    }
    if (name.size() > kMaxNameBytes) {
      return Error(ErrorKind::kPathComponentTooLong, "{} has a name of {} bytes; the limit is {}",
                   path, name.size(), kMaxNameBytes);
    }
  }
  if (depth > kMaxPathDepth) {
    return Error(ErrorKind::kInvalidPath, "a path of {} names is too deep; the limit is {}", depth,
                 kMaxPathDepth);
  }
  return depth > 0 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

}  // namespace tusk::namenode
