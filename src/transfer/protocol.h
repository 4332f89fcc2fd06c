// The framing of Hadoop's DataTransferProtocol, for both ends.
//
//   request   u16 version, u8 operation, a delimited message
//   response  a delimited BlockOpResponse
//   packet    u32 (4 + checksums + data), u16 header size, PacketHeader, checksums, data
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "common/bytes.h"
#include "common/net/socket.h"
#include "proto/datatransfer.pb.h"
#include "transfer/checksum.h"

namespace tusk::transfer {

enum class Operation : uint8_t {
  kWriteBlock = 80,
  kReadBlock = 81,
  kBlockChecksum = 85,
  kTransferBlock = 86,
};

inline constexpr int64_t kMaxPacketBytes = 16 * kMiB;
// Marks an empty packet that only keeps a pipeline alive.
inline constexpr int64_t kHeartbeatSeqno = -1;

struct ConnectOptions {
  Duration timeout = 60s;
  std::string from_host;  // The local address to connect from, if it matters.
  bool use_hostname = false;
};

// "blk_<id>", as in the names of replicas.
std::string BlockName(int64_t block_id);
Address TransferAddress(const pb::DataNodeInfo& node, bool use_hostname = false);
pb::ClientOperationHeader MakeHeader(const pb::LocatedBlock& block, const std::string& client_name);

absl::Status WriteRequest(Socket& socket, Operation operation,
                          const google::protobuf::MessageLite& request);
// Connects to `node` and sends a request.
absl::StatusOr<Socket> SendRequest(const pb::DataNodeInfo& node, const ConnectOptions& options,
                                   Operation operation,
                                   const google::protobuf::MessageLite& request);
// Reads up to the request's message. The result may be an operation that has no name here.
absl::StatusOr<Operation> ReadOperation(Socket& socket);

pb::TransferStatus ToTransferStatus(const absl::Status& status);
absl::Status FromTransferStatus(pb::TransferStatus status, std::string_view message);
pb::BlockOpResponse MakeResponse(const absl::Status& status);

// Views of a packet's parts.
struct Packet {
  int64_t offset = 0;
  int64_t seqno = 0;
  bool last = false;  // Ends the block, and has no data.
  bool sync = false;  // To be on disk before it is acknowledged.
  std::string_view sums;
  std::string_view data;
};

// All that comes before the checksums. Ignores the packet's views in favour of the two sizes.
std::string EncodePacketHead(const Packet& packet, size_t sum_bytes, size_t data_bytes);
absl::Status WritePacket(Socket& socket, const Packet& packet);
// Reads up to the checksums, and checks that the sizes are sane and agree with `checksum`.
absl::StatusOr<pb::PacketHeader> ReadPacketHead(Socket& socket, const ChunkChecksum& checksum);

// Memory that is reused from packet to packet, and never cleared.
class PacketBuffer {
 public:
  // Loses the contents if it has to grow.
  std::span<char> Take(size_t size) {
    if (size > capacity_) {
      bytes_ = std::make_unique_for_overwrite<char[]>(size);
      capacity_ = size;
    }
    return {bytes_.get(), size};
  }

 private:
  std::unique_ptr<char[]> bytes_;
  size_t capacity_ = 0;
};

// Reads a whole packet into `buffer`, without verifying it.
absl::StatusOr<Packet> ReadPacket(Socket& socket, const ChunkChecksum& checksum,
                                  PacketBuffer& buffer);

}  // namespace tusk::transfer
