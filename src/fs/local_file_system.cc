#include "fs/local_file_system.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>

#include "common/bytes.h"
#include "common/disk.h"
#include "common/system.h"
#include "common/unique_fd.h"
#include "fs/paths.h"

namespace tusk::fs {
namespace {

// Hadoop's figure for local files, which sets the size of their splits.
constexpr int64_t kLocalBlockSize = 32 * kMiB;
constexpr size_t kWriteBufferBytes = 64 * kKiB;

class LocalReader : public Reader {
 public:
  static absl::StatusOr<std::unique_ptr<Reader>> Make(UniqueFd fd, std::string name) {
    struct stat info{};
    if (!fd.valid() || fstat(fd.get(), &info) != 0) return ErrnoError("cannot open {}", name);
    if (S_ISDIR(info.st_mode)) {
      return Error(ErrorKind::kIsDirectory, "cannot read {}: it is a folder", name);
    }
    return std::make_unique<LocalReader>(std::move(fd), std::move(name), info.st_size);
  }

  LocalReader(UniqueFd fd, std::string name, int64_t length)
      : fd_(std::move(fd)), name_(std::move(name)), length_(length) {}

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    return Fill(buffer, [&](std::span<char> rest) {
      const ssize_t count = read(fd_.get(), rest.data(), rest.size());
      if (count > 0) position_ += count;
      return count;
    });
  }

  absl::StatusOr<size_t> ReadAt(int64_t position, std::span<char> buffer) override {
    return Fill(buffer, [&](std::span<char> rest) {
      return pread(fd_.get(), rest.data(), rest.size(), position + (rest.data() - buffer.data()));
    });
  }

  absl::Status Seek(int64_t position) override {
    if (lseek(fd_.get(), position, SEEK_SET) < 0) {
      return ErrnoError("cannot seek to byte {} of {}", position, name_);
    }
    position_ = position;
    return absl::OkStatus();
  }

  int64_t position() const override { return position_; }
  int64_t length() const override { return length_; }

 private:
  template <typename ReadSome>
  absl::StatusOr<size_t> Fill(std::span<char> buffer, const ReadSome& read_some) const {
    size_t filled = 0;
    while (filled < buffer.size()) {
      const ssize_t count = TEMP_FAILURE_RETRY(read_some(buffer.subspan(filled)));
      if (count < 0) return ErrnoError("cannot read {}", name_);
      if (count == 0) break;
      filled += count;
    }
    return filled;
  }

  UniqueFd fd_;
  const std::string name_;
  const int64_t length_;
  int64_t position_ = 0;
};

class LocalWriter : public Writer {
 public:
  LocalWriter(UniqueFd fd, std::string path) : fd_(std::move(fd)), path_(std::move(path)) {}

  absl::Status Write(std::string_view data) override {
    if (buffer_.size() + data.size() >= kWriteBufferBytes || !fd_.valid()) {
      Send(buffer_);
      buffer_.clear();
      Send(data);
    } else {
      buffer_.append(data);
    }
    return status_;
  }

  absl::Status Flush() override {
    Send(buffer_);
    buffer_.clear();
    return status_;
  }

  absl::Status Sync() override {
    if (Flush().ok() && fsync(fd_.get()) != 0) status_ = ErrnoError("cannot sync {}", path_);
    return status_;
  }

  absl::Status Close() override {
    if (Flush().ok() && fd_.valid() && close(fd_.Release()) != 0) {
      status_ = ErrnoError("cannot write {}", path_);
    }
    return status_;
  }

 private:
  void Send(std::string_view data) {
    if (status_.ok()) status_ = WriteDescriptor(fd_.get(), data, path_);
  }

