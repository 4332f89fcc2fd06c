#include "fs/paths.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "common/text.h"

namespace tusk::fs {

std::string JoinPath(std::string_view folder, std::string_view name) {
  if (folder.empty()) return std::string(name);
  if (name.starts_with('/')) name.remove_prefix(1);
  if (name.empty()) return std::string(folder);
  return fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
}

std::string ParentPath(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return "";
  return std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

std::string BaseName(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string NormalizePath(std::string_view path) {
  const bool absolute = path.starts_with('/');
  std::vector<std::string_view> kept;
  for (const std::string_view component : Split(path, '/')) {
    if (component.empty() || component == ".") continue;
    if (component == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (component != ".." || !absolute) {
      kept.push_back(component);
    }
  }
  if (kept.empty() && !absolute) return ".";
  return fmt::format("{}{}", absolute ? "/" : "", fmt::join(kept, "/"));
}

bool IsWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder == "/" || path[folder.size()] == '/');
}

UriParts SplitUri(std::string_view name) {
  const size_t slash = name.find('/');
  if (slash == std::string_view::npos || slash < 2 || name[slash - 1] != ':') return {.path = name};
  UriParts parts{.scheme = name.substr(0, slash - 1), .path = name.substr(slash)};
  if (parts.path.starts_with("//")) {
    const size_t end = std::min(parts.path.find('/', 2), parts.path.size());
    parts.authority = parts.path.substr(2, end - 2);
    parts.path.remove_prefix(end);
  }
  return parts;
}

}  // namespace tusk::fs
