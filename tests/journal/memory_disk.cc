#include "tests/journal/memory_disk.h"

namespace tusk::test {
namespace {

absl::Status Missing(const std::filesystem::path& path) {
  return Error(ErrorKind::kNotFound, "{} is missing", path.native());
}

}  // namespace

struct MemoryDisk::Contents {
  // What a write replaced.
  struct Undo {
    size_t offset;
    size_t length;
    std::string before;
  };

  std::string bytes;
  size_t synced_size = 0;
  std::vector<Undo> unsynced;
};

class MemoryDisk::MemoryFile : public File {
 public:
  MemoryFile(MemoryDisk& disk, Path path, std::shared_ptr<Contents> contents)
      : disk_(disk), path_(std::move(path)), contents_(std::move(contents)) {}

  absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<char> buffer) override {
    const std::string& bytes = contents_->bytes;
    return offset < std::ssize(bytes) ? bytes.copy(buffer.data(), buffer.size(), offset) : 0;
  }
  absl::Status WriteAt(int64_t offset, std::string_view data) override {
    RETURN_IF_ERROR(disk_.Change());
    std::string& bytes = contents_->bytes;
    const auto at = static_cast<size_t>(offset);
    if (bytes.size() < at) bytes.resize(at);
    contents_->unsynced.push_back({at, data.size(), bytes.substr(at, data.size())});
    bytes.replace(at, data.size(), data);
    return absl::OkStatus();
  }
  absl::Status Truncate(int64_t size) override {
    RETURN_IF_ERROR(disk_.Change());
    contents_->bytes.resize(size);
    return absl::OkStatus();
  }
  absl::StatusOr<int64_t> Size() override { return std::ssize(contents_->bytes); }
  absl::Status Sync() override {
    RETURN_IF_ERROR(disk_.Change());
    contents_->unsynced.clear();
    contents_->synced_size = contents_->bytes.size();
    return absl::OkStatus();
  }
  void StartWriteback(int64_t /*offset*/, int64_t /*length*/) override {}
  int fd() const override { return -1; }
  const Path& path() const override { return path_; }

 private:
  MemoryDisk& disk_;
  const Path path_;
  const std::shared_ptr<Contents> contents_;
};

absl::Status MemoryDisk::Change() {
  if (has_failed()) return Error(ErrorKind::kIo, "the power is off");
  if (changes_left_ > 0) --changes_left_;
  return absl::OkStatus();
}

void MemoryDisk::LosePower() {
  changes_left_ = -1;
  for (auto& [path, folder] : folders_) {
    for (const auto& [name, contents] : folder.names) {
      if (random_() % 2 == 0) folder.synced[name] = contents;
    }
    std::erase_if(folder.synced, [&, &names = folder.names](const auto& entry) {
      return !names.contains(entry.first) && random_() % 2 == 0;
    });
    folder.names = folder.synced;
    for (const auto& [name, contents] : folder.names) {
      std::string& bytes = contents->bytes;
      for (; !contents->unsynced.empty(); contents->unsynced.pop_back()) {
        Contents::Undo& undo = contents->unsynced.back();
        if (random_() % 4 == 0 || undo.offset + undo.length > bytes.size()) continue;
        const size_t kept = random_() % (undo.length + 1);
        undo.before.resize(undo.length);
        bytes.replace(undo.offset + kept, undo.length - kept, undo.before, kept);
      }
      if (random_() % 2 == 0) bytes.resize(std::min(bytes.size(), contents->synced_size));
      contents->synced_size = bytes.size();
    }
  }
}

absl::StatusOr<std::unique_ptr<File>> MemoryDisk::Open(const Path& path, OpenMode mode) {
  const auto folder = folders_.find(path.parent_path());
  if (folder == folders_.end()) return Missing(path);
  Names& names = folder->second.names;
  if (mode == OpenMode::kOverwrite || mode == OpenMode::kCreateNew) {
    RETURN_IF_ERROR(Change());
    names[path.filename()] = std::make_shared<Contents>();
  }
  const auto found = names.find(path.filename());
  if (found == names.end()) return Missing(path);
  return std::make_unique<MemoryFile>(*this, path, found->second);
}

absl::Status MemoryDisk::Rename(const Path& from, const Path& to) {
  RETURN_IF_ERROR(Change());
  auto entry = folders_.at(from.parent_path()).names.extract(from.filename());
  if (entry.empty()) return Missing(from);
  folders_.at(to.parent_path()).names[to.filename()] = entry.mapped();
  return absl::OkStatus();
}

absl::Status MemoryDisk::Remove(const Path& path) {
  RETURN_IF_ERROR(Change());
  const bool was_there = folders_.at(path.parent_path()).names.erase(path.filename()) > 0;
  return was_there ? absl::OkStatus() : Missing(path);
}

absl::Status MemoryDisk::MakeDirectory(const Path& path, unsigned /*mode*/) {
  RETURN_IF_ERROR(Change());
  if (!folders_.contains(path.parent_path())) return Missing(path.parent_path());
  if (folders_.try_emplace(path).second) return absl::OkStatus();
  return Error(ErrorKind::kAlreadyExists, "{} exists", path.native());
}

absl::Status MemoryDisk::SyncDirectory(const Path& path) {
  RETURN_IF_ERROR(Change());
  Folder& folder = folders_.at(path);
  folder.synced = folder.names;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<DirectoryEntry>> MemoryDisk::List(const Path& path) {
  const auto folder = folders_.find(path);
  if (folder == folders_.end()) return Missing(path);
  std::vector<DirectoryEntry> entries;
  for (const auto& [name, contents] : folder->second.names) entries.push_back({name});
  return entries;
}

absl::StatusOr<FileInfo> MemoryDisk::Stat(const Path& path) {
  if (folders_.contains(path)) return FileInfo{.is_directory = true};
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file, Open(path, OpenMode::kRead));
  return FileInfo{.size = *file->Size()};
}

}  // namespace tusk::test
