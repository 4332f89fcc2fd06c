// The NameNode's metadata folders: whose they are, and their formatting and opening.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "common/disk.h"
#include "common/storage_identity.h"
#include "journal/backup.h"
#include "journal/local_journal.h"
#include "namenode/loading.h"

namespace tusk::namenode {

inline constexpr std::string_view kRole = "namenode";
// The subfolder that holds the images and edits.
inline constexpr std::string_view kLogName = "namespace";

// The folders that a setting lists: at least one, and none twice.
absl::StatusOr<std::vector<std::filesystem::path>> FoldersOf(const Configuration& configuration,
                                                             const ListKey& key);

struct NameFolders {
  static absl::StatusOr<NameFolders> From(const Configuration& configuration, Disk& disk);

  Disk* disk;
  std::vector<std::filesystem::path> paths;
  journal::LocalJournalOptions options;
};

// The folders that can be reached, locked against other processes.
struct LockedFolders {
  std::vector<UniqueFd> locks;
  std::vector<std::filesystem::path> reachable;
  std::optional<StorageIdentity> identity;  // Unless all are empty.
};
// Refuses, untouched, a folder that is another's or is in use. An error too if none has an identity
// and one cannot be read, since that one may hold the data.
absl::StatusOr<LockedFolders> LockFolders(const NameFolders& folders);

struct Storage {
  std::vector<UniqueFd> locks;
  StorageIdentity identity;
  std::unique_ptr<journal::Log> log;
};

// If all the folders are missing or empty, or their format was interrupted, they are formatted with
// a new cluster id and `initial` as the first image.
absl::StatusOr<Storage> OpenStorage(const NameFolders& folders, const Metadata& initial);
// Formats them to go on from `image`, and refuses if any holds data. What `label.owner` lacks is
// made up.
absl::StatusOr<Storage> FormatStorage(const NameFolders& folders, const journal::BackupLabel& label,
                                      const journal::RecordSource& image);
// All that is committed. The error for damage names the ways out.
absl::StatusOr<LoadedMetadata> LoadStorage(const Storage& storage);

// Of a new file system.
std::unique_ptr<Metadata> EmptyMetadata(const Configuration& configuration, const Clock& clock);

}  // namespace tusk::namenode
