// Which NameNode an administrator's command is for.
#pragma once

#include "common/net/address.h"
#include "fs/file_system.h"
#include "fs/paths.h"

namespace tusk::cli {

inline absl::StatusOr<Address> NameNodeOf(const fs::Location& location) {
  const fs::UriParts parts = fs::SplitUri(location.fs->uri());
  if (parts.scheme == "hdfs") return Address::Parse(parts.authority);
  return Error(ErrorKind::kInvalidArgument,
               "{} is not on HDFS; pass -fs hdfs://HOST:PORT, or set fs.defaultFS, as `tusk "
               "cluster env` does",
               location.Uri());
}

inline absl::StatusOr<Address> DefaultNameNode(const Configuration& configuration) {
  ASSIGN_OR_RETURN(const fs::Location root, fs::FileSystems(configuration).Resolve("/"));
  return NameNodeOf(root);
}

}  // namespace tusk::cli
