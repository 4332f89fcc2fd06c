// Ways to put a file in a container's working folder, as ContainerLaunchContext.local_resources.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "fs/file_system.h"
#include "proto/yarn.pb.h"

namespace tusk::yarn {

// Travels inside the launch context, so it costs no file system call. For small files.
pb::LocalResource InlineResource(std::string contents);

// A file that each node fetches once for the application. It must not change meanwhile.
absl::StatusOr<pb::LocalResource> FileResource(const fs::Location& file);

// Copies a local file to .tusk/shipped/<SHA-256> in the user's home folder on the default
// file system, unless it is there already. Each node fetches and verifies it once for the user.
absl::StatusOr<pb::LocalResource> ShipFile(fs::FileSystems& file_systems,
                                           const std::filesystem::path& file);

std::string UriOf(const pb::ResourceUrl& url);

// Reads `from` to its end and returns its SHA-256 in hex. Each piece also goes to `sink`, if given.
absl::StatusOr<std::string> ReadAndHash(
    fs::Reader& from, const std::function<absl::Status(std::string_view)>& sink = nullptr);

}  // namespace tusk::yarn
