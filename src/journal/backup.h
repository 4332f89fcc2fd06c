// A backup is one snapshot in a file, "fsimage_<id>", with all that it takes to start a new log.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "journal/record_file.h"
#include "proto/admin.pb.h"

namespace tusk::journal {

inline constexpr std::string_view kBackupMagic = "TUSKBACK";

struct BackupLabel {
  pb::LogOwner owner;
  Epoch epoch = 0;
  TxId id = 0;
};

std::filesystem::path BackupPath(const std::filesystem::path& folder, TxId id);
// The ids of the backups in a folder, newest first.
absl::StatusOr<std::vector<TxId>> ListBackups(Disk& disk, const std::filesystem::path& folder);

// Durable and atomic.
absl::Status WriteBackup(Disk& disk, const std::filesystem::path& path, const BackupLabel& label,
                         const RecordSource& produce);
// Reads it all, so success shows that it is whole.
absl::StatusOr<BackupLabel> ReadBackup(Disk& disk, const std::filesystem::path& path,
                                       const RecordSink& sink);

}  // namespace tusk::journal
