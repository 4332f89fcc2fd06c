#pragma once

#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>

#include "common/disk.h"

namespace tusk::test {

// A Disk in memory, for simulations that are too long for real files. Folders are durable at once.
// Not thread-safe.
class MemoryDisk : public Disk {
 public:
  explicit MemoryDisk(uint64_t seed) : random_(seed) {}

  // All changes fail after that many more, until LosePower.
  void FailAfter(int changes) { changes_left_ = changes; }
  bool has_failed() const { return changes_left_ == 0; }
  // Keeps what was synced, and some of the rest. No file may be open.
  void LosePower();

  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) override;
  absl::Status Rename(const Path& from, const Path& to) override;
  absl::Status Remove(const Path& path) override;
  absl::Status MakeDirectory(const Path& path, unsigned mode) override;
  absl::Status SyncDirectory(const Path& path) override;
  absl::StatusOr<std::vector<DirectoryEntry>> List(const Path& path) override;
  absl::StatusOr<FileInfo> Stat(const Path& path) override;
  absl::StatusOr<DiskSpace> Space(const Path& /*path*/) override { return DiskSpace(); }

 private:
  struct Contents;
  class MemoryFile;
  using Names = std::map<std::string, std::shared_ptr<Contents>>;
  struct Folder {
    Names names;
    Names synced;
  };

  absl::Status Change();

  std::mt19937_64 random_;
  std::map<std::string, Folder> folders_ = {{"/", {}}};
  int changes_left_ = -1;
};

}  // namespace tusk::test
