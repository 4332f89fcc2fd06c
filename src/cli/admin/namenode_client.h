// Which NameNodes an administrator's command is for.
#pragma once

#include <vector>

#include "common/masters.h"
#include "common/rpc/ipc_client.h"
#include "fs/file_system.h"
#include "fs/mount_table.h"
#include "fs/paths.h"

namespace tusk::cli {

// Resolves `name`, through any mount table.
inline absl::StatusOr<fs::Location> ResolveInNamespace(fs::FileSystems& file_systems,
                                                       std::string_view name) {
  ASSIGN_OR_RETURN(const fs::Location location, file_systems.Resolve(name));
  return fs::Unmounted(location);
}

inline absl::StatusOr<std::vector<Address>> NameNodesOf(const fs::Location& location,
                                                        const Configuration& configuration) {
  const fs::UriParts parts = fs::SplitUri(location.fs->uri());
  if (parts.scheme != "hdfs") {
    return Error(ErrorKind::kInvalidArgument,
                 "{} is not on HDFS; pass -fs hdfs://HOST:PORT, or set fs.defaultFS, as `tusk "
                 "cluster env` does",
                 location.Uri());
  }
  ASSIGN_OR_RETURN(const Masters namenodes, NameNodesAt(configuration, parts.authority));
  return AddressesOf(namenodes);
}

inline absl::StatusOr<std::vector<Address>> DefaultNameNodes(const Configuration& configuration) {
  fs::FileSystems file_systems(configuration);
  ASSIGN_OR_RETURN(const fs::Location root, ResolveInNamespace(file_systems, "/"));
  return NameNodesOf(root, configuration);
}

// They wait out a failover.
inline rpc::IpcClientOptions AdminOptions(const std::vector<Address>& namenodes) {
  return {.retry_for = namenodes.size() > 1 ? 15s : 0s};
}

}  // namespace tusk::cli
