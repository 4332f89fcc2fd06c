// A file of records that is valid only when whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "common/disk.h"
#include "journal/record_file.h"

namespace tusk::journal {

// Of files that are still being written.
inline constexpr std::string_view kTemporarySuffix = ".tmp";
// Removes those that a crash left. Nothing else may be writing in the folder.
absl::Status RemoveTemporaries(Disk& disk, const std::filesystem::path& folder);

// Writes the file durably or not at all. After an error it must be destroyed. Not thread-safe.
class SnapshotWriter {
 public:
  static absl::StatusOr<std::unique_ptr<SnapshotWriter>> Start(Disk& disk,
                                                               const std::filesystem::path& path,
                                                               std::string_view magic,
                                                               const FileHeader& header);
  // Without a Commit, removes what was written.
  ~SnapshotWriter();

  absl::Status Add(std::string_view record);
  absl::Status Commit();

 private:
  SnapshotWriter(Disk& disk, std::filesystem::path path, std::unique_ptr<File> file, uint32_t salt)
      : disk_(disk), path_(std::move(path)), file_(std::move(file)), salt_(salt) {}

  absl::Status Write(std::string_view bytes);
  absl::Status Flush();

  Disk& disk_;
  const std::filesystem::path path_;
  std::unique_ptr<File> file_;  // Null once it has its name.
  const uint32_t salt_;
  BatchBuilder batch_;
  int64_t size_ = 0;
  int64_t records_ = 0;
};

// Passes on all the records of a file that a SnapshotWriter made, and that has just been opened.
absl::Status ReadSnapshotFile(RecordFileReader& reader, const RecordSink& sink);

}  // namespace tusk::journal
