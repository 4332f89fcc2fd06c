#pragma once

#include <string>

#include "common/clock.h"
#include "common/config/configuration.h"
#include "common/executor.h"
#include "common/net/address.h"
#include "fs/file_system.h"

namespace tusk::namenode {

// Expires every user's trash, on a thread that is an ordinary client of the NameNode. So safe mode,
// the log and the audit log treat it as any other.  A pass ends when the NameNode stops serving.
class TrashEmptier {
 public:
  // `clock` must outlive it.
  TrashEmptier(const Configuration& configuration, const Address& namenode, const Clock& clock);

 private:
  void ScheduleNextPass();
  absl::Status Pass();

  const Clock& clock_;
  const Duration keep_for_;
  Duration between_passes_;
  const std::string root_;
  fs::FileSystems file_systems_;
  Executor executor_;
};

}  // namespace tusk::namenode
