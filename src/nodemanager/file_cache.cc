#include "nodemanager/file_cache.h"

#include <algorithm>

namespace tusk::nodemanager {
namespace {

namespace stdfs = std::filesystem;

int64_t BytesUnder(const Path& path) {
  std::error_code error;
  const stdfs::file_status status = stdfs::symlink_status(path, error);
  if (stdfs::is_regular_file(status)) {
    const uintmax_t size = stdfs::file_size(path, error);
    return error ? 0 : static_cast<int64_t>(size);
  }
  if (!stdfs::is_directory(status)) return 0;
  int64_t bytes = 0;
  for (const Path& entry : Entries(path)) bytes += BytesUnder(entry);
  return bytes;
}

}  // namespace

FileCache::FileCache(LocalStorage& storage, int64_t target_bytes)
    : storage_(storage), target_bytes_(target_bytes) {
  for (const Path& left : storage_.CachedPaths()) {
    // What is partial, or unpacked, is never trusted after a restart.
    if (left.has_extension()) {
      storage_.Discard(left);
      continue;
    }
    Entry& entry = EntryAt(left);
    std::error_code ignored;
    entry.last_use = stdfs::last_write_time(left, ignored);
    entry.bytes = BytesUnder(left);
    total_bytes_ += entry.bytes;
  }
  Evict();
}

absl::StatusOr<std::shared_ptr<LocalFile>> FileCache::Hold(const std::string& user,
                                                           const std::string& sha256,
                                                           const yarn::ApplicationId& application) {
  ASSIGN_OR_RETURN(const std::vector<Path> folders, storage_.GoodCacheFolders(user));
  const std::lock_guard lock(mutex_);
  Path path = folders[std::hash<std::string>()(sha256) % folders.size()] / sha256;
  for (const Path& folder : folders) {
    if (entries_.contains(folder / sha256)) path = folder / sha256;
  }
  Entry& entry = EntryAt(path);
  entry.last_use = stdfs::file_time_type::clock::now();
  if (entry.holders.insert(application).second) {
    held_[application].push_back(path);
    std::error_code ignored;
    stdfs::last_write_time(path, entry.last_use, ignored);
  }
  return entry.file;
}

void FileCache::Measure(const LocalFile& file) {
  const int64_t bytes = BytesUnder(file.path) + BytesUnder(file.UnpackedPath());
  const std::lock_guard lock(mutex_);
  total_bytes_ += bytes - std::exchange(entries_.at(file.path).bytes, bytes);
  Evict();
}

void FileCache::Release(const yarn::ApplicationId& application) {
  const std::lock_guard lock(mutex_);
  const auto held = held_.extract(application);
  if (held.empty()) return;
  for (const Path& path : held.mapped()) entries_.at(path).holders.erase(application);
  Evict();
}

FileCache::Entry& FileCache::EntryAt(const Path& path) {
  Entry& entry = entries_[path];
  if (entry.file == nullptr) (entry.file = std::make_shared<LocalFile>())->path = path;
  return entry;
}

void FileCache::Evict() {
  if (total_bytes_ <= target_bytes_) return;
  std::vector<const Entry*> idle;
  for (const auto& [path, entry] : entries_) {
    if (entry.holders.empty()) idle.push_back(&entry);
  }
  std::ranges::sort(idle, {}, &Entry::last_use);
  for (const Entry* entry : idle) {
    if (total_bytes_ <= target_bytes_) return;
    const std::shared_ptr<LocalFile> file = entry->file;
    storage_.Discard(file->path);
    storage_.Discard(file->UnpackedPath());
    total_bytes_ -= entry->bytes;
    entries_.erase(file->path);
  }
}

}  // namespace tusk::nodemanager
