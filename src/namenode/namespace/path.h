#pragma once

#include <algorithm>
#include <string_view>

#include "common/errors.h"

namespace tusk::namenode {

inline constexpr size_t kMaxPathBytes = 8000;
inline constexpr size_t kMaxPathDepth = 1000;

bool IsUtf8(std::string_view text);

// `path` without a trailing slash, if it is absolute, normal, UTF-8 and within the limits.
absl::StatusOr<std::string_view> CheckPath(std::string_view path);

// Removes the first name from a relative path, and returns it.
inline std::string_view TakeName(std::string_view& path) {
  const std::string_view name = path.substr(0, path.find('/'));
  path.remove_prefix(std::min(path.size(), name.size() + 1));
  return name;
}

inline std::string_view LastName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace tusk::namenode
