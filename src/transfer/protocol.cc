#include "transfer/protocol.h"

#include <algorithm>
#include <array>
#include <utility>

namespace tusk::transfer {
namespace {

constexpr uint16_t kVersion = 28;
constexpr size_t kLengthsBytes = 6;
// A header's required fields have fixed widths, so this much can be read with the lengths.
constexpr size_t kMinHeaderBytes = 25;
// Leaves room to add to an offset without overflow.
constexpr int64_t kMaxOffset = int64_t{1} << 60;

using StatusAndKind = std::pair<pb::TransferStatus, ErrorKind>;
constexpr std::array<StatusAndKind, 5> kErrorKinds = {{
    {pb::TRANSFER_ERROR_CHECKSUM, ErrorKind::kChecksum},
    {pb::TRANSFER_ERROR_INVALID, ErrorKind::kInvalidArgument},
    {pb::TRANSFER_ERROR_EXISTS, ErrorKind::kReplicaAlreadyExists},
    {pb::TRANSFER_ERROR_ACCESS_TOKEN, ErrorKind::kInvalidToken},
    {pb::TRANSFER_ERROR_UNSUPPORTED, ErrorKind::kUnsupported},
}};

}  // namespace

std::string BlockName(int64_t block_id) { return fmt::format("blk_{}", block_id); }

Address TransferAddress(const pb::DataNodeInfo& node, bool use_hostname) {
  return {.host = use_hostname ? node.id().host_name() : node.id().ip_address(),
          .port = static_cast<uint16_t>(node.id().transfer_port())};
}

pb::ClientOperationHeader MakeHeader(const pb::LocatedBlock& block,
                                     const std::string& client_name) {
  pb::ClientOperationHeader header;
  *header.mutable_base()->mutable_block() = block.block();
  if (block.has_token()) *header.mutable_base()->mutable_token() = block.token();
  header.set_client_name(client_name);
  return header;
}

absl::Status WriteRequest(Socket& socket, Operation operation,
                          const google::protobuf::MessageLite& request) {
  std::string bytes;
  AppendBigEndian(bytes, kVersion);
  bytes.push_back(static_cast<char>(operation));
  AppendDelimited(bytes, request);
  return socket.Write({bytes});
}

absl::StatusOr<Socket> SendRequest(const pb::DataNodeInfo& node, const ConnectOptions& options,
                                   Operation operation,
                                   const google::protobuf::MessageLite& request) {
  ASSIGN_OR_RETURN(Socket socket, Socket::Connect(TransferAddress(node, options.use_hostname),
                                                  options.timeout, options.from_host));
  socket.SetTimeout(options.timeout);
  RETURN_IF_ERROR(WriteRequest(socket, operation, request));
  return socket;
}

absl::StatusOr<Operation> ReadOperation(Socket& socket) {
  std::array<char, 3> bytes;
  RETURN_IF_ERROR(socket.ReadExactly(bytes));
  if (LoadBigEndian<uint16_t>(bytes.data()) != kVersion) {
    return Error(ErrorKind::kCorrupt,
                 "{} does not speak version {} of the block transfer protocol; check that it is "
                 "meant to use this port",
                 socket.peer(), kVersion);
  }
  return static_cast<Operation>(bytes[2]);
}

pb::TransferStatus ToTransferStatus(const absl::Status& status) {
  if (status.ok()) return pb::TRANSFER_SUCCESS;
  const auto* found = std::ranges::find(kErrorKinds, KindOf(status), &StatusAndKind::second);
  return found == kErrorKinds.end() ? pb::TRANSFER_ERROR : found->first;
}

absl::Status FromTransferStatus(pb::TransferStatus status, std::string_view message) {
  if (status == pb::TRANSFER_SUCCESS) return absl::OkStatus();
  const auto* found = std::ranges::find(kErrorKinds, status, &StatusAndKind::first);
  return MakeError(found == kErrorKinds.end() ? ErrorKind::kIo : found->second,
                   message.empty() ? pb::TransferStatus_Name(status) : message);
}

pb::BlockOpResponse MakeResponse(const absl::Status& status) {
  pb::BlockOpResponse response;
  response.set_status(ToTransferStatus(status));
  if (!status.ok()) response.set_message(std::string(MessageOf(status)));
  return response;
}

std::string EncodePacketHead(const Packet& packet, size_t sum_bytes, size_t data_bytes) {
  pb::PacketHeader header;
  header.set_offset(packet.offset);
  header.set_seqno(packet.seqno);
  header.set_last(packet.last);
  header.set_data_length(static_cast<int32_t>(data_bytes));
  if (packet.sync) header.set_sync(true);
  std::string head;
  AppendBigEndian<uint32_t>(head, 4 + sum_bytes + data_bytes);
  AppendBigEndian<uint16_t>(head, header.ByteSizeLong());
  header.AppendToString(&head);
  return head;
}

absl::Status WritePacket(Socket& socket, const Packet& packet) {
  return socket.Write(
      {EncodePacketHead(packet, packet.sums.size(), packet.data.size()), packet.sums, packet.data});
}

absl::StatusOr<pb::PacketHeader> ReadPacketHead(Socket& socket, const ChunkChecksum& checksum) {
  const auto malformed = [&] {
    return Error(ErrorKind::kCorrupt, "{} sent a malformed packet, or one of over {} bytes",
                 socket.peer(), kMaxPacketBytes);
  };
  std::string head(kLengthsBytes + kMinHeaderBytes, '\0');
  RETURN_IF_ERROR(socket.ReadExactly(head));
  const int64_t payload_bytes = LoadBigEndian<uint32_t>(head.data());
  const int header_bytes = LoadBigEndian<uint16_t>(head.data() + 4);
  if (payload_bytes > kMaxPacketBytes || std::cmp_less(header_bytes, kMinHeaderBytes)) {
    return malformed();
  }
  head.resize(kLengthsBytes + header_bytes);
  RETURN_IF_ERROR(socket.ReadExactly(std::span(head).subspan(kLengthsBytes + kMinHeaderBytes)));

  pb::PacketHeader header;
  if (!header.ParsePartialFromArray(head.data() + kLengthsBytes, header_bytes) ||
      !header.IsInitialized()) {
    return malformed();
  }
  const int64_t data_bytes = header.data_length();
  if (data_bytes < 0 || header.offset() < 0 || header.offset() > kMaxOffset ||
      (header.last() && data_bytes > 0) ||
      payload_bytes != 4 + checksum.SumBytes(data_bytes) + data_bytes) {
    return malformed();
  }
  return header;
}

absl::StatusOr<Packet> ReadPacket(Socket& socket, const ChunkChecksum& checksum,
                                  PacketBuffer& buffer) {
  ASSIGN_OR_RETURN(const pb::PacketHeader header, ReadPacketHead(socket, checksum));
  const size_t sum_bytes = checksum.SumBytes(header.data_length());
  const std::span<char> body = buffer.Take(sum_bytes + header.data_length());
  RETURN_IF_ERROR(socket.ReadExactly(body));
  return Packet{.offset = header.offset(),
                .seqno = header.seqno(),
                .last = header.last(),
                .sync = header.sync(),
                .sums = {body.data(), sum_bytes},
                .data = {body.data() + sum_bytes, body.size() - sum_bytes}};
}

}  // namespace tusk::transfer
