#include "common/disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstdlib>

namespace tusk {
namespace {

using Path = std::filesystem::path;

Path FolderOf(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

absl::StatusOr<UniqueFd> OpenDirectory(const Path& path) {
  UniqueFd fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd.valid()) return ErrnoError("cannot open the folder {}", path.native());
  return fd;
}

class PosixFile : public File {
 public:
  PosixFile(UniqueFd fd, Path path) : fd_(std::move(fd)), path_(std::move(path)) {}

  absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<char> buffer) override {
    size_t done = 0;
    while (done < buffer.size()) {
      const ssize_t got = TEMP_FAILURE_RETRY(
          pread(fd(), buffer.data() + done, buffer.size() - done, offset + done));
      if (got < 0) return Failure("read");
      if (got == 0) break;
      done += got;
    }
    return done;
  }

  absl::Status WriteAt(int64_t offset, std::string_view data) override {
    while (!data.empty()) {
      const ssize_t put = TEMP_FAILURE_RETRY(pwrite(fd(), data.data(), data.size(), offset));
      if (put < 0) return Failure("write");
      data.remove_prefix(put);
      offset += put;
    }
    return absl::OkStatus();
  }

  absl::Status Truncate(int64_t size) override {
    return ftruncate(fd(), size) == 0 ? absl::OkStatus() : Failure("truncate");
  }

  absl::StatusOr<int64_t> Size() override {
    struct stat info{};
    if (fstat(fd(), &info) != 0) return Failure("measure");
    return info.st_size;
  }

  absl::Status Sync() override { return fdatasync(fd()) == 0 ? absl::OkStatus() : Failure("sync"); }

  void StartWriteback(int64_t offset, int64_t length) override {
    sync_file_range(fd(), offset, length, SYNC_FILE_RANGE_WRITE);
  }

  int fd() const override { return fd_.get(); }
  const Path& path() const override { return path_; }

 private:
  absl::Status Failure(std::string_view action) const {
    return ErrnoError("cannot {} {}", action, path_.native());
  }

  UniqueFd fd_;
  Path path_;
};

class PosixDisk : public Disk {
 public:
  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) override {
    constexpr int kFlags[] = {O_RDONLY, O_RDWR, O_RDWR | O_CREAT | O_EXCL,
                              O_RDWR | O_CREAT | O_TRUNC};
    UniqueFd fd(open(path.c_str(), kFlags[static_cast<int>(mode)] | O_CLOEXEC, 0666));
    if (!fd.valid()) return ErrnoError("cannot open {}", path.native());
    return std::make_unique<PosixFile>(std::move(fd), path);
  }

  absl::Status Rename(const Path& from, const Path& to) override {
    if (rename(from.c_str(), to.c_str()) == 0) return absl::OkStatus();
    return ErrnoError("cannot rename {} to {}", from.native(), to.native());
  }

  absl::Status Remove(const Path& path) override {
    if (remove(path.c_str()) == 0) return absl::OkStatus();
    return ErrnoError("cannot remove {}", path.native());
  }

  absl::Status MakeDirectory(const Path& path, unsigned mode) override {
    if (mkdir(path.c_str(), mode) == 0) return absl::OkStatus();
    return ErrnoError("cannot make the folder {}", path.native());
  }

  absl::Status SyncDirectory(const Path& path) override {
    ASSIGN_OR_RETURN(const UniqueFd fd, OpenDirectory(path));
    if (fsync(fd.get()) == 0) return absl::OkStatus();
    return ErrnoError("cannot sync the folder {}", path.native());
  }

  absl::StatusOr<std::vector<DirectoryEntry>> List(const Path& path) override {
    std::vector<DirectoryEntry> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator it(path, error), end; !error && it != end;
         it.increment(error)) {
      std::error_code vanished;
      entries.push_back({.name = it->path().filename(),
                         .is_directory = !it->is_symlink(vanished) && it->is_directory(vanished)});
    }
    if (error) return MakeErrnoError(error.value(), "cannot list " + path.native());
    std::ranges::sort(entries, {}, &DirectoryEntry::name);
    return entries;
  }

  absl::StatusOr<FileInfo> Stat(const Path& path) override {
    struct stat info{};
    if (stat(path.c_str(), &info) != 0) return ErrnoError("cannot find {}", path.native());
    return FileInfo{
        .is_directory = S_ISDIR(info.st_mode), .size = info.st_size, .device = info.st_dev};
  }

  absl::StatusOr<DiskSpace> Space(const Path& path) override {
    struct statvfs info{};
    if (statvfs(path.c_str(), &info) != 0) {
      return ErrnoError("cannot measure the disk of {}", path.native());
    }
    return DiskSpace{.capacity = static_cast<int64_t>(info.f_blocks * info.f_frsize),
                     .available = static_cast<int64_t>(info.f_bavail * info.f_frsize)};
  }
};

}  // namespace