  UniqueFd fd_;
  const std::string path_;
  std::string buffer_;
  absl::Status status_;
};

// Asks one of the getpwuid_r family for a field of an account or group.
template <typename Entry, typename Lookup, typename Query, typename Field>
auto FindAccount(Lookup lookup, Query query, Field Entry::* field) {
  using Result = std::conditional_t<std::is_pointer_v<Field>, std::string, Field>;
  std::array<char, 16 * kKiB> storage;
  Entry entry{};
  Entry* found = nullptr;
  lookup(query, &entry, storage.data(), storage.size(), &found);
  return found == nullptr ? std::optional<Result>() : std::optional<Result>(entry.*field);
}

int64_t MillisOf(const timespec& time) { return time.tv_sec * 1000 + time.tv_nsec / 1'000'000; }

timespec TimespecOf(std::optional<int64_t> millis) {
  if (!millis) return {.tv_sec = 0, .tv_nsec = UTIME_OMIT};
  return {.tv_sec = *millis / 1000, .tv_nsec = *millis % 1000 * 1'000'000};
}

template <typename Lookup, typename Field>
const std::string& NameOf(std::map<unsigned, std::string>& names, unsigned id, Lookup lookup,
                          Field field) {
  const auto [entry, is_new] = names.try_emplace(id);
  if (is_new) entry->second = FindAccount(lookup, id, field).value_or(std::to_string(id));
  return entry->second;
}

absl::Status SetOwner(const std::string& path, const Attributes& to) {
  constexpr unsigned kUnchanged = -1;
  const std::optional<uid_t> uid =
      to.owner ? FindAccount(getpwnam_r, to.owner->c_str(), &passwd::pw_uid) : kUnchanged;
  const std::optional<gid_t> gid =
      to.group ? FindAccount(getgrnam_r, to.group->c_str(), &group::gr_gid) : kUnchanged;
  if (!uid || !gid) {
    return Error(ErrorKind::kAccessDenied, "cannot give {} to '{}': this machine has no such {}",
                 path, uid ? *to.group : *to.owner, uid ? "group" : "user");
  }
  if (chown(path.c_str(), *uid, *gid) == 0) return absl::OkStatus();
  return ErrnoError("cannot set the owner of {}", path);
}

}  // namespace

std::string RawLocalFileSystem::HomeDirectory() const {
  return NormalizePath(GetEnv("HOME").value_or("/"));
}

absl::StatusOr<FileStatus> RawLocalFileSystem::Stat(const std::string& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) {
    if (errno == ENOTDIR) errno = ENOENT;
    return ErrnoError("{}", path);
  }
  FileStatus status{.path = path,
                    .is_directory = S_ISDIR(info.st_mode),
                    .length = S_ISDIR(info.st_mode) ? 0 : info.st_size,
                    .replication = 1,
                    .block_size = kLocalBlockSize,
                    .modified_millis = MillisOf(info.st_mtim),
                    .accessed_millis = MillisOf(info.st_atim),
                    .mode = info.st_mode & 01777U};
  const std::lock_guard lock(mutex_);
  status.owner = NameOf(users_, info.st_uid, getpwuid_r, &passwd::pw_name);
  status.group = NameOf(groups_, info.st_gid, getgrgid_r, &group::gr_name);
  return status;
}

absl::StatusOr<std::vector<FileStatus>> RawLocalFileSystem::List(const std::string& path) {
  ASSIGN_OR_RETURN(const FileStatus self, Stat(path));
  if (!self.is_directory) return std::vector{self};
  ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries, RealDisk().List(path));
  std::vector<FileStatus> listing;
  for (const DirectoryEntry& entry : entries) {
    absl::StatusOr<FileStatus> status = Stat(JoinPath(path, entry.name));
    if (Is(status.status(), ErrorKind::kNotFound)) {
      // A broken link is listed, so that whoever needs it fails to open it. Else it was just
      // removed.
      std::error_code gone;
      if (!std::filesystem::is_symlink(JoinPath(path, entry.name), gone)) continue;
      status = FileStatus{.path = JoinPath(path, entry.name)};
    }
    RETURN_IF_ERROR(status.status());
    listing.push_back(*std::move(status));
  }
  return listing;
}

absl::StatusOr<std::vector<BlockLocation>> RawLocalFileSystem::BlockLocations(
    const std::string& path) {
  RETURN_IF_ERROR(Stat(path).status());
  return std::vector<BlockLocation>();
}

absl::StatusOr<Space> RawLocalFileSystem::GetSpace(const std::string& path) {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(path, error);
  if (error) return MakeErrnoError(error.value(), "cannot find the free space of " + path);
  return Space{.capacity = static_cast<int64_t>(space.capacity),
               .used = static_cast<int64_t>(space.capacity - space.free),
               .remaining = static_cast<int64_t>(space.available)};
}

absl::Status RawLocalFileSystem::CheckAccess(const std::string& path, Access access) {
  if (eaccess(path.c_str(), static_cast<int>(access)) == 0) return absl::OkStatus();
  if (errno == EROFS) errno = EACCES;
  return ErrnoError("{}", path);
}

