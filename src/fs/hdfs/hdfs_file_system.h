#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/net/address.h"
#include "fs/file_system.h"

namespace tusk::fs {

// The files of one namespace, Tusk's or Apache Hadoop's, as `user`. It connects at the first call.
// A NameNode that does not answer is kUnreachable; trouble with DataNodes never is.
std::shared_ptr<FileSystem> MakeHdfsFileSystem(std::string uri,
                                               const std::vector<Address>& namenodes,
                                               const Configuration& configuration,
                                               const std::string& user);

}  // namespace tusk::fs
