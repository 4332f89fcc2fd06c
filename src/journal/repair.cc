#include "journal/repair.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include "common/bytes.h"
#include "common/log.h"

namespace tusk::journal {
namespace {

constexpr size_t kCopyBytes = kMiB;

struct LogFile {
  std::string name;
  bool is_segment;
  bool is_newest_segment;
};

// Snapshots, and then segments from the oldest.
absl::StatusOr<std::vector<LogFile>> FilesOf(const LogFolder& folder) {
  ASSIGN_OR_RETURN(const std::vector<TxId> snapshots, folder.Snapshots());
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, folder.Segments());
  std::vector<LogFile> files;
  files.reserve(snapshots.size() + segments.size());
  for (const TxId id : snapshots) {
    files.push_back({folder.SnapshotPath(id).filename(), false, false});
  }
  for (size_t i = segments.size(); i-- > 0;) {
    files.push_back({folder.SegmentPath(segments[i]).filename(), true, i == 0});
  }
  return files;
}

// How much of a file can be read. Of two files with one salt, the shorter begins the longer.
struct Extent {
  uint32_t salt = 0;
  int64_t bytes = 0;
  bool is_damaged = true;

  friend bool operator==(const Extent&, const Extent&) = default;
};

Extent ExtentOf(const LogFolder& folder, const LogFile& file) {
  absl::StatusOr<RecordFileReader> reader = RecordFileReader::Open(
      folder.disk(), folder.path() / file.name, file.is_segment ? kSegmentMagic : kSnapshotMagic);
  if (!reader.ok()) return {};
  Extent extent{.salt = reader->header().salt};
  TxId last = file.is_segment ? reader->header().id - 1 : 0;
  bool has_end = file.is_segment;
  while (const std::optional<Batch> batch = reader->Next(last).value_or(std::nullopt)) {
    last = batch->last();
    has_end = has_end || batch->count == 0;
  }
  extent.bytes = reader->offset();
  extent.is_damaged = !has_end || reader->SkipToLaterBatch().value_or(0).has_value();
  return extent;
}

absl::Status CopyBytes(File& from, File& to) {
  std::string buffer(kCopyBytes, '\0');
  for (int64_t offset = 0;; offset += kCopyBytes) {
    ASSIGN_OR_RETURN(const size_t count, from.ReadAt(offset, buffer));
    RETURN_IF_ERROR(to.WriteAt(offset, {buffer.data(), count}));
    if (count < kCopyBytes) return to.Sync();
    to.StartWriteback(offset, count);
  }
}

// Atomic and durable.
absl::Status CopyFile(const LogFolder& from, const LogFolder& to, const std::string& name) {
  const std::filesystem::path temporary = to.path() / fmt::format("{}{}", name, kTemporarySuffix);
  ASSIGN_OR_RETURN(const auto original, from.disk().Open(from.path() / name, OpenMode::kRead));
  ASSIGN_OR_RETURN(const auto copy, to.disk().Open(temporary, OpenMode::kOverwrite));
  absl::Status status = CopyBytes(*original, *copy);
  if (status.ok()) status = to.disk().Rename(temporary, to.path() / name);
  if (status.ok()) return to.disk().SyncDirectory(to.path());
  to.disk().Remove(temporary).IgnoreError();
  return status;
}

absl::Status NoIntactCopy(std::span<const SurveyedFolder> copies) {
  ErrorKind kind = ErrorKind::kNotFound;
  std::vector<absl::Status> causes;
  for (const SurveyedFolder& copy : copies) {
    if (kind == ErrorKind::kNotFound) kind = KindOf(copy.tail.status);
    causes.push_back(copy.tail.status);
  }
  return Error(kind, "{}", fmt::join(causes, "; "));
}

}  // namespace

