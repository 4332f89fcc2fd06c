// Offline dumps of the NameNode's files, which they only read.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>

#include "common/errors.h"

namespace tusk::namenode {

// Takes a snapshot or a backup. `processor` is XML, for every record, or Delimited, for a line of
// Hadoop's columns for each path.
absl::Status DumpImage(const std::filesystem::path& file, const std::string& processor,
                       const std::string& delimiter, std::FILE* out);

// Takes a segment. `processor` is XML or stats. It reads on past damage, and then reports it.
absl::Status DumpEdits(const std::filesystem::path& file, const std::string& processor,
                       std::FILE* out);

}  // namespace tusk::namenode
