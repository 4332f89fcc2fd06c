#include "common/net/stream_server.h"

namespace tusk {

StreamServer::StreamServer(Listener listener, int max_connections, Handler handler)
    : listener_(std::move(listener)),
      max_connections_(max_connections),
      handler_(std::move(handler)) {
  const std::lock_guard lock(mutex_);
  threads_.emplace_back(&StreamServer::AcceptAndServe, this);
}

StreamServer::~StreamServer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    listener_.Shutdown();
    for (Socket& connection : connections_) connection.Shutdown();
  }
  for (std::thread& thread : threads_) thread.join();
}

// Idle threads all wait in Accept, so a connection is served by the thread that it woke.
void StreamServer::AcceptAndServe() {
  while (true) {
    absl::StatusOr<Socket> accepted = listener_.Accept();
    std::unique_lock lock(mutex_);
    if (!accepted.ok() || stopping_) return;
    const auto connection = connections_.insert(connections_.end(), *std::move(accepted));
    if (connections_.size() == threads_.size() && threads_.size() < max_connections_) {
      threads_.emplace_back(&StreamServer::AcceptAndServe, this);
    }
    lock.unlock();
    handler_(*connection);
    lock.lock();
    connections_.erase(connection);
  }
}

}  // namespace tusk
