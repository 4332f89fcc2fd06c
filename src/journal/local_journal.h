#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "common/bytes.h"
#include "common/disk.h"
#include "journal/journal.h"

namespace tusk::journal {

struct LocalJournalOptions {
  // A segment that has reached this size is followed by a new one. Purging frees whole segments.
  int64_t segment_bytes = 32 * kMiB;
};

// Keeps each log in a subfolder of `folder`. An open log locks its subfolder, needs `disk`, and may
// outlive the journal.
std::unique_ptr<Journal> MakeLocalJournal(Disk& disk, std::filesystem::path folder,
                                          LocalJournalOptions options = {});

}  // namespace tusk::journal
