#pragma once

#include <memory>
#include <string>

#include "fs/file_system.h"

namespace tusk::fs {

// This machine's files, under the process's own account and umask. Symbolic links are followed,
// except by Delete and Rename. Closing a file does not sync it.
std::shared_ptr<FileSystem> MakeLocalFileSystem();

// Reads a descriptor that may be a pipe, such as standard input. `name` is for errors.
absl::StatusOr<std::unique_ptr<Reader>> ReadDescriptor(int fd, std::string name);
// Writes all of `data` to a descriptor. `name` is for errors.
absl::Status WriteDescriptor(int fd, std::string_view data, std::string_view name);

}  // namespace tusk::fs
