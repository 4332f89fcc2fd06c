#pragma once

#include <filesystem>
#include <set>

#include "datanode/volume.h"

namespace tusk::datanode {

// Tells a new disk from the mount point of an absent one, since both look like an empty folder. It
// knows the mount points in /etc/fstab, and those that the DataNode's volumes have been seen on,
// of which every volume keeps a list. Not thread-safe.
class MountGuard {
 public:
  // Takes in the volume's list, if it can be read.
  void Recall(const Volume& volume);
  // Notes where the volume is mounted now.
  void Learn(const Volume& volume);
  absl::Status Save(const Volume& volume) const;

  // Fails if the volume lies under a known mount point that has nothing mounted on it.
  absl::Status CheckMounted(const Volume& volume) const;

 private:
  std::set<std::filesystem::path> seen_;
};

}  // namespace tusk::datanode
