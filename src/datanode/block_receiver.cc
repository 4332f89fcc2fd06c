#include "datanode/block_receiver.h"

#include <poll.h>

#include <array>
#include <climits>
#include <deque>
#include <optional>

#include "transfer/pipeline.h"

namespace tusk::datanode {
namespace {

using transfer::Packet;

// One thread serves both neighbours, so no packet or acknowledgement waits for a hand-off.
class BlockReceiver {
 public:
  BlockReceiver(ReplicaStore& store, Socket& upstream) : store_(store), upstream_(upstream) {}

  absl::Status Run(const pb::WriteBlockRequest& request, const transfer::ConnectOptions& options) {
    absl::Status status = SetUp(request, options);
    status.Update(transfer::WriteSetupResponse(upstream_, status, FailedLaterNode()));
    if (!status.ok()) return status;

    status = ReceivePackets();
    if (!status.ok()) ReportFailure(status);
    return status;
  }

 private:
  struct Unacked {
    int64_t seqno;
    int64_t length;  // Of the replica, with this packet.
  };

  absl::Status SetUp(const pb::WriteBlockRequest& request,
                     const transfer::ConnectOptions& options) {
    if (request.stage() != pb::WriteBlockRequest::CREATE) {
      return Error(ErrorKind::kUnsupported, "this DataNode writes only new blocks, not stage {}",
                   pb::WriteBlockRequest::Stage_Name(request.stage()));
    }
    ASSIGN_OR_RETURN(checksum_, transfer::ChunkChecksum::FromSpec(request.checksum()));
    const pb::ExtendedBlock& block = request.header().base().block();
    ASSIGN_OR_RETURN(replica_, store_.Create(block, checksum_));
    if (request.targets().empty()) return absl::OkStatus();

    downstream_.emplace(std::vector(request.targets().begin(), request.targets().end()), options);
    const absl::Status opened = FromDownstream(downstream_->Open(request));
    if (!opened.ok()) store_.Delete(block.block_id()).IgnoreError();
    return opened;
  }

  absl::Status ReceivePackets() {
    while (true) {
      RETURN_IF_ERROR(RelayAcks(/*until_packet=*/true));
      ASSIGN_OR_RETURN(const Packet packet, transfer::ReadPacket(upstream_, checksum_, buffer_));
      if (packet.last) return Finish(packet);
      RETURN_IF_ERROR(Forward(packet));
      RETURN_IF_ERROR(Store(packet));
      RETURN_IF_ERROR(AckWhenDue(packet));
    }
  }

  absl::Status Finish(const Packet& last) {
    if (last.offset != replica_->length()) {
      return Error(ErrorKind::kInvalidArgument, "the block was ended at byte {}, but {} arrived",
                   last.offset, replica_->length());
    }
    RETURN_IF_ERROR(Forward(last));
    // Once the last node has verified all the data, every node can sync at the same time.
    RETURN_IF_ERROR(RelayAcks(/*until_packet=*/false));
    RETURN_IF_ERROR(replica_->Finalize());
    RETURN_IF_ERROR(AckWhenDue(last));
    return RelayAcks(/*until_packet=*/false);
  }

  absl::Status Forward(const Packet& packet) {
    return downstream_ ? FromDownstream(downstream_->Send(packet)) : absl::OkStatus();
  }

  absl::Status Store(const Packet& packet) {
    // A packet that starts inside a chunk gets a new checksum here, which must not hide damage.
    if (!downstream_ || packet.offset != checksum_.RoundDown(packet.offset)) {
      const size_t intact = checksum_.VerifiedPrefix(packet.data, packet.sums.data());
      if (intact < packet.data.size()) {
        return Error(ErrorKind::kChecksum, "byte {} and on arrived damaged from {}",
                     packet.offset + intact, upstream_.peer());
      }
    }
    if (!packet.data.empty()) {
      RETURN_IF_ERROR(replica_->Write(packet.offset, packet.data, packet.sums));
    }
    return packet.sync ? replica_->Sync() : absl::OkStatus();
  }

  absl::Status AckWhenDue(const Packet& packet) {
    const Unacked entry{.seqno = packet.seqno, .length = replica_->length()};
    if (!downstream_) return Ack(entry);
    unacked_.push_back(entry);
    return absl::OkStatus();
  }

  absl::Status Ack(const Unacked& entry) {
    RETURN_IF_ERROR(replica_->Acknowledge(entry.length));
    const size_t nodes = 1 + (downstream_ ? downstream_->nodes().size() : 0);
    return transfer::WriteAck(upstream_, entry.seqno, nodes);
  }

  // Passes acknowledgements upstream until none is due, or if asked, until a packet is waiting.
  absl::Status RelayAcks(bool until_packet) {
    while (!unacked_.empty()) {
      std::array<pollfd, 2> watched = {{
          {.fd = downstream_->fd(), .events = POLLIN},
          {.fd = upstream_.fd(), .events = static_cast<int16_t>(until_packet ? POLLIN : 0)},
      }};
      const int timeout = std::min<int64_t>(ToMillis(downstream_->timeout()), INT_MAX);
      const int ready = TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), timeout));
      if (ready < 0) return ErrnoError("cannot wait for the next DataNode");
      if (ready == 0) {
        return FromDownstream(Error(ErrorKind::kTimedOut, "no answer for {} ms", timeout));
      }
      if (watched[0].revents == 0) {
        if (until_packet) break;
        return Error(ErrorKind::kUnreachable, "the connection from {} was cut", upstream_.peer());
      }
      RETURN_IF_ERROR(FromDownstream(downstream_->ReadAck(unacked_.front().seqno)));
      RETURN_IF_ERROR(Ack(unacked_.front()));
      unacked_.pop_front();
    }
    return absl::OkStatus();
  }

  absl::Status FromDownstream(absl::Status status) {
    downstream_failed_ = !status.ok();
    return status;
  }

  const pb::DataNodeInfo* FailedLaterNode() const {
    return downstream_failed_ ? &downstream_->nodes()[downstream_->failed_node()] : nullptr;
  }

  void ReportFailure(const absl::Status& failure) {
    const size_t failed_node = downstream_failed_ ? 1 + downstream_->failed_node() : 0;
    replica_.reset();
    downstream_.reset();
    if (!transfer::WriteFailedAck(upstream_, failed_node, failure).ok()) return;
    // Closing on unread packets would reset the connection, and the writer would blame this node.
    constexpr int64_t kMaxDiscardedBytes = 64 * kMiB;
    upstream_.SetTimeout(1s);
    for (int64_t discarded = 0; discarded < kMaxDiscardedBytes;) {
      const absl::StatusOr<size_t> count = upstream_.ReadSome(buffer_.Take(64 * kKiB));
      if (!count.ok()) return;
      discarded += static_cast<int64_t>(*count);
    }
  }

  ReplicaStore& store_;
  Socket& upstream_;
  transfer::ChunkChecksum checksum_;
  std::unique_ptr<ReplicaWriter> replica_;
  std::optional<transfer::Pipeline> downstream_;
  bool downstream_failed_ = false;
  std::deque<Unacked> unacked_;
  transfer::PacketBuffer buffer_;
};

}  // namespace

absl::Status ReceiveBlock(ReplicaStore& store, Socket& upstream,
                          const pb::WriteBlockRequest& request,
                          const transfer::ConnectOptions& options) {
  return BlockReceiver(store, upstream).Run(request, options);
}

}  // namespace tusk::datanode
