#pragma once

#include <cstdint>
#include <vector>

#include "datanode/volume.h"

namespace tusk::datanode {

// A volume's record of when each of its replicas was last verified. It is never synced, since a
// lost entry costs only an early scan. docs/datanode.md gives the format. Not thread-safe.
class ScanLog {
 public:
  struct Entry {
    int64_t block_id = 0;
    int64_t verified_millis = 0;  // Since 1970, or 0 for never.
  };

  explicit ScanLog(const Volume& volume) : disk_(volume.disk()), path_(volume.StatePath("scans")) {}

  // An entry for each of `block_ids`. Forgets the other blocks once they make up half of the file.
  std::vector<Entry> Load(const std::vector<int64_t>& block_ids);
  absl::Status Append(const Entry& entry);

 private:
  Disk& disk_;
  const Volume::Path path_;
};

}  // namespace tusk::datanode
