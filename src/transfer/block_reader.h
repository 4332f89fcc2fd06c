#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "transfer/protocol.h"

namespace tusk::transfer {

// Connections whose last read ended in good order, kept for as long as DataNodes wait for another
// request on them. Thread-safe.
class IdleConnections {
 public:
  std::optional<Socket> Take(const Address& node);
  void Put(const Address& node, Socket socket);

 private:
  struct Idle {
    Address node;
    Socket socket;
    MonoTime expiry;
  };

  std::mutex mutex_;
  std::deque<Idle> idle_;  // Oldest first.
};

// Reads a range of one replica, and verifies it. Large reads go from the socket straight into the
// caller's buffer. It may be dropped at any point. Not thread-safe.
class BlockReader {
 public:
  // The request's length is above zero. `idle` lends a connection if it can, and gets this one
  // when the range has been read.
  static absl::StatusOr<BlockReader> Open(const pb::DataNodeInfo& node,
                                          const pb::ReadBlockRequest& request,
                                          const ConnectOptions& options,
                                          IdleConnections* idle = nullptr);

  // Returns at least one byte; `buffer` and the rest of the range must not be empty. All that comes
  // before a damaged chunk is returned, and then kChecksum. The rest of `buffer` may be
  // overwritten.
  absl::StatusOr<size_t> ReadSome(std::span<char> buffer);

  int64_t remaining() const { return end_ - position_; }
  const ChunkChecksum& checksum() const { return checksum_; }

 private:
  BlockReader(Socket socket, ChunkChecksum checksum, const pb::ReadBlockRequest& request);

  static absl::StatusOr<BlockReader> AwaitResponse(Socket socket,
                                                   const pb::ReadBlockRequest& request);
  absl::Status BeginPacket();
  // Fills `buffer` with the packet's next chunks, and returns those that are intact.
  absl::StatusOr<std::string_view> Receive(std::span<char> buffer);
  size_t Deliver(size_t count);

  Socket socket_;
  Address node_;
  IdleConnections* idle_ = nullptr;
  ChunkChecksum checksum_;
  int64_t position_;  // Of the next byte for the caller.
  int64_t end_;
  int64_t received_;         // The offset of the next byte on the socket.
  int64_t packet_left_ = 0;  // Data of the current packet that is still on the socket.
  bool damaged_ = false;     // The chunk at `received_` failed its checksum.
  PacketBuffer sum_buffer_;
  const char* next_sum_ = nullptr;
  PacketBuffer stage_;  // For reads that are small or that cut a chunk.
  std::string_view staged_;
};

}  // namespace tusk::transfer
