// Readers and writers of files on HDFS. The client must outlive them.
#pragma once

#include <memory>
#include <string>

#include "fs/file_system.h"
#include "fs/hdfs/client.h"

namespace tusk::fs::hdfs {

// The blocks that overlap a range of a file.
absl::StatusOr<pb::LocatedBlocks> LocateBlocks(Client& client, const std::string& path,
                                               int64_t offset, int64_t length);

// Reads each block from the nearest replica that works, and moves to another in mid-block if that
// one fails. A file still being written is read as far as it has been acknowledged.
absl::StatusOr<std::unique_ptr<Reader>> OpenReader(Client& client, const std::string& path,
                                                   bool verify_checksums);

// Writes each block through a pipeline of DataNodes, leaving out those that fail to join one. A
// failure in mid-block fails the file.
absl::StatusOr<std::unique_ptr<Writer>> CreateWriter(Client& client, const std::string& path,
                                                     const CreateOptions& options);

}  // namespace tusk::fs::hdfs
