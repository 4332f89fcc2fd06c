#include "journal/snapshot_file.h"

#include <limits>

#include "common/bytes.h"

namespace tusk::journal {
namespace {

constexpr size_t kBatchBytes = 128 * kKiB;

}  // namespace

absl::Status RemoveTemporaries(Disk& disk, const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries, disk.List(folder));
  for (const DirectoryEntry& entry : entries) {
    if (entry.name.ends_with(kTemporarySuffix)) RETURN_IF_ERROR(disk.Remove(folder / entry.name));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<SnapshotWriter>> SnapshotWriter::Start(
    Disk& disk, const std::filesystem::path& path, std::string_view magic,
    const FileHeader& header) {
  ASSIGN_OR_RETURN(
      std::unique_ptr<File> file,
      disk.Open(fmt::format("{}{}", path.native(), kTemporarySuffix), OpenMode::kOverwrite));
  std::unique_ptr<SnapshotWriter> writer(
      new SnapshotWriter(disk, path, std::move(file), header.salt));
  RETURN_IF_ERROR(writer->Write(header.Encode(magic)));
  return writer;
}

SnapshotWriter::~SnapshotWriter() {
  if (file_ != nullptr) disk_.Remove(file_->path()).IgnoreError();
}

absl::Status SnapshotWriter::Add(std::string_view record) {
  batch_.Add(record);
  return batch_.size() < kBatchBytes ? absl::OkStatus() : Flush();
}

absl::Status SnapshotWriter::Commit() {
  if (batch_.count() > 0) RETURN_IF_ERROR(Flush());
  RETURN_IF_ERROR(Flush());  // An empty batch marks the end.
  RETURN_IF_ERROR(file_->Sync());
  RETURN_IF_ERROR(disk_.Rename(file_->path(), path_));
  file_ = nullptr;
  return disk_.SyncDirectory(path_.parent_path());
}

absl::Status SnapshotWriter::Write(std::string_view bytes) {
  RETURN_IF_ERROR(file_->WriteAt(size_, bytes));
  // Or the sync at the end would hold up the log's own syncs.
  file_->StartWriteback(size_, bytes.size());
  size_ += bytes.size();
  return absl::OkStatus();
}

absl::Status SnapshotWriter::Flush() {
  RETURN_IF_ERROR(Write(batch_.Finish(records_, salt_)));
  records_ += batch_.count();
  batch_.Clear();
  return absl::OkStatus();
}

absl::Status ReadSnapshotFile(RecordFileReader& reader, const RecordSink& sink) {
  for (int64_t records = 0;;) {
    ASSIGN_OR_RETURN(const std::optional<Batch> batch, reader.Next(records));
    if (!batch) return reader.Damage();
    if (batch->count == 0) return absl::OkStatus();
    RETURN_IF_ERROR(batch->Visit(1, std::numeric_limits<TxId>::max(), sink));
    records = batch->last();
  }
}

}  // namespace tusk::journal