absl::StatusOr<size_t> ChooseNewest(std::span<const SurveyedFolder> copies) {
  const auto newest = std::ranges::max_element(copies, {}, [](const SurveyedFolder& copy) {
    return std::tuple(copy.tail.status.ok(), copy.tail.lineage.epoch, copy.tail.last);
  });
  const LogFolder::Tail& best = newest->tail;
  if (!best.status.ok()) return NoIntactCopy(copies);
  for (const auto& [folder, tail] : copies) {
    if (tail.lineage.epoch > best.lineage.epoch || (tail.lineage.epoch == best.lineage.epoch &&
                                                    !tail.status.ok() && tail.shared > best.last)) {
      return Error(ErrorKind::kCorrupt, "{} is intact but older than {}, and {}",
                   newest->folder->path().native(), folder->path().native(), tail.status);
    }
    if (!best.lineage.Includes(tail.lineage)) {
      return Error(ErrorKind::kInvalidArgument,
                   "{} (through record {}) and {} (through record {}) have each been written "
                   "without the other; move away the one to give up",
                   newest->folder->path().native(), best.last, folder->path().native(), tail.last);
    }
  }
  return newest - copies.begin();
}

absl::Status MendFrom(const LogFolder& twin, const LogFolder& folder) {
  ASSIGN_OR_RETURN(const std::vector<LogFile> files, FilesOf(twin));
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, folder.Segments());
  const std::string open = folder.SegmentPath(segments.empty() ? 0 : segments.front()).filename();
  for (const LogFile& file : files) {
    if (file.is_segment && file.name >= open) continue;
    if (ExtentOf(twin, file).bytes <= ExtentOf(folder, file).bytes) continue;
    LogWarning("{} is damaged or missing; copying it from {}", (folder.path() / file.name).native(),
               twin.path().native());
    RETURN_IF_ERROR(CopyFile(twin, folder, file.name));
  }
  return absl::OkStatus();
}

absl::Status CatchUp::CopyClosedFiles() { return Copy(/*with_open_segment=*/false); }

absl::Status CatchUp::Copy(bool with_open_segment) {
  ASSIGN_OR_RETURN(const std::vector<LogFile> wanted, FilesOf(source_));
  ASSIGN_OR_RETURN(const std::vector<LogFile> held, FilesOf(target_));
  // First, since lack of space may be why the target fell behind.
  for (const LogFile& file : held) {
    if (std::ranges::count(wanted, file.name, &LogFile::name) > 0) continue;
    RETURN_IF_ERROR(target_.disk().Remove(target_.path() / file.name));
  }
  for (const LogFile& file : wanted) {
    if (level_.contains(file.name) || (file.is_newest_segment && !with_open_segment)) continue;
    // What the target's newest segment shows may never have reached its disk.
    const auto own = std::ranges::find(held, file.name, &LogFile::name);
    bool is_level = own != held.end() && !own->is_newest_segment && !file.is_newest_segment;
    if (is_level) {
      const Extent original = ExtentOf(source_, file);
      const Extent copy = ExtentOf(target_, file);
      is_level = copy == original || (original.is_damaged && !copy.is_damaged);
    }
    if (!is_level) RETURN_IF_ERROR(CopyFile(source_, target_, file.name));
    level_.insert(file.name);
  }
  return target_.disk().SyncDirectory(target_.path());
}

absl::StatusOr<int64_t> CatchUp::BacklogBytes() const {
  ASSIGN_OR_RETURN(const std::vector<LogFile> wanted, FilesOf(source_));
  int64_t bytes = 0;
  for (const LogFile& file : wanted) {
    if (level_.contains(file.name)) continue;
    ASSIGN_OR_RETURN(const FileInfo info, source_.disk().Stat(source_.path() / file.name));
    bytes += info.size;
  }
  return bytes;
}

absl::Status CatchUp::Finish(const Lineage& lineage) {
  RETURN_IF_ERROR(Copy(/*with_open_segment=*/true));
  ASSIGN_OR_RETURN(const std::vector<TxId> segments, source_.Segments());
  return target_.WriteEpoch(lineage, segments.empty() ? 0 : segments.front());
}

}  // namespace tusk::journal
