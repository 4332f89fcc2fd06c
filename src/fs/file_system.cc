#include "fs/file_system.h"

#include <filesystem>
#include <map>
#include <mutex>

#include "common/keys/core.h"
#include "common/system.h"
#include "fs/hdfs/hdfs_file_system.h"
#include "fs/local_file_system.h"
#include "fs/paths.h"

namespace tusk::fs {
namespace {

absl::StatusOr<Address> NameNodeOf(std::string_view authority) {
  if (authority.empty()) {
    return Error(ErrorKind::kInvalidPath,
                 "no NameNode is named; write hdfs://HOST:PORT/PATH, or set fs.defaultFS, as "
                 "`tusk cluster env` does");
  }
  const bool has_port = authority.find(':') != std::string_view::npos && !authority.ends_with(']');
  return Address::Parse(fmt::format("{}{}", authority, has_port ? "" : ":8020"));
}

}  // namespace

Location Location::Child(std::string_view name) const { return {fs, JoinPath(path, name)}; }

struct FileSystems::State {
  const Configuration configuration;
  const std::string user;
  const std::shared_ptr<FileSystem> local = MakeLocalFileSystem();
  std::mutex mutex;
  std::map<Address, std::shared_ptr<FileSystem>> by_namenode;
};

FileSystems::FileSystems(Configuration configuration, std::string user)
    : state_(new State{.configuration = std::move(configuration), .user = std::move(user)}) {}

FileSystems::FileSystems(Configuration configuration)
    : FileSystems(std::move(configuration), CurrentUser()) {}

FileSystems::~FileSystems() = default;

absl::StatusOr<Location> FileSystems::Resolve(std::string_view name) {
  if (name.empty() || name.find('\0') != std::string_view::npos) {
    return Error(ErrorKind::kInvalidPath, "a path cannot be empty or hold a zero byte");
  }
  const std::string default_fs = state_->configuration.Get(keys::kDefaultFs);
  const UriParts defaults = SplitUri(default_fs);
  UriParts parts = SplitUri(name);
  if (parts.scheme.empty()) {
    parts.scheme = defaults.scheme;
  } else if (parts.path.empty()) {
    parts.path = "/";
  }
  if (parts.authority.empty() && parts.scheme == defaults.scheme) {
    parts.authority = defaults.authority;
  }

  if (parts.scheme == "file") {
    if (!parts.authority.empty() && parts.authority != "localhost") {
      return Error(ErrorKind::kInvalidPath, "{} names a host; write a local path as file:///PATH",
                   name);
    }
    std::error_code error;
    const std::filesystem::path path = std::filesystem::absolute(parts.path, error);
    if (error) return MakeErrnoError(error.value(), "cannot find the working folder");
    return Location{state_->local, NormalizePath(path.native())};
  }
  if (parts.scheme == "hdfs") {
    const absl::StatusOr<Address> namenode = NameNodeOf(parts.authority);
    RETURN_IF_ERROR(WithContext(namenode.status(), "{}", name));
    const std::lock_guard lock(state_->mutex);
    std::shared_ptr<FileSystem>& fs = state_->by_namenode[*namenode];
    if (fs == nullptr) fs = MakeHdfsFileSystem(*namenode, state_->configuration, state_->user);
    const std::string base = parts.path.starts_with('/') ? "/" : fs->HomeDirectory();
    return Location{fs, NormalizePath(JoinPath(base, parts.path))};
  }
  return Error(ErrorKind::kUnsupported, "no file system serves {}; use an hdfs:// or file:// URI",
               parts.scheme.empty() ? "fs.defaultFS=" + default_fs : std::string(name));
}

}  // namespace tusk::fs
