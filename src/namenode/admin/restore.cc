#include "namenode/admin/restore.h"

#include <algorithm>
#include <limits>

#include "common/log.h"
#include "journal/log_folder.h"

namespace tusk::namenode {
namespace {

using Path = std::filesystem::path;

constexpr journal::TxId kEverything = std::numeric_limits<journal::TxId>::max();

// One folder's files, whatever state they are in.
class DamagedLog : public journal::History {
 public:
  explicit DamagedLog(const journal::LogFolder& folder) : folder_(folder) {}

  std::unique_ptr<journal::Reader> ReadFrom(journal::TxId first) override {
    return std::make_unique<journal::FolderReader>(folder_, first);
  }
  absl::StatusOr<std::vector<journal::TxId>> Snapshots() override { return folder_.Snapshots(); }
  absl::Status ReadSnapshot(journal::TxId id, const journal::RecordSink& sink) override {
    return folder_.ReadSnapshot(id, sink);
  }

 private:
  const journal::LogFolder& folder_;
};

// kCorrupt if a start would be refused for damage.
absl::Status TryToStart(const NameFolders& folders) {
  {
    ASSIGN_OR_RETURN(const LockedFolders locked, LockFolders(folders));
    if (!locked.identity) {
      return Error(ErrorKind::kNotFound, "the metadata folders are empty; restore from a backup");
    }
  }
  ASSIGN_OR_RETURN(const Storage storage, OpenStorage(folders, Metadata("", "", 0)));
  return LoadStorage(storage).status();
}

struct Yield {
  Path folder;
  LoadedMetadata loaded;
  journal::Epoch newest_epoch = 0;
  journal::TxId last_known_edit = 0;
};

Yield BestYield(Disk& disk, const std::vector<Path>& folders, std::vector<std::string>& report) {
  Yield best;
  for (const Path& path : folders) {
    const journal::LogFolder folder(disk, path / kLogName);
    const journal::LogFolder::Tail tail = folder.Survey();
    best.newest_epoch = std::max(best.newest_epoch, tail.lineage.epoch);
    best.last_known_edit = std::max({best.last_known_edit, tail.last, tail.shared});
    DamagedLog log(folder);
    absl::StatusOr<LoadedMetadata> loaded = LoadNewestImage(log, kEverything);
    if (!loaded.ok()) {
      report.push_back(fmt::format("{} yields nothing: {}", path.native(), loaded.status()));
      continue;
    }
    ReplayEdits(log, kEverything, *loaded).IgnoreError();  // It stops where the edits do.
    report.push_back(fmt::format("{} yields image {} and the edits through {}", path.native(),
                                 loaded->image_id, loaded->last_edit));
    if (best.loaded.metadata != nullptr && loaded->last_edit <= best.loaded.last_edit) continue;
    best.folder = path;
    best.loaded = *std::move(loaded);
  }
  return best;
}

}  // namespace

absl::StatusOr<Path> Restore(const NameFolders& folders, const std::vector<Path>& sources) {
  Disk& disk = *folders.disk;
  std::vector<std::pair<journal::TxId, Path>> backups;
  for (const Path& source : sources) {
    const absl::StatusOr<std::vector<journal::TxId>> ids = journal::ListBackups(disk, source);
    if (!ids.ok()) backups.emplace_back(0, source);  // Reading it tells why, if it is no file.
    for (const journal::TxId id : ids.value_or(std::vector<journal::TxId>())) {
      backups.emplace_back(id, journal::BackupPath(source, id));
    }
  }
  std::ranges::sort(backups, std::greater());
  absl::Status failure =
      Error(ErrorKind::kNotFound, "{} has no fsimage_* file", sources.front().native());
  for (const auto& [id, path] : backups) {
    journal::BackupLabel label;
    const absl::StatusOr<std::unique_ptr<Metadata>> metadata =
        ReadImage([&, &file = path](const journal::RecordSink& sink) {
          ASSIGN_OR_RETURN(label, journal::ReadBackup(disk, file, sink));
          return absl::OkStatus();
        });
    if (metadata.ok()) {
      RETURN_IF_ERROR(FormatStorage(folders, label, RecordsOf(**metadata)).status());
      return path;
    }
    failure = metadata.status();
    if (path != backups.back().second) LogWarning("trying another backup, because {}", failure);
  }
  return WithContext(failure, "there is no backup to restore");
}

absl::StatusOr<std::vector<std::string>> Salvage(const NameFolders& folders) {
  absl::Status start = TryToStart(folders);
  if (start.ok()) return std::vector<std::string>{"The metadata is intact, and needs no salvage."};
  if (!Is(start, ErrorKind::kCorrupt)) return start;

  Disk& disk = *folders.disk;
  ASSIGN_OR_RETURN(const LockedFolders locked, LockFolders(folders));
  std::vector<std::string> report;
  const Yield best = BestYield(disk, locked.reachable, report);
  if (best.loaded.metadata == nullptr) {
    return Error(ErrorKind::kCorrupt, "{}; restore from a backup", fmt::join(report, "; "));
  }
  const journal::TxId last = best.loaded.last_edit;
  const journal::LogFolder fresh(disk, best.folder / fmt::format("{}.new", kLogName));
  RETURN_IF_ERROR(disk.RemoveTree(fresh.path()));
  RETURN_IF_ERROR(fresh.Format(best.newest_epoch + 1, last, RecordsOf(*best.loaded.metadata)));
  // The best goes last, so that no start finds a worse log alone.
  std::vector<Path> old = locked.reachable;
  std::ranges::stable_partition(old, [&](const Path& path) { return path != best.folder; });
  for (const Path& path : old) {
    if (!disk.Exists(path / kLogName)) continue;
    ASSIGN_OR_RETURN(const Path kept,
                     journal::LogFolder(disk, path / kLogName).SetAside("damaged"));
    report.push_back(fmt::format("Kept the original as {}", kept.native()));
  }
  RETURN_IF_ERROR(disk.Rename(fresh.path(), best.folder / kLogName));
  RETURN_IF_ERROR(disk.SyncDirectory(best.folder));
  report.push_back(fmt::format("Salvaged the namespace as of edit {}.", last));
  if (best.last_known_edit > last) {
    report.push_back(fmt::format("Gave up edits {} to {}; `hdfs oev` shows those that can be read.",
                                 last + 1, best.last_known_edit));
  }
  return report;
}

}  // namespace tusk::namenode
