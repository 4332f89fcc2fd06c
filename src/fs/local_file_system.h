#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "fs/file_system.h"

namespace tusk::fs {

// This machine's files as they are, under the process's own account and umask. Symbolic links are
// followed, except by Delete and Rename. Closing a file does not sync it.
class RawLocalFileSystem : public FileSystem {
 public:
  const std::string& uri() const override { return uri_; }
  std::string HomeDirectory() const override;

  absl::StatusOr<FileStatus> Stat(const std::string& path) override;
  absl::StatusOr<std::vector<FileStatus>> List(const std::string& path) override;
  absl::StatusOr<std::vector<BlockLocation>> BlockLocations(const std::string& path) override;
  absl::StatusOr<Space> GetSpace(const std::string& path) override;
  absl::Status CheckAccess(const std::string& path, Access access) override;

  absl::StatusOr<std::unique_ptr<Reader>> Open(const std::string& path) override;
  absl::StatusOr<std::unique_ptr<Writer>> Create(const std::string& path,
                                                 const CreateOptions& options) override;
  absl::StatusOr<std::unique_ptr<Writer>> Append(const std::string& path) override;
  absl::StatusOr<bool> Truncate(const std::string& path, int64_t length) override;

  absl::Status MakeDirectories(const std::string& path, unsigned mode) override;
  absl::Status Rename(const std::string& from, const std::string& to, bool overwrite) override;
  absl::Status Delete(const std::string& path, bool recursive) override;
  absl::Status SetAttributes(const std::string& path, const Attributes& attributes) override;

 private:
  const std::string uri_ = "file://";
  std::mutex mutex_;
  std::map<unsigned, std::string> users_;
  std::map<unsigned, std::string> groups_;
};

// The raw file system, or as fs.file.impl has it by default, one that keeps the checksums of each
// file that it writes in a hidden .NAME.crc beside it, and verifies any file that has one.
std::shared_ptr<FileSystem> MakeLocalFileSystem(const Configuration& configuration);

// Reads a descriptor that may be a pipe, such as standard input. `name` is for errors.
absl::StatusOr<std::unique_ptr<Reader>> ReadDescriptor(int fd, std::string name);
// Writes all of `data` to a descriptor. `name` is for errors.
absl::Status WriteDescriptor(int fd, std::string_view data, std::string_view name);

}  // namespace tusk::fs