absl::StatusOr<std::unique_ptr<Reader>> RawLocalFileSystem::Open(const std::string& path) {
  return LocalReader::Make(UniqueFd(open(path.c_str(), O_RDONLY | O_CLOEXEC)), path);
}

absl::StatusOr<std::unique_ptr<Writer>> RawLocalFileSystem::Create(const std::string& path,
                                                                   const CreateOptions& options) {
  if (options.make_parents) RETURN_IF_ERROR(MakeDirectories(ParentPath(path), 0777));
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (options.overwrite ? O_TRUNC : O_EXCL);
  UniqueFd fd(open(path.c_str(), flags, options.mode));
  if (!fd.valid()) return ErrnoError("cannot create {}", path);
  return std::make_unique<LocalWriter>(std::move(fd), path);
}

absl::StatusOr<std::unique_ptr<Writer>> RawLocalFileSystem::Append(const std::string& path) {
  UniqueFd fd(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!fd.valid()) return ErrnoError("cannot append to {}", path);
  return std::make_unique<LocalWriter>(std::move(fd), path);
}

absl::StatusOr<bool> RawLocalFileSystem::Truncate(const std::string& path, int64_t length) {
  ASSIGN_OR_RETURN(const FileStatus file, Stat(path));
  if (length > file.length) {
    return Error(ErrorKind::kInvalidArgument, "cannot truncate {} to {} bytes: it has only {}",
                 path, length, file.length);
  }
  if (truncate(path.c_str(), length) != 0) return ErrnoError("cannot truncate {}", path);
  return true;
}

absl::Status RawLocalFileSystem::MakeDirectories(const std::string& path, unsigned mode) {
  int result = mkdir(path.c_str(), mode);
  if (result != 0 && errno == ENOENT && path != "/") {
    RETURN_IF_ERROR(MakeDirectories(ParentPath(path), mode | 0700));
    result = mkdir(path.c_str(), mode);
  }
  if (result == 0) return absl::OkStatus();
  const absl::Status failure = ErrnoError("cannot make the folder {}", path);
  std::error_code unknown;
  return std::filesystem::is_directory(path, unknown) ? absl::OkStatus() : failure;
}

absl::Status RawLocalFileSystem::Rename(const std::string& from, const std::string& to,
                                        bool overwrite) {
  int result =
      renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), overwrite ? 0 : RENAME_NOREPLACE);
  if (result != 0 && errno == EINVAL && !overwrite) {
    // NFS and a few others lack the flag. The kernel has already seen that `to` is free.
    result = std::rename(from.c_str(), to.c_str());
  }
  return result == 0 ? absl::OkStatus() : ErrnoError("cannot rename {} to {}", from, to);
}

absl::Status RawLocalFileSystem::Delete(const std::string& path, bool recursive) {
  if (path == "/") return Error(ErrorKind::kInvalidPath, "the root folder cannot be deleted");
  if (std::remove(path.c_str()) == 0) return absl::OkStatus();
  if (recursive && errno == ENOTEMPTY) return RealDisk().RemoveTree(path);
  if (errno == ENOTDIR) errno = ENOENT;
  return ErrnoError("cannot delete {}", path);
}

absl::Status RawLocalFileSystem::SetAttributes(const std::string& path,
                                               const Attributes& attributes) {
  if (attributes.owner || attributes.group) RETURN_IF_ERROR(SetOwner(path, attributes));
  if (attributes.mode && chmod(path.c_str(), *attributes.mode) != 0) {
    return ErrnoError("cannot set the mode of {}", path);
  }
  const std::array times = {TimespecOf(attributes.accessed_millis),
                            TimespecOf(attributes.modified_millis)};
  if (utimensat(AT_FDCWD, path.c_str(), times.data(), 0) != 0) {
    return ErrnoError("cannot set the times of {}", path);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Reader>> ReadDescriptor(int fd, std::string name) {
  return LocalReader::Make(UniqueFd(fcntl(fd, F_DUPFD_CLOEXEC, 0)), std::move(name));
}

absl::Status WriteDescriptor(int fd, std::string_view data, std::string_view name) {
  while (!data.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, data.data(), data.size()));
    if (count < 0) return ErrnoError("cannot write {}", name);
    data.remove_prefix(count);
  }
  return absl::OkStatus();
}

}  // namespace tusk::fs
