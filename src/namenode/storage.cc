#include "namenode/storage.h"

#include "common/log.h"
#include "common/system.h"
#include "journal/local_journal.h"
#include "namenode/image.h"

namespace tusk::namenode {
namespace {

constexpr std::string_view kRole = "namenode";
constexpr std::string_view kLogName = "namespace";

absl::Status Format(Disk& disk, const std::filesystem::path& folder, const Metadata& initial,
                    StorageIdentity& identity) {
  identity = {.role = std::string(kRole),
              .cluster_id = "CID-" + RandomUuid(),
              .block_pool = "BP-" + RandomUuid(),
              .uuid = RandomUuid(),
              .formatting = true};
  // An interrupted start may have made the folder without syncing its name.
  RETURN_IF_ERROR(disk.SyncDirectory(folder.parent_path()));
  RETURN_IF_ERROR(WriteStorageIdentity(disk, folder, identity));
  ASSIGN_OR_RETURN(const auto log, journal::MakeLocalJournal(disk, folder)->Create(kLogName));
  RETURN_IF_ERROR(log->WriteSnapshot(
      0, [&](const journal::RecordSink& sink) { return WriteImage(initial, sink); }));
  identity.formatting = false;
  RETURN_IF_ERROR(WriteStorageIdentity(disk, folder, identity));
  LogInfo("formatted {} for the new cluster {}", folder.native(), identity.cluster_id);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Storage> OpenStorage(Disk& disk, const std::filesystem::path& folder,
                                    const Metadata& initial) {
  Storage storage;
  RETURN_IF_ERROR(disk.MakeDirectories(folder));
  ASSIGN_OR_RETURN(storage.lock, LockDirectory(folder));
  ASSIGN_OR_RETURN(const auto identity, ReadStorageIdentity(disk, folder, kRole));
  if (identity && !identity->formatting) {
    storage.identity = *identity;
    // Or a power loss could bring back an identity that says the format is unfinished.
    RETURN_IF_ERROR(disk.SyncDirectory(folder));
  } else {
    RETURN_IF_ERROR(Format(disk, folder, initial, storage.identity));
  }
  auto log = journal::MakeLocalJournal(disk, folder)->Open(kLogName);
  if (Is(log.status(), ErrorKind::kNotFound)) {
    return Error(ErrorKind::kCorrupt, "{}; restore {} from a backup", log.status(),
                 folder.native());
  }
  ASSIGN_OR_RETURN(storage.log, std::move(log));
  return storage;
}

}  // namespace tusk::namenode
