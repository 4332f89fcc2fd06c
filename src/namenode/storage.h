#pragma once

#include <filesystem>
#include <memory>

#include "common/disk.h"
#include "common/storage_identity.h"
#include "journal/journal.h"
#include "namenode/metadata.h"

namespace tusk::namenode {

// The NameNode's folder, locked against other processes.
struct Storage {
  UniqueFd lock;
  StorageIdentity identity;
  std::unique_ptr<journal::Log> log;
};

// A missing or empty folder is formatted, with a new cluster id and `initial` as its first image;
// so is one whose format was interrupted. Any other that is not a NameNode's is refused untouched.
absl::StatusOr<Storage> OpenStorage(Disk& disk, const std::filesystem::path& folder,
                                    const Metadata& initial);

}  // namespace tusk::namenode
