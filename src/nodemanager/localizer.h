#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "fs/file_system.h"
#include "nodemanager/local_storage.h"

namespace tusk::nodemanager {

// Brings containers their files, fetching each once however many containers want it. A file with a
// content hash is kept for the user, across restarts; any other, for the application. Thread-safe.
class Localizer {
 public:
  struct Requester {
    std::string user;  // Files are read as this user.
    yarn::ApplicationId application;
    const std::atomic<bool>& cancelled;
  };

  Localizer(Configuration configuration, const LocalStorage& storage)
      : configuration_(std::move(configuration)), storage_(storage) {}

  // Makes `resource` appear at `name`, readable and executable. Blocks.
  absl::Status Localize(const pb::LocalResource& resource, const Requester& requester,
                        const Path& name);
  // Call it when the application's folders go.
  void Forget(const yarn::ApplicationId& application);

 private:
  struct Entry {
    Path path;
    std::mutex mutex;       // Held while fetching.
    bool verified = false;  // In this run. A crash may have cut an unsynced file short.
    bool unpacked = false;  // Likewise.
  };

  std::shared_ptr<Entry> EntryFor(const pb::LocalResource& resource, const Requester& requester);
  absl::StatusOr<fs::Location> Resolve(const std::string& user, const std::string& uri);
  bool HasHash(const Path& path, const std::string& sha256, const std::string& user);
  absl::Status Fetch(const pb::LocalResource& resource, const Requester& requester, const Path& to);

  const Configuration configuration_;
  const LocalStorage& storage_;

  std::mutex mutex_;
  std::map<std::string, fs::FileSystems> file_systems_;  // By user.
  std::map<Path, std::shared_ptr<Entry>> by_content_;
  std::map<yarn::ApplicationId, std::map<std::string, std::shared_ptr<Entry>>> by_application_;
};

}  // namespace tusk::nodemanager
