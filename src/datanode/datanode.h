#pragma once

#include <memory>

#include "common/clock.h"
#include "common/config/configuration.h"
#include "common/daemon.h"
#include "common/disk.h"
#include "common/net/address.h"

namespace tusk::datanode {

// A whole DataNode. `disk` and `clock` must outlive it.
class DataNode : public Daemon {
 public:
  // Checks its folders and binds its ports. It does not wait for a NameNode that is not up, but
  // writes and serves nothing until one has said which cluster this is.
  static absl::StatusOr<std::unique_ptr<DataNode>> Start(const Configuration& configuration,
                                                         Disk& disk, const Clock& clock);

  virtual const Address& transfer_address() const = 0;
  virtual const Address& ipc_address() const = 0;
};

}  // namespace tusk::datanode
