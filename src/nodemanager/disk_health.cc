#include "nodemanager/disk_health.h"

#include <algorithm>

#include "common/bytes.h"
#include "common/keys/nodemanager.h"
#include "common/log.h"
#include "common/text.h"

namespace tusk::nodemanager {
namespace {

absl::StatusOr<DiskSpace> Probe(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file, OpenScratchFile(folder));
  RETURN_IF_ERROR(file->WriteAt(0, "probe"));
  return RealDisk().Space(folder);
}

}  // namespace

DiskLimits DiskLimits::From(const Configuration& configuration) {
  return {configuration.Get(keys::kDiskMaxUtilization),
          configuration.Get(keys::kDiskMinFreeMb) * kMiB,
          configuration.Get(keys::kMinHealthyDisks)};
}

std::string Fullness(const DiskSpace& space, const DiskLimits& limits, bool was_bad) {
  if (space.capacity == 0) return "";  // Some file systems do not say.
  const double free = static_cast<double>(space.available) * (was_bad ? 0.9 : 1);
  if (free < static_cast<double>(limits.min_free_bytes)) {
    return fmt::format("its disk has under {} free ({})", FormatBytes(limits.min_free_bytes),
                       keys::kDiskMinFreeMb.name());
  }
  if (100 * (1 - free / static_cast<double>(space.capacity)) <= limits.max_percent) return "";
  return fmt::format("its disk is over {}% full ({})", limits.max_percent,
                     keys::kDiskMaxUtilization.name());
}

FolderHealth::FolderHealth(std::string purpose, std::vector<std::filesystem::path> folders,
                           const DiskLimits& limits)
    : purpose_(std::move(purpose)),
      folders_(std::move(folders)),
      limits_(limits),
      faults_(folders_.size()) {}

void FolderHealth::Check() {
  for (size_t i = 0; i < folders_.size(); ++i) {
    const absl::StatusOr<DiskSpace> space = Probe(folders_[i]);
    const std::lock_guard lock(mutex_);
    const bool was_bad = !faults_[i].empty();
    faults_[i] =
        space.ok() ? Fullness(*space, limits_, was_bad) : std::string(MessageOf(space.status()));
    if (was_bad && faults_[i].empty()) LogInfo("{} is good again", folders_[i].string());
    if (!was_bad && !faults_[i].empty()) {
      LogWarning("{} gets no new work: {}", folders_[i].string(), faults_[i]);
    }
  }
}

absl::StatusOr<std::vector<std::filesystem::path>> FolderHealth::Good() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::filesystem::path> good;
  for (size_t i = 0; i < folders_.size(); ++i) {
    if (faults_[i].empty()) good.push_back(folders_[i]);
  }
  if (good.empty()) return MakeError(ErrorKind::kIo, Describe());
  return good;
}

std::string FolderHealth::Illness() const {
  const std::lock_guard lock(mutex_);
  const auto good = static_cast<double>(std::ranges::count(faults_, ""));
  const double needed = std::max(1.0, limits_.min_good_share * static_cast<double>(faults_.size()));
  return good >= needed ? "" : Describe();
}

std::string FolderHealth::Describe() const {
  std::string text = fmt::format("too few {} folders are good", purpose_);
  for (size_t i = 0; i < folders_.size(); ++i) {
    if (!faults_[i].empty()) text += fmt::format("; {}: {}", folders_[i].string(), faults_[i]);
  }
  return text;
}

}  // namespace tusk::nodemanager
