#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "common/disk.h"

namespace tusk::test {

// A Disk over the real files under one folder, which knows what has been synced. It can write out
// what a power loss would leave, and it can fail. It never really syncs, so it is quick.
// Thread-safe. It keeps every synced byte in memory, and must outlive its files.
class PowerLossDisk : public Disk {
 public:
  enum class Fault {
    kNoSpace,  // That one operation fails as kNoSpace. A write stores half of its bytes.
    kCrash,    // That operation and all later ones fail as kIo, and have no effect.
  };

  // `root` must exist, and all that it holds counts as synced. Paths outside it can only be read.
  explicit PowerLossDisk(const Path& root);
  ~PowerLossDisk() override;

  // Makes `destination` a copy of the root as it would be after a power loss at this instant: only
  // synced bytes, under synced names.
  void CopySurvivors(const Path& destination) const;
  // Likewise, but some unsynced sectors and directory entries survive too, as `seed` picks them.
  void CopyTornSurvivors(const Path& destination, uint64_t seed) const;

  // Arranges a fault at the operation that comes after `operations` more. Those that count are the
  // ones that change or sync something.
  void FailAfter(int64_t operations, Fault fault);
  // Cuts the power now: what survives no longer changes.
  void Crash();
  // Whether a fault has struck.
  bool has_failed() const;

  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) override;
  absl::Status Rename(const Path& from, const Path& to) override;
  absl::Status Remove(const Path& path) override;
  absl::Status MakeDirectory(const Path& path, unsigned mode) override;
  absl::Status SyncDirectory(const Path& path) override;
  absl::StatusOr<std::vector<DirectoryEntry>> List(const Path& path) override;
  absl::StatusOr<FileInfo> Stat(const Path& path) override;
  absl::StatusOr<DiskSpace> Space(const Path& path) override;

 private:
  struct State;
  class TrackedFile;
  std::unique_ptr<State> state_;
};

}  // namespace tusk::test
