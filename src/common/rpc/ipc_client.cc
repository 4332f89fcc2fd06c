#include "common/rpc/ipc_client.h"

#include <algorithm>
#include <thread>

#include "common/rpc/ipc_frame.h"
#include "proto/ipc.pb.h"

namespace tusk::rpc {
namespace {

constexpr Duration kConnectTimeout = 20s;
constexpr uint32_t kMaxResponseBytes = 128 * kMiB;
constexpr int kProtobufKind = 2;

pb::IpcCallHeader CallHeader(const std::string& client_id, int32_t call_id, int retries) {
  pb::IpcCallHeader header;
  header.set_kind(kProtobufKind);
  header.set_operation(0);
  header.set_call_id(call_id);
  header.set_client_id(client_id);
  header.set_retry_count(retries);
  return header;
}

absl::Status NotHadoopIpc(const Address& server) {
  return Error(ErrorKind::kCorrupt, "{} did not answer in Hadoop IPC; check the port", server);
}

// Reads one frame, usually with one system call. Nothing follows it on the connection.
absl::StatusOr<std::string> ReadFrame(Socket& socket) {
  std::string frame(4 * kKiB, '\0');
  size_t filled = 0;
  while (filled < kFrameLengthBytes) {
    ASSIGN_OR_RETURN(const size_t got, socket.ReadSome(std::span(frame).subspan(filled)));
    filled += got;
  }
  const auto length = LoadBigEndian<uint32_t>(frame.data());
  if (length > kMaxResponseBytes || filled > kFrameLengthBytes + length) {
    return NotHadoopIpc(socket.peer());
  }
  frame.resize(kFrameLengthBytes + length);
  RETURN_IF_ERROR(socket.ReadExactly(std::span(frame).subspan(filled)));
  return frame;
}

}  // namespace

IpcClient::IpcClient(Address server, IpcClientOptions options)
    : server_(std::move(server)),
      options_(std::move(options)),
      client_id_(RandomBytes(CallId().client.size())) {}

absl::Status IpcClient::Invoke(const MethodName& method,
                               const google::protobuf::MessageLite& request,
                               google::protobuf::MessageLite& response) {
  const auto call_number = static_cast<int32_t>(next_call_++ & INT32_MAX);
  const MonoTime give_up = RealClock().Now() + options_.retry_for;
  Duration pause = 10ms;
  for (int retries = 0;; ++retries) {
    absl::Status status = Attempt(method, call_number, retries, request, response);
    const bool may_pass =
        Is(status, ErrorKind::kRetriable) || (Is(status, ErrorKind::kUnreachable) && has_answered_);
    if (!may_pass || RealClock().Now() >= give_up) return status;
    std::this_thread::sleep_for(pause);
    pause = std::min<Duration>(2 * pause, 1s);
  }
}

absl::Status IpcClient::Attempt(const MethodName& method, int32_t call_number, int retries,
                                const google::protobuf::MessageLite& request,
                                google::protobuf::MessageLite& response) {
  ASSIGN_OR_RETURN(Socket socket, TakeConnection(method.protocol));
  const pb::IpcCallHeader call = CallHeader(client_id_, call_number, retries);
  pb::IpcMethodHeader name;
  name.set_method(std::string(method.name));
  name.set_protocol(std::string(method.protocol));
  name.set_version(1);
  RETURN_IF_ERROR(socket.Write({MakeFrame({&call, &name, &request})}));

  const absl::StatusOr<std::string> frame = ReadFrame(socket);
  if (Is(frame.status(), ErrorKind::kEndOfFile)) {
    return MakeError(ErrorKind::kUnreachable, MessageOf(frame.status()));
  }
  RETURN_IF_ERROR(frame.status());
  std::string_view body = std::string_view(*frame).substr(kFrameLengthBytes);
  pb::IpcResponseHeader header;
  if (!TakeMessage(body, header)) return NotHadoopIpc(server_);
  has_answered_ = true;
  if (header.outcome() != pb::IpcResponseHeader::FATAL) {
    if (header.call_id() != static_cast<uint32_t>(call_number)) return NotHadoopIpc(server_);
    const std::lock_guard lock(mutex_);
    idle_.push_back({.protocol = method.protocol, .socket = std::move(socket)});
  }
  if (header.outcome() != pb::IpcResponseHeader::SUCCESS) {
    return FromJavaException(header.exception_class(), header.message());
  }
  if (TakeMessage(body, response)) return absl::OkStatus();
  return Error(ErrorKind::kCorrupt, "{} sent a malformed answer to {}", server_, method.name);
}

absl::StatusOr<Socket> IpcClient::TakeConnection(std::string_view protocol) {
  for (std::unique_lock lock(mutex_);;) {
    const auto idle = std::ranges::find(idle_, protocol, &Connection::protocol);
    if (idle == idle_.end()) break;
    Socket socket = std::move(idle->socket);
    idle_.erase(idle);
    if (!socket.IsReadable()) return socket;
  }
  ASSIGN_OR_RETURN(
      Socket socket,
      Socket::Connect(server_, std::min(kConnectTimeout, options_.timeout), options_.from_host));
  socket.SetTimeout(options_.timeout);
  const pb::IpcCallHeader header = CallHeader(client_id_, kContextCallId, -1);
  pb::IpcConnectionContext context;
  context.mutable_user()->set_effective_user(options_.user);
  context.set_protocol(std::string(protocol));
  RETURN_IF_ERROR(socket.Write({kIpcPreamble, MakeFrame({&header, &context})}, /*more=*/true));
  return socket;
}

}  // namespace tusk::rpc
