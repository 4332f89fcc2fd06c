#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <vector>

#include "common/bytes.h"
#include "common/clock.h"
#include "common/disk.h"
#include "journal/journal.h"

namespace tusk::journal {

struct LocalJournalOptions {
  // A segment that has reached this size is followed by a new one. Purging frees whole segments.
  int64_t segment_bytes = 32 * kMiB;
  // How long one operation may take in one of several folders, before that folder is dropped.
  Duration patience = 10s;
  // How often each folder is checked, and the first wait before a dropped one is tried.
  Duration check_interval = 1s;
  // Called before a folder is filled from another. It makes the folder its owner's, or refuses it.
  std::function<absl::Status(Disk&, const std::filesystem::path&)> claim =
      [](Disk&, const std::filesystem::path&) { return absl::OkStatus(); };
};

// Keeps each log in a subfolder of `folder`. An open log locks its subfolder, needs `disk`, and may
// outlive the journal.
std::unique_ptr<Journal> MakeLocalJournal(Disk& disk, std::filesystem::path folder,
                                          LocalJournalOptions options = {});

// Likewise, with a whole copy of each log in each of `folders`. mirrors.h has the rules.
std::unique_ptr<Journal> MakeMirroredJournal(Disk& disk, std::vector<std::filesystem::path> folders,
                                             LocalJournalOptions options = {});

}  // namespace tusk::journal
