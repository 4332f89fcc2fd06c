#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "nodemanager/local_storage.h"

namespace tusk::nodemanager {

// A localized file, and beside it what it unpacks to.
struct LocalFile {
  Path UnpackedPath() const { return path.string() + ".unpacked"; }

  Path path;
  std::mutex mutex;       // Held while fetching.
  bool verified = false;  // In this run. A crash may have cut an unsynced file short.
  bool unpacked = false;  // Likewise.
};

// Keeps users' files, by content hash, within a total size. The least recently used go first, but
// none while an application holds it. Thread-safe.
class FileCache {
 public:
  // Takes in what an earlier run left.
  FileCache(LocalStorage& storage, int64_t target_bytes);

  // The file's place on a good disk, which may be empty yet. `application` holds it until Release.
  absl::StatusOr<std::shared_ptr<LocalFile>> Hold(const std::string& user,
                                                  const std::string& sha256,
                                                  const yarn::ApplicationId& application);
  // Call it after writing to a held file's place.
  void Measure(const LocalFile& file);
  void Release(const yarn::ApplicationId& application);

 private:
  struct Entry {
    std::shared_ptr<LocalFile> file;
    int64_t bytes = 0;
    std::filesystem::file_time_type last_use;  // Also the file's time, for the next run.
    std::set<yarn::ApplicationId> holders;
  };

  // These need the lock.
  Entry& EntryAt(const Path& path);
  void Evict();

  LocalStorage& storage_;
  const int64_t target_bytes_;
  std::mutex mutex_;
  std::map<Path, Entry> entries_;
  std::map<yarn::ApplicationId, std::vector<Path>> held_;
  int64_t total_bytes_ = 0;
};

}  // namespace tusk::nodemanager
