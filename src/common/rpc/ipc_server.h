#pragma once

#include <cstdint>
#include <memory>

#include "common/bytes.h"
#include "common/net/socket.h"
#include "common/rpc/service.h"

namespace tusk::rpc {

struct IpcServerOptions {
  int threads = 1;
  int64_t max_frame_bytes = 128 * kMiB;
};

// Serves a Service over Hadoop IPC version 9. A malformed or oversized frame closes its connection
// and nothing else. A connection with too many unanswered calls is not read until some finish.
class IpcServer {
 public:
  IpcServer(Listener listener, Service service, const IpcServerOptions& options = {});
  // Closes every connection and waits for the running handlers.
  ~IpcServer();

  const Address& address() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tusk::rpc
