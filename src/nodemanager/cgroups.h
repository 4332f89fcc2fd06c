// The kernel's limits on containers' memory and CPU, in both versions of cgroups.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/unique_fd.h"
#include "yarn/records.h"

namespace tusk::nodemanager {

// One cgroup in one hierarchy, and which of the two controllers it has.
struct CgroupFolder {
  std::filesystem::path path;
  bool is_v2 = false;
  bool memory = false;
  bool cpu = false;
};

// A process's cgroups that have either controller, from its `cgroup` and `mountinfo` in /proc.
std::vector<CgroupFolder> FindCgroups(std::string_view membership, std::string_view mounts);
std::vector<CgroupFolder> OwnCgroups();

// One container's cgroups. Destroy it, which removes them, once its processes have gone.
class ContainerCgroup {
 public:
  ContainerCgroup() = default;
  ContainerCgroup(const ContainerCgroup&) = delete;
  ContainerCgroup& operator=(const ContainerCgroup&) = delete;
  ~ContainerCgroup();

  const std::vector<CgroupFolder>& folders() const { return folders_; }
  // For the keeper: see keeper.h.
  const std::vector<UniqueFd>& entrances() const { return entrances_; }
  // The peak in bytes, if the kernel has killed one of the processes at the memory limit.
  std::optional<int64_t> PeakIfKilled() const;

 private:
  friend class Cgroups;

  std::vector<CgroupFolder> folders_;
  std::vector<UniqueFd> entrances_;
  int64_t memory_limit_ = 0;
};

// A NodeManager's subtree, "tusk-containers-<random>", beneath each of its own cgroups. What it may
// not do is logged and done without. Thread-safe.
class Cgroups {
 public:
  struct Options {
    int64_t node_vcores = 1;
    int cores = 1;  // That those vcores stand for.
    bool limit_memory = true;
    bool strict_cpu = false;
  };

  // Removes the subtrees of NodeManagers that have died. With version 2 it may move this process
  // into a leaf, since a cgroup that has processes cannot pass controllers on.
  Cgroups(const std::vector<CgroupFolder>& own, const Options& options);
  ~Cgroups();

  std::unique_ptr<ContainerCgroup> Make(const yarn::ContainerId& id,
                                        const yarn::Resource& size) const;

 private:
  absl::Status MakeSubtree(const CgroupFolder& own);
  absl::Status Limit(const CgroupFolder& folder, const yarn::Resource& size) const;

  const Options options_;
  std::vector<CgroupFolder> subtrees_;
  std::vector<UniqueFd> locks_;  // An unlocked subtree is stale.
};

}  // namespace tusk::nodemanager
