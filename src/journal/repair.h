// Choosing among the copies of a log, and making one like another.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "journal/log_folder.h"

namespace tusk::journal {

struct SurveyedFolder {
  const LogFolder* folder;
  LogFolder::Tail tail;
};

// The index of the intact copy that has every committed record that any of them is known to have
// had. If there is none, an error that names the copies at fault: kNotFound if none has a log.
absl::StatusOr<size_t> ChooseNewest(std::span<const SurveyedFolder> copies);

// Gives `folder` each snapshot and closed segment of which `twin`, a copy with the same lineage,
// has more intact.
absl::Status MendFrom(const LogFolder& twin, const LogFolder& folder);

// Brings a copy level with another, which may be in use meanwhile. Not thread-safe.
class CatchUp {
 public:
  // Both must outlive it. The target's folder exists, and is marked stale unless it is intact and
  // has the source's lineage and newest segment.
  CatchUp(const LogFolder& source, const LogFolder& target) : source_(source), target_(target) {}

  // Copies the snapshots and closed segments that the target lacks or has damaged.
  absl::Status CopyClosedFiles();
  // How much Finish would have to copy.
  absl::StatusOr<int64_t> BacklogBytes() const;
  // Copies the rest and ends the staleness. Nothing may change the source meanwhile.
  absl::Status Finish(const Lineage& lineage);

 private:
  absl::Status Copy(bool with_open_segment);

  const LogFolder& source_;
  const LogFolder& target_;
  std::set<std::string> level_;  // The closed files that need nothing more.
};

}  // namespace tusk::journal
