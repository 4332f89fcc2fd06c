#include "transfer/block_reader.h"

#include <algorithm>
#include <utility>

namespace tusk::transfer {
namespace {

// Below this, a copy costs less than a system call for each read.
constexpr int64_t kStageBytes = 16 * kKiB;
// DataNodes wait four seconds.
constexpr Duration kIdleTime = 3s;
constexpr size_t kMaxIdleConnections = 16;

}  // namespace

std::optional<Socket> IdleConnections::Take(const Address& node) {
  const std::lock_guard lock(mutex_);
  const MonoTime now = RealClock().Now();
  while (!idle_.empty() && idle_.front().expiry < now) idle_.pop_front();
  const auto found = std::ranges::find(idle_, node, &Idle::node);
  if (found == idle_.end()) return std::nullopt;
  Socket socket = std::move(found->socket);
  idle_.erase(found);
  return socket;
}

void IdleConnections::Put(const Address& node, Socket socket) {
  const std::lock_guard lock(mutex_);
  if (idle_.size() == kMaxIdleConnections) idle_.pop_front();
  idle_.push_back(
      {.node = node, .socket = std::move(socket), .expiry = RealClock().Now() + kIdleTime});
}

absl::StatusOr<BlockReader> BlockReader::Open(const pb::DataNodeInfo& node,
                                              const pb::ReadBlockRequest& request,
                                              const ConnectOptions& options,
                                              IdleConnections* idle) {
  const Address address = TransferAddress(node);
  const auto open = [&]() -> absl::StatusOr<BlockReader> {
    std::optional<Socket> kept = idle == nullptr ? std::nullopt : idle->Take(address);
    if (kept && WriteRequest(*kept, Operation::kReadBlock, request).ok()) {
      absl::StatusOr<BlockReader> reader = AwaitResponse(*std::move(kept), request);
      // That the node had hung up on an idle connection is no fault.
      const absl::Status& status = reader.status();
      if (!Is(status, ErrorKind::kEndOfFile) && !Is(status, ErrorKind::kUnreachable)) return reader;
    }
    ASSIGN_OR_RETURN(Socket socket, SendRequest(node, options, Operation::kReadBlock, request));
    return AwaitResponse(std::move(socket), request);
  };
  ASSIGN_OR_RETURN(BlockReader reader, open());
  reader.node_ = address;
  reader.idle_ = idle;
  return reader;
}

absl::StatusOr<BlockReader> BlockReader::AwaitResponse(Socket socket,
                                                       const pb::ReadBlockRequest& request) {
  pb::BlockOpResponse response;
  RETURN_IF_ERROR(socket.ReadDelimited(response));
  RETURN_IF_ERROR(FromTransferStatus(response.status(), response.message()));
  ASSIGN_OR_RETURN(const ChunkChecksum checksum,
                   ChunkChecksum::FromSpec(response.read_info().checksum()));
  return BlockReader(std::move(socket), checksum, request);
}

BlockReader::BlockReader(Socket socket, ChunkChecksum checksum, const pb::ReadBlockRequest& request)
    : socket_(std::move(socket)),
      checksum_(checksum),
      position_(request.offset()),
      end_(request.offset() + request.length()),
      received_(checksum.RoundDown(request.offset())) {}

absl::StatusOr<size_t> BlockReader::ReadSome(std::span<char> buffer) {
  const int64_t wanted = std::min(std::ssize(buffer), remaining());
  TUSK_CHECK(wanted > 0);
  while (staged_.empty()) {
    if (damaged_) return Error(ErrorKind::kChecksum, "checksum error at byte {}", received_);
    if (packet_left_ == 0) RETURN_IF_ERROR(BeginPacket());

    const int64_t direct = wanted >= packet_left_ ? packet_left_ : checksum_.RoundDown(wanted);
    const int64_t unwanted = position_ - received_;
    if (unwanted == 0 && direct >= std::min(kStageBytes, packet_left_)) {
      ASSIGN_OR_RETURN(const std::string_view intact, Receive(buffer.first(direct)));
      if (!intact.empty()) return Deliver(intact.size());
    } else {
      const int64_t size = std::min(checksum_.RoundUp(kStageBytes), packet_left_);
      ASSIGN_OR_RETURN(staged_, Receive(stage_.Take(size)));
      staged_.remove_prefix(std::min(unwanted, std::ssize(staged_)));
    }
  }
  const size_t count = staged_.copy(buffer.data(), wanted);
  staged_.remove_prefix(count);
  return Deliver(count);
}

absl::Status BlockReader::BeginPacket() {
  ASSIGN_OR_RETURN(const pb::PacketHeader header, ReadPacketHead(socket_, checksum_));
  if (header.offset() != received_ || header.data_length() == 0) {
    return Error(ErrorKind::kCorrupt, "{} sent {} bytes at offset {} when byte {} was due",
                 socket_.peer(), header.data_length(), header.offset(), received_);
  }
  packet_left_ = header.data_length();
  const std::span<char> sums = sum_buffer_.Take(checksum_.SumBytes(packet_left_));
  next_sum_ = sums.data();
  return socket_.ReadExactly(sums);
}

absl::StatusOr<std::string_view> BlockReader::Receive(std::span<char> buffer) {
  RETURN_IF_ERROR(socket_.ReadExactly(buffer));
  const std::string_view data(buffer.data(), buffer.size());
  const std::string_view intact = data.substr(0, checksum_.VerifiedPrefix(data, next_sum_));
  damaged_ = intact.size() < data.size();
  next_sum_ += checksum_.SumBytes(std::ssize(data));
  packet_left_ -= std::ssize(data);
  received_ += std::ssize(intact);
  return intact;
}

size_t BlockReader::Deliver(size_t count) {
  position_ += static_cast<int64_t>(count);
  // An orderly end lets the connection carry another request. The data is already verified.
  if (remaining() == 0 && packet_left_ == 0 && ReadPacketHead(socket_, checksum_).ok()) {
    pb::ClientReadStatus status;
    status.set_status(pb::TRANSFER_CHECKSUM_OK);
    if (socket_.WriteDelimited(status).ok() && idle_ != nullptr) {
      idle_->Put(node_, std::move(socket_));
    }
  }
  return count;
}

}  // namespace tusk::transfer
