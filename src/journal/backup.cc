#include "journal/backup.h"

#include "journal/snapshot_file.h"

namespace tusk::journal {
namespace {

constexpr std::string_view kPrefix = "fsimage_";

}  // namespace

std::filesystem::path BackupPath(const std::filesystem::path& folder, TxId id) {
  return NumberedPath(folder, kPrefix, id);
}

absl::StatusOr<std::vector<TxId>> ListBackups(Disk& disk, const std::filesystem::path& folder) {
  return ListNumbered(disk, folder, kPrefix);
}

absl::Status WriteBackup(Disk& disk, const std::filesystem::path& path, const BackupLabel& label,
                         const RecordSource& produce) {
  ASSIGN_OR_RETURN(
      const auto writer,
      SnapshotWriter::Start(disk, path, kBackupMagic, FileHeader::New(label.id, label.epoch)));
  RETURN_IF_ERROR(writer->Add(label.owner.SerializeAsString()));
  RETURN_IF_ERROR(produce([&](std::string_view record) { return writer->Add(record); }));
  return writer->Commit();
}

absl::StatusOr<BackupLabel> ReadBackup(Disk& disk, const std::filesystem::path& path,
                                       const RecordSink& sink) {
  ASSIGN_OR_RETURN(RecordFileReader reader, RecordFileReader::Open(disk, path, kBackupMagic));
  BackupLabel label{.epoch = reader.header().epoch, .id = reader.header().id};
  bool has_owner = false;
  RETURN_IF_ERROR(ReadSnapshotFile(reader, [&](std::string_view record) {
    if (std::exchange(has_owner, true)) return sink(record);
    return label.owner.ParseFromArray(record.data(), record.size()) ? absl::OkStatus()
                                                                    : reader.Damage();
  }));
  return label;
}

}  // namespace tusk::journal