absl::Status File::ReadExactlyAt(int64_t offset, std::span<char> buffer) {
  ASSIGN_OR_RETURN(const size_t got, ReadAt(offset, buffer));
  if (got == buffer.size()) return absl::OkStatus();
  return Error(ErrorKind::kEndOfFile, "{} ends before byte {}", path().native(),
               offset + buffer.size());
}

absl::Status Disk::MakeDirectories(const Path& path, unsigned mode) {
  if (const absl::StatusOr<FileInfo> info = Stat(path); info.ok()) {
    if (info->is_directory) return absl::OkStatus();
    return Error(ErrorKind::kNotDirectory, "{} is a file, not a folder", path.native());
  }
  const Path parent = FolderOf(path);
  if (parent != path) RETURN_IF_ERROR(MakeDirectories(parent, mode));
  absl::Status made = MakeDirectory(path, mode);
  if (!made.ok() && !Is(made, ErrorKind::kAlreadyExists)) return made;
  return SyncDirectory(parent);
}

absl::Status Disk::RemoveTree(const Path& path) {
  absl::Status removed = Remove(path);
  if (Is(removed, ErrorKind::kDirectoryNotEmpty)) {
    ASSIGN_OR_RETURN(const std::vector<DirectoryEntry> entries, List(path));
    for (const DirectoryEntry& entry : entries) RETURN_IF_ERROR(RemoveTree(path / entry.name));
    removed = Remove(path);
  }
  return Is(removed, ErrorKind::kNotFound) ? absl::OkStatus() : removed;
}

Disk& RealDisk() {
  static auto* const disk = new PosixDisk;
  return *disk;
}

std::unique_ptr<File> AdoptFile(UniqueFd fd, Path name) {
  return std::make_unique<PosixFile>(std::move(fd), std::move(name));
}

absl::StatusOr<std::unique_ptr<File>> OpenScratchFile(const Path& folder) {
  std::string name = folder / "tusk-scratch-XXXXXX";
  UniqueFd fd(mkostemp(name.data(), O_CLOEXEC));
  if (!fd.valid()) return ErrnoError("cannot make a scratch file in {}", folder.native());
  RETURN_IF_ERROR(RealDisk().Remove(name));
  return AdoptFile(std::move(fd), name);
}

absl::StatusOr<std::string> ReadWholeFile(Disk& disk, const Path& path) {
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file, disk.Open(path, OpenMode::kRead));
  ASSIGN_OR_RETURN(const int64_t size, file->Size());
  // Files under /proc claim a size of zero, so read until a buffer is left unfilled.
  std::string contents(size + 4096, '\0');
  for (size_t done = 0;; contents.resize(2 * done)) {
    ASSIGN_OR_RETURN(const size_t got, file->ReadAt(done, std::span(contents).subspan(done)));
    done += got;
    if (done < contents.size()) {
      contents.resize(done);
      return contents;
    }
  }
}

absl::Status WriteFileAtomically(Disk& disk, const Path& path, std::string_view contents) {
  const Path temporary = path.native() + ".tmp";
  ASSIGN_OR_RETURN(const std::unique_ptr<File> file, disk.Open(temporary, OpenMode::kOverwrite));
  RETURN_IF_ERROR(file->WriteAt(0, contents));
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(disk.Rename(temporary, path));
  return disk.SyncDirectory(FolderOf(path));
}

absl::StatusOr<UniqueFd> LockDirectory(const Path& path) {
  ASSIGN_OR_RETURN(UniqueFd fd, OpenDirectory(path));
  if (flock(fd.get(), LOCK_EX | LOCK_NB) == 0) return fd;
  if (errno != EWOULDBLOCK) return ErrnoError("cannot lock {}", path.native());
  return Error(ErrorKind::kAlreadyExists,
               "another process is using {}; stop it, or choose another folder", path.native());
}

}  // namespace tusk
