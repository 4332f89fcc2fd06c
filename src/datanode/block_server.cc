#include "datanode/block_server.h"

#include <algorithm>

#include "common/keys/datanode.h"
#include "common/keys/file_client.h"
#include "common/log.h"
#include "datanode/block_receiver.h"

namespace tusk::datanode {
namespace {

using transfer::BlockName;
using transfer::ChunkChecksum;
using transfer::Operation;

// Eight times Hadoop's, and well within what stock clients accept.
constexpr int64_t kReadPacketBytes = 512 * kKiB;

absl::StatusOr<OpenReplica> OpenRange(ReplicaStore& store, const pb::ReadBlockRequest& request) {
  ASSIGN_OR_RETURN(OpenReplica open, store.Open(request.header().base().block()));
  const int64_t length = open.replica.length;
  if (request.offset() < 0 || request.length() < 0 ||
      request.length() > length - request.offset()) {
    return Error(ErrorKind::kInvalidArgument,
                 "the replica of {} has {} bytes, so it lacks the {} from byte {}",
                 BlockName(open.replica.block_id), length, request.length(), request.offset());
  }
  return open;
}

absl::Status ReadSums(const OpenReplica& open, int64_t offset, int64_t size, std::span<char> sums) {
  if (sums.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(open.files.ReadSums(offset, sums));
  if (open.replica.state == ReplicaState::kBeingWritten && offset + size == open.replica.length) {
    StoreBigEndian(sums.last(4).data(), open.replica.last_sum);
  }
  return absl::OkStatus();
}

// Sends the response, and the whole chunks that cover the range. Data never enters this process.
absl::Status SendRange(Socket& socket, const OpenReplica& open,
                       const pb::ReadBlockRequest& request) {
  const ChunkChecksum checksum = request.send_checksums() ? open.files.checksum : ChunkChecksum();
  const int64_t end =
      std::min(checksum.RoundUp(request.offset() + request.length()), open.replica.length);
  transfer::Packet packet{.offset = checksum.RoundDown(request.offset())};

  pb::BlockOpResponse response = transfer::MakeResponse(absl::OkStatus());
  *response.mutable_read_info()->mutable_checksum() = checksum.ToSpec();
  response.mutable_read_info()->set_chunk_offset(packet.offset);
  std::string response_bytes;
  AppendDelimited(response_bytes, response);
  RETURN_IF_ERROR(socket.Write({response_bytes}, /*more=*/true));

  std::string sums;
  for (; packet.offset < end; ++packet.seqno) {
    const int64_t size = std::min(checksum.RoundUp(kReadPacketBytes), end - packet.offset);
    sums.resize(checksum.SumBytes(size));
    RETURN_IF_ERROR(ReadSums(open, packet.offset, size, sums));
    RETURN_IF_ERROR(
        socket.Write({transfer::EncodePacketHead(packet, sums.size(), size), sums}, /*more=*/true));
    RETURN_IF_ERROR(socket.SendFile(open.files.data->fd(), packet.offset, size));
    packet.offset += size;
  }
  packet.last = true;
  return transfer::WritePacket(socket, packet);
}

absl::Status Refuse(Socket& socket, const absl::Status& reason) {
  socket.WriteDelimited(transfer::MakeResponse(reason)).IgnoreError();
  return reason;
}

}  // namespace

BlockServer::BlockServer(Listener listener, ReplicaStore& store, const Configuration& configuration)
    : store_(store),
      peer_options_{.timeout = configuration.Get(keys::kTransferTimeout)},
      keep_alive_(configuration.Get(keys::kDataNodeKeepAlive)),
      write_timeout_(configuration.Get(keys::kDataNodeWriteTimeout)),
      server_(std::move(listener), static_cast<int>(configuration.Get(keys::kDataNodeMaxTransfers)),
              [this](Socket& socket) { Serve(socket); }) {}

void BlockServer::Serve(Socket& socket) {
  socket.SetTimeout(peer_options_.timeout);
  absl::StatusOr<bool> reusable = true;
  while (reusable.value_or(false)) {
    const absl::StatusOr<Operation> operation = transfer::ReadOperation(socket);
    if (!operation.ok()) {
      // Any other error is an idle connection's normal end.
      if (Is(operation.status(), ErrorKind::kCorrupt)) LogWarning("{}", operation.status());
      return;
    }
    ++active_transfers_;
    reusable = ServeRequest(socket, *operation);
    --active_transfers_;
  }
  if (!reusable.ok()) LogWarning("{}", reusable.status());
}

absl::StatusOr<bool> BlockServer::ServeRequest(Socket& socket, Operation operation) {
  socket.SetTimeout(peer_options_.timeout);
  switch (operation) {
    case Operation::kReadBlock: {
      pb::ReadBlockRequest request;
      RETURN_IF_ERROR(socket.ReadDelimited(request));
      absl::StatusOr<bool> reusable = ServeRead(socket, request);
      RETURN_IF_ERROR(WithContext(reusable.status(), "cannot send {} to {}",
                                  BlockName(request.header().base().block().block_id()),
                                  socket.peer()));
      return reusable;
    }
    case Operation::kWriteBlock: {
      pb::WriteBlockRequest request;
      RETURN_IF_ERROR(socket.ReadDelimited(request));
      RETURN_IF_ERROR(WithContext(
          ReceiveBlock(store_, socket, request, peer_options_), "cannot take {} from {}",
          BlockName(request.header().base().block().block_id()), socket.peer()));
      return false;
    }
    default:
      break;
  }
  return Refuse(socket, Error(ErrorKind::kUnsupported,
                              "{} asked for block operation {}, which this DataNode lacks",
                              socket.peer(), static_cast<int>(operation)));
}

absl::StatusOr<bool> BlockServer::ServeRead(Socket& socket, const pb::ReadBlockRequest& request) {
  const absl::StatusOr<OpenReplica> open = OpenRange(store_, request);
  if (!open.ok()) return Refuse(socket, open.status());
  socket.SetTimeout(write_timeout_);
  const absl::Status sent = SendRange(socket, *open, request);
  // Readers hang up, or stop reading, whenever they have had enough.
  if (Is(sent, ErrorKind::kUnreachable) || Is(sent, ErrorKind::kTimedOut)) return false;
  RETURN_IF_ERROR(sent);
  pb::ClientReadStatus status;
  if (!socket.ReadDelimited(status).ok()) return false;
  socket.SetTimeout(keep_alive_);
  return true;
}

}  // namespace tusk::datanode
