// The file "identity" in every storage folder, which says whose the folder is. A daemon reads it
// before it writes anything there.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "common/disk.h"
#include "common/errors.h"

namespace tusk {

struct StorageIdentity {
  std::string role;  // The daemon's name without "tusk-".
  std::string cluster_id;
  std::string block_pool;
  std::string uuid;  // The node's: the same in all of its folders.
  // For a format of several steps: set by the first and cleared by the last. Such a folder holds
  // no data yet.
  bool formatting = false;

  friend bool operator==(const StorageIdentity&, const StorageIdentity&) = default;
};

// Nothing if `folder` is missing or empty, and so may be formatted. Refuses a folder of another
// role, one of Apache Hadoop's, one with other contents and a damaged identity. Writes nothing.
absl::StatusOr<std::optional<StorageIdentity>> ReadStorageIdentity(
    Disk& disk, const std::filesystem::path& folder, std::string_view role);

// Whether the file is there, in whatever state.
bool HasStorageIdentity(Disk& disk, const std::filesystem::path& folder);

// Durable and atomic. Makes `folder` if it is missing.
absl::Status WriteStorageIdentity(Disk& disk, const std::filesystem::path& folder,
                                  const StorageIdentity& identity);

// Refuses, naming both sides, a folder whose cluster, block pool or node is not the expected one.
absl::Status CheckStorageIdentity(const std::filesystem::path& folder, const StorageIdentity& found,
                                  const StorageIdentity& expected);

// The folder that an entry of a *.dir setting names: an absolute path or a file: URI.
absl::StatusOr<std::filesystem::path> ParseStorageFolder(std::string_view entry);

}  // namespace tusk
