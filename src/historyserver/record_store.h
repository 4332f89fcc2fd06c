#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "common/clock.h"
#include "common/disk.h"
#include "yarn/records.h"

namespace tusk::historyserver {

// A durable file for each application: a summary, which is also kept in memory, and the details.
// Not thread-safe.
class RecordStore {
 public:
  struct Entry {
    std::string summary;
    int64_t stored_millis = 0;
    int64_t bytes = 0;
  };
  struct Limits {
    Duration age;
    int64_t bytes;
  };

  // A file that cannot be read is logged, and left alone.
  static absl::StatusOr<RecordStore> Open(Disk& disk, const std::filesystem::path& folder);

  // Replaces any earlier record.
  absl::Status Put(const yarn::ApplicationId& id, std::string summary, std::string_view details,
                   int64_t now_millis);
  // Of an id in entries().
  absl::StatusOr<std::string> Details(const yarn::ApplicationId& id) const;
  const std::map<yarn::ApplicationId, Entry>& entries() const { return entries_; }

  // Removes what is too old, and then the oldest until the rest fit.
  absl::Status Trim(const Limits& limits, int64_t now_millis);

 private:
  RecordStore(Disk& disk, std::filesystem::path folder)
      : disk_(&disk), folder_(std::move(folder)) {}

  absl::StatusOr<Entry> Load(const std::filesystem::path& path) const;

  Disk* disk_;
  std::filesystem::path folder_;
  std::map<yarn::ApplicationId, Entry> entries_;
};

}  // namespace tusk::historyserver
