#include "historyserver/record_store.h"

#include <algorithm>

#include "common/bytes.h"
#include "common/log.h"
#include "journal/snapshot_file.h"

namespace tusk::historyserver {
namespace {

// The header's id is when it was stored. The first record is the summary; the rest, joined, are the
// details.
constexpr std::string_view kMagic = "TUSKHIST";
constexpr size_t kPieceBytes = 64 * kKiB;

}  // namespace

absl::StatusOr<RecordStore> RecordStore::Open(Disk& disk, const std::filesystem::path& folder) {
  RETURN_IF_ERROR(disk.MakeDirectories(folder));
  RETURN_IF_ERROR(journal::RemoveTemporaries(disk, folder));
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> files, disk.List(folder));
  RecordStore store(disk, folder);
  for (const DirectoryEntry& file : files) {
    const absl::StatusOr<yarn::ApplicationId> id = yarn::ParseApplicationId(file.name);
    if (!id.ok()) continue;
    if (absl::StatusOr<Entry> entry = store.Load(folder / file.name); entry.ok()) {
      store.entries_[*id] = *std::move(entry);
    } else {
      LogWarning("leaving out {}: {}", *id, entry.status());
    }
  }
  return store;
}

absl::StatusOr<RecordStore::Entry> RecordStore::Load(const std::filesystem::path& path) const {
  ASSIGN_OR_RETURN(const FileInfo info, disk_->Stat(path));
  ASSIGN_OR_RETURN(auto reader, journal::RecordFileReader::Open(*disk_, path, kMagic));
  ASSIGN_OR_RETURN(const std::optional<journal::Batch> first, reader.Next(0));
  if (!first) return reader.Damage();
  Entry entry{.stored_millis = reader.header().id, .bytes = info.size};
  RETURN_IF_ERROR(first->Visit(1, 1, [&](std::string_view summary) {
    entry.summary = summary;
    return absl::OkStatus();
  }));
  return entry;
}

absl::Status RecordStore::Put(const yarn::ApplicationId& id, std::string summary,
                              std::string_view details, int64_t now_millis) {
  const std::filesystem::path path = folder_ / id.ToString();
  ASSIGN_OR_RETURN(const auto writer,
                   journal::SnapshotWriter::Start(*disk_, path, kMagic,
                                                  journal::FileHeader::New(now_millis, 0)));
  RETURN_IF_ERROR(writer->Add(summary));
  for (size_t start = 0; start < details.size(); start += kPieceBytes) {
    RETURN_IF_ERROR(writer->Add(details.substr(start, kPieceBytes)));
  }
  RETURN_IF_ERROR(writer->Commit());
  ASSIGN_OR_RETURN(const FileInfo info, disk_->Stat(path));
  entries_[id] = {std::move(summary), now_millis, info.size};
  return absl::OkStatus();
}

absl::StatusOr<std::string> RecordStore::Details(const yarn::ApplicationId& id) const {
  ASSIGN_OR_RETURN(auto reader,
                   journal::RecordFileReader::Open(*disk_, folder_ / id.ToString(), kMagic));
  std::string details;
  bool is_summary = true;
  RETURN_IF_ERROR(journal::ReadSnapshotFile(reader, [&](std::string_view record) {
    if (!std::exchange(is_summary, false)) details += record;
    return absl::OkStatus();
  }));
  return details;
}

absl::Status RecordStore::Trim(const Limits& limits, int64_t now_millis) {
  std::vector<std::pair<int64_t, yarn::ApplicationId>> by_age;
  int64_t bytes = 0;
  for (const auto& [id, entry] : entries_) {
    by_age.emplace_back(entry.stored_millis, id);
    bytes += entry.bytes;
  }
  std::ranges::sort(by_age);
  for (const auto& [stored_millis, id] : by_age) {
    if (bytes <= limits.bytes && now_millis - stored_millis <= ToMillis(limits.age)) break;
    const absl::Status removed = disk_->Remove(folder_ / id.ToString());
    if (!Is(removed, ErrorKind::kNotFound)) RETURN_IF_ERROR(removed);
    bytes -= entries_.extract(id).mapped().bytes;
  }
  return absl::OkStatus();
}

}  // namespace tusk::historyserver
