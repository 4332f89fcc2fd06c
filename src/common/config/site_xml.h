// Hadoop's *-site.xml format.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/errors.h"

namespace tusk {

struct SiteProperty {
  std::string name;
  std::string value;
  std::string source;  // "<file>:<line>"
  bool is_final = false;
};

// The file's properties in order, with those of the files that it includes by xi:include.
absl::StatusOr<std::vector<SiteProperty>> ReadSiteXml(const std::filesystem::path& path);

}  // namespace tusk
