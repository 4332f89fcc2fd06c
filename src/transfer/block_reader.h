#pragma once

#include <span>
#include <string_view>

#include "transfer/protocol.h"

namespace tusk::transfer {

// Reads a range of one replica, and verifies it. Large reads go from the socket straight into the
// caller's buffer. It may be dropped at any point. Not thread-safe.
class BlockReader {
 public:
  // The request's length is above zero.
  static absl::StatusOr<BlockReader> Open(const pb::DataNodeInfo& node,
                                          const pb::ReadBlockRequest& request,
                                          const ConnectOptions& options);

  // Returns at least one byte; `buffer` and the rest of the range must not be empty. All that comes
  // before a damaged chunk is returned, and then kChecksum. The rest of `buffer` may be
  // overwritten.
  absl::StatusOr<size_t> ReadSome(std::span<char> buffer);

  int64_t remaining() const { return end_ - position_; }

 private:
  BlockReader(Socket socket, ChunkChecksum checksum, const pb::ReadBlockRequest& request);

  absl::Status BeginPacket();
  // Fills `buffer` with the packet's next chunks, and returns those that are intact.
  absl::StatusOr<std::string_view> Receive(std::span<char> buffer);
  size_t Deliver(size_t count);

  Socket socket_;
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
