#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "common/executor.h"
#include "common/unique_fd.h"
#include "yarn/records.h"

namespace tusk::nodemanager {

using Path = std::filesystem::path;

// A NodeManager's folders. Thread-safe. Nothing in them but the identity needs to survive a crash,
// so nothing else is synced. Each local folder holds:
//
//   identity
//   usercache/<user>/filecache/<SHA-256>
//   usercache/<user>/appcache/<application>/<container>/
//   trash/
class LocalStorage {
 public:
  // Locks the folders, formats new ones, and discards what applications left in an earlier run.
  // Refuses, untouched, a folder that holds anything else.
  static absl::StatusOr<std::unique_ptr<LocalStorage>> Open(const Configuration& configuration);

  const std::string& uuid() const { return uuid_; }

  // One on each disk.
  std::vector<Path> ApplicationFolders(const std::string& user,
                                       const yarn::ApplicationId& id) const;
  Path WorkingFolder(const std::string& user, const yarn::ContainerId& id) const;
  Path LogFolder(const yarn::ContainerId& id) const;
  Path CacheFolder(const std::string& user) const;

  // Frees the name at once, and the space in the background. A missing path is fine.
  void Discard(const Path& path);

 private:
  void RemoveLater(const Path& path);

  std::vector<Path> roots_;
  std::vector<Path> log_roots_;
  std::vector<UniqueFd> locks_;
  std::string uuid_;
  Executor remover_;
};

// Makes missing parents too. Unlike Disk::MakeDirectories, it waits for no sync.
absl::Status MakeFolders(const Path& path);

}  // namespace tusk::nodemanager
