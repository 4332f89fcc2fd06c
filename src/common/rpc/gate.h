#pragma once

#include <optional>
#include <shared_mutex>

#include "common/rpc/service.h"

namespace tusk::rpc {

// Lets a server outlast the service behind it. Thread-safe.
class Gate {
 public:
  // Passes on each call that it has no handler for. It must not outlive the gate.
  Service Front();

  void Open(Service service);
  // Waits for the running handlers. Later calls are kStandby, with `reason`.
  void Close(const absl::Status& reason);

 private:
  std::shared_mutex mutex_;
  std::optional<Service> service_;
  absl::Status reason_;
};

}  // namespace tusk::rpc
