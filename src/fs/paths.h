// Paths and URIs as text. Nothing here does I/O or percent-decodes.
#pragma once

#include <string>
#include <string_view>

namespace tusk::fs {

// Puts exactly one slash between the two. An empty `folder` gives `name`.
std::string JoinPath(std::string_view folder, std::string_view name);
// Of a normal path. The root is its own parent, and a bare name's parent is empty.
std::string ParentPath(std::string_view path);
// The last component of a normal path: empty for the root.
std::string BaseName(std::string_view path);

// Without repeated or trailing slashes, "." and "..". A relative path keeps its leading "..".
std::string NormalizePath(std::string_view path);
// Whether `path` is `folder` or lies under it. Both are normal.
bool IsWithin(std::string_view path, std::string_view folder);

// Views of a name's parts, each of which may be empty.
struct UriParts {
  std::string_view scheme;
  std::string_view authority;
  std::string_view path;
};
// Takes "scheme://authority/path", "scheme:/path" or a bare path.
UriParts SplitUri(std::string_view name);

}  // namespace tusk::fs
