#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "common/net/socket.h"

namespace tusk {

// Gives each connection a thread, for protocols that move bulk bytes with blocking calls. Threads
// are reused. Beyond `max_connections`, callers wait in the listener's queue.
class StreamServer {
 public:
  // The connection closes when the handler returns.
  using Handler = std::function<void(Socket&)>;

  StreamServer(Listener listener, int max_connections, Handler handler);
  // Shuts every connection down and waits for the handlers.
  ~StreamServer();

  const Address& address() const { return listener_.address(); }

 private:
  void AcceptAndServe();

  Listener listener_;
  const size_t max_connections_;
  const Handler handler_;

  std::mutex mutex_;
  bool stopping_ = false;
  std::list<Socket> connections_;
  std::vector<std::thread> threads_;
};

}  // namespace tusk
