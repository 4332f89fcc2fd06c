#include "fs/file_system.h"

#include <filesystem>
#include <map>
#include <mutex>

#include "common/keys/core.h"
#include "common/system.h"
#include "fs/local_file_system.h"
#include "fs/paths.h"

namespace tusk::fs {

Location Location::Child(std::string_view name) const { return {fs, JoinPath(path, name)}; }

struct FileSystems::State {
  const Configuration configuration;
  const std::string user;
  const std::shared_ptr<FileSystem> local = MakeLocalFileSystem();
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
  return Error(ErrorKind::kUnsupported, "no file system serves {}; use an hdfs:// or file:// URI",
               parts.scheme.empty() ? "fs.defaultFS=" + default_fs : std::string(name));
}

}  // namespace tusk::fs
