#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "common/disk.h"

namespace tusk::nodemanager {

struct DiskLimits {
  static DiskLimits From(const Configuration& configuration);

  double max_percent = 100;
  int64_t min_free_bytes = 0;
  double min_good_share = 0;
};

// Why a disk is too full for new work, or "". One that `was_bad` needs a margin, so as not to flap.
std::string Fullness(const DiskSpace& space, const DiskLimits& limits, bool was_bad);

// Which of some folders, all for one purpose, may be given new work. Thread-safe.
class FolderHealth {
 public:
  // `purpose` is for messages. All are good until the first Check.
  FolderHealth(std::string purpose, std::vector<std::filesystem::path> folders,
               const DiskLimits& limits);

  // Writes to each folder, and measures its disk. One call at a time.
  void Check();

  const std::vector<std::filesystem::path>& all() const { return folders_; }
  // Never empty: with no good folder, it is the Illness.
  absl::StatusOr<std::vector<std::filesystem::path>> Good() const;
  // Empty while enough of them are good.
  std::string Illness() const;

 private:
  std::string Describe() const;  // Needs the lock.

  const std::string purpose_;
  const std::vector<std::filesystem::path> folders_;
  const DiskLimits limits_;
  mutable std::mutex mutex_;
  std::vector<std::string> faults_;  // Of each folder; empty for a good one.
};

}  // namespace tusk::nodemanager
