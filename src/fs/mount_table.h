// viewfs://NAME: one tree of paths over several file systems, by Hadoop's keys
// fs.viewfs.mounttable.NAME.link./PATH, .linkFallback and .homedir.
#pragma once

#include <memory>
#include <string>

#include "fs/file_system.h"

namespace tusk::fs {

// It keeps the targets that it resolves in `file_systems`, and does no I/O.
absl::StatusOr<std::shared_ptr<FileSystem>> MakeMountTable(std::string_view name,
                                                           const Configuration& configuration,
                                                           const std::string& user,
                                                           FileSystems& file_systems);

// Where a path of a mount table really is. Any other stays as it is. A mount point and the folders
// above it cannot be had `to_remove`.
absl::StatusOr<Location> Unmounted(const Location& location, bool to_remove = false);

}  // namespace tusk::fs
