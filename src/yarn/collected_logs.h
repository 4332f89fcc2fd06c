// Containers' logs in HDFS: a folder for each application, in which each node puts a file.
// docs/nodemanager.md gives the format.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "fs/file_system.h"
#include "proto/yarn_logs.pb.h"
#include "yarn/records.h"

namespace tusk::yarn {

// Whether collection is on, and has somewhere to go: HDFS, or a folder that was named for it.
bool CollectsLogs(const Configuration& configuration);
// The folder of `user`'s applications' folders. With "*", a pattern for every user's.
std::string CollectedLogsFolder(const Configuration& configuration, const std::string& user);

// Gives the next piece of a log, from `start`.
using LogSource = std::function<absl::StatusOr<pb::ContainerLogPiece>(const pb::ContainerLog& log,
                                                                      int64_t start)>;

// Adds a file of the logs in `index`, as `user` and private to them. It appears whole or not at
// all.
absl::Status WriteCollectedLogs(const Configuration& configuration, const std::string& user,
                                const ApplicationId& id, const pb::ContainerLogs& index,
                                const LogSource& read);

struct CollectedLog {
  pb::ContainerLog log;
  Address node;
  fs::Location file;
  int64_t position = 0;  // In `file`, of the byte at `log.start()`.
};

// The logs in one of those files.
absl::StatusOr<std::vector<CollectedLog>> ReadLogIndex(const fs::Location& file);

}  // namespace tusk::yarn
