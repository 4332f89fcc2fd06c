// The one seam for local storage. Every durable write goes through it, so that a test can drop
// unsynced bytes and directory entries, or run out of space. Errors name the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/errors.h"
#include "common/unique_fd.h"

namespace tusk {

// An open file. Thread-safe.
class File {
 public:
  virtual ~File() = default;

  // Fills `buffer` unless the file ends first, and returns the count.
  virtual absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<char> buffer) = 0;
  virtual absl::Status WriteAt(int64_t offset, std::string_view data) = 0;
  virtual absl::Status Truncate(int64_t size) = 0;
  virtual absl::StatusOr<int64_t> Size() = 0;

  // Makes the bytes and the size survive power loss. The name needs Disk::SyncDirectory. After a
  // failure the unsynced bytes are unknown, and trying again proves nothing.
  virtual absl::Status Sync() = 0;
  // Starts writing a range back, so that Sync has less to do. Promises nothing.
  virtual void StartWriteback(int64_t offset, int64_t length) = 0;

  // For sendfile, mmap and passing to another process. Never write through it.
  virtual int fd() const = 0;
  virtual const std::filesystem::path& path() const = 0;

  // Like ReadAt, but a short file is kEndOfFile.
  absl::Status ReadExactlyAt(int64_t offset, std::span<char> buffer);
};

enum class OpenMode {
  kRead,
  kReadWrite,  // The file must exist.
  kCreateNew,  // The file must not exist.
  kOverwrite,  // Creates or empties it.
};

struct DirectoryEntry {
  std::string name;
  bool is_directory = false;
};

struct FileInfo {
  bool is_directory = false;
  int64_t size = 0;
  uint64_t device = 0;
};

struct DiskSpace {
  int64_t capacity = 0;
  int64_t available = 0;
};

// Thread-safe. A change of names survives power loss only after SyncDirectory of each folder that
// it touched.
class Disk {
 public:
  using Path = std::filesystem::path;

  virtual ~Disk() = default;

  virtual absl::StatusOr<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) = 0;
  // Replaces any file at `to`.
  virtual absl::Status Rename(const Path& from, const Path& to) = 0;
  // Removes a file or an empty folder.
  virtual absl::Status Remove(const Path& path) = 0;
  // Makes one folder. kAlreadyExists if the name is taken.
  virtual absl::Status MakeDirectory(const Path& path, unsigned mode) = 0;
  virtual absl::Status SyncDirectory(const Path& path) = 0;

  // Sorted by name. A symbolic link is never a directory here.
  virtual absl::StatusOr<std::vector<DirectoryEntry>> List(const Path& path) = 0;
  virtual absl::StatusOr<FileInfo> Stat(const Path& path) = 0;
  virtual absl::StatusOr<DiskSpace> Space(const Path& path) = 0;

  bool Exists(const Path& path) { return Stat(path).ok(); }
  // Makes `path` and its missing parents, durably.
  absl::Status MakeDirectories(const Path& path, unsigned mode = 0700);
  // Removes `path` and all under it, without following links. A missing path is success.
  absl::Status RemoveTree(const Path& path);
};

// Never destroyed.
Disk& RealDisk();

// Wraps a descriptor that another process passed. `name` is for messages.
std::unique_ptr<File> AdoptFile(UniqueFd fd, std::filesystem::path name);
// A nameless file on the disk of `folder`, which is gone once it is closed.
absl::StatusOr<std::unique_ptr<File>> OpenScratchFile(const std::filesystem::path& folder);

absl::StatusOr<std::string> ReadWholeFile(Disk& disk, const std::filesystem::path& path);
// Durably replaces the file: a crash leaves the old contents or the new, and perhaps "<path>.tmp".
absl::Status WriteFileAtomically(Disk& disk, const std::filesystem::path& path,
                                 std::string_view contents);

// Takes a lock on a folder that lasts until the descriptor closes or the process dies. Writes
// nothing there. kAlreadyExists when another holder has it.
absl::StatusOr<UniqueFd> LockDirectory(const std::filesystem::path& path);

}  // namespace tusk
