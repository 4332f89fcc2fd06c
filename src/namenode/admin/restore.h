// The ways back from lost or damaged metadata. Each needs the NameNode to be stopped.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "namenode/storage.h"

namespace tusk::namenode {

// Formats empty folders from the newest intact backup among `sources`, which are backups or folders
// of them. Returns the backup that it used.
absl::StatusOr<std::filesystem::path> Restore(const NameFolders& folders,
                                              const std::vector<std::filesystem::path>& sources);

// If a start would be refused for damage, makes a new log of the most that one folder yields: an
// image, and the edits after it as far as the first that is lost. Later ones depend on that one, so
// they are given up. The old logs are renamed, not changed. Returns lines for the operator.
absl::StatusOr<std::vector<std::string>> Salvage(const NameFolders& folders);

}  // namespace tusk::namenode
