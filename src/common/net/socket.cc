#include "common/net/socket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <system_error>
#include <thread>

#include <absl/container/inlined_vector.h>
#include <google/protobuf/io/coded_stream.h>

#include "common/log.h"
#include "common/net/socket_address.h"

namespace tusk {
namespace {

constexpr size_t kMaxVarint32Bytes = 5;

void Enable(int fd, int level, int option) {
  const int on = 1;
  setsockopt(fd, level, option, &on, sizeof(on));
}

absl::StatusOr<UniqueFd> NewSocket(const SocketAddress& address) {
  UniqueFd fd(socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!fd.valid()) return ErrnoError("cannot create a socket");
  Enable(fd.get(), IPPROTO_TCP, TCP_NODELAY);  // Accepted sockets inherit it.
  if (IsLoopback(address.ToAddress().host)) {
    // Nothing congests here, and where the system's default is BBR, its pacing only costs CPU.
    constexpr std::string_view kUnpaced = "reno";
    setsockopt(fd.get(), IPPROTO_TCP, TCP_CONGESTION, kUnpaced.data(), kUnpaced.size());
  }
  return fd;
}

absl::StatusOr<UniqueFd> Listen(const SocketAddress& address, std::string_view name) {
  ASSIGN_OR_RETURN(UniqueFd fd, NewSocket(address));
  Enable(fd.get(), SOL_SOCKET, SO_REUSEADDR);
  if (bind(fd.get(), address.get(), address.size) == 0 && listen(fd.get(), SOMAXCONN) == 0) {
    return fd;
  }
  if (errno != EADDRINUSE) return ErrnoError("cannot listen on {}", name);
  return Error(ErrorKind::kAddressInUse,
               "cannot listen on {}: the port is in use; stop the program that has it, or "
               "configure another port",
               name);
}

// A message of one byte, with room for one descriptor.
struct DescriptorMessage {
  char byte = 0;
  iovec data{.iov_base = &byte, .iov_len = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

absl::StatusOr<Socket> Socket::Connect(const Address& address, Duration timeout,
                                       const std::string& from_host) {
  ASSIGN_OR_RETURN(const SocketAddress target, SocketAddress::Resolve(address));
  ASSIGN_OR_RETURN(UniqueFd fd, NewSocket(target));
  if (!from_host.empty()) {
    ASSIGN_OR_RETURN(const SocketAddress source, SocketAddress::Resolve({.host = from_host}));
    Enable(fd.get(), IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT);
    if (bind(fd.get(), source.get(), source.size) != 0) {
      return ErrnoError("cannot connect from {}", from_host);
    }
  }
  Socket socket(std::move(fd), address);
  socket.SetTimeout(timeout);
  if (TEMP_FAILURE_RETRY(connect(socket.fd(), target.get(), target.size)) != 0) {
    return socket.Failure("connect to");
  }
  return socket;
}

absl::StatusOr<Socket> Socket::ConnectLocal(std::string_view name, Duration timeout) {
  const SocketAddress target = SocketAddress::Local(name);
  ASSIGN_OR_RETURN(UniqueFd fd, NewSocket(target));
  Socket socket(std::move(fd), target.ToAddress());
  socket.SetTimeout(timeout);
  if (TEMP_FAILURE_RETRY(connect(socket.fd(), target.get(), target.size)) != 0) {
    return socket.Failure("connect to");
  }
  return socket;
}

void Socket::SetTimeout(Duration timeout) {
  const timeval limit{.tv_sec = timeout / 1s, .tv_usec = (timeout % 1s).count() / 1000};
  setsockopt(fd(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
  setsockopt(fd(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
}

absl::Status Socket::Failure(std::string_view action) const {
  if (errno == EAGAIN || errno == EINPROGRESS) {
    return Error(ErrorKind::kTimedOut, "cannot {} {}: timed out", action, peer_);
  }
  const std::string cause = std::generic_category().message(errno);
  return Error(ErrorKind::kUnreachable, "cannot {} {}: {}", action, peer_, cause);
}

absl::StatusOr<size_t> Socket::ReadSome(std::span<char> buffer) {
  const ssize_t got = TEMP_FAILURE_RETRY(recv(fd(), buffer.data(), buffer.size(), 0));
  if (got < 0) return Failure("read from");
  if (got == 0) return Error(ErrorKind::kEndOfFile, "{} closed the connection", peer_);
  return got;
}

absl::Status Socket::ReadExactly(std::span<char> buffer) {
  while (!buffer.empty()) {
    ASSIGN_OR_RETURN(const size_t got, ReadSome(buffer));
    buffer = buffer.subspan(got);
  }
  return absl::OkStatus();
}

absl::Status Socket::Write(std::initializer_list<std::string_view> pieces, bool more) {
  absl::InlinedVector<iovec, 4> vectors;
  for (const std::string_view piece : pieces) {
    if (!piece.empty()) vectors.push_back({const_cast<char*>(piece.data()), piece.size()});
  }
  for (std::span<iovec> left(vectors); !left.empty();) {
    const msghdr message{.msg_iov = left.data(), .msg_iovlen = left.size()};
    const ssize_t put =
        TEMP_FAILURE_RETRY(sendmsg(fd(), &message, MSG_NOSIGNAL | (more ? MSG_MORE : 0)));
    if (put < 0) return Failure("write to");
    size_t sent = put;
    for (; !left.empty() && sent >= left[0].iov_len; left = left.subspan(1)) {
      sent -= left[0].iov_len;
    }
    if (sent > 0) left[0] = {static_cast<char*>(left[0].iov_base) + sent, left[0].iov_len - sent};
  }
  return absl::OkStatus();
}

absl::Status Socket::SendFile(int file_fd, int64_t offset, int64_t length) {
  for (const int64_t end = offset + length; offset < end;) {
    const ssize_t put = TEMP_FAILURE_RETRY(sendfile(fd(), file_fd, &offset, end - offset));
    if (put < 0 && errno == EIO) return ErrnoError("cannot read the file to send to {}", peer_);
    if (put < 0) return Failure("write to");
    if (put == 0) {
      return Error(ErrorKind::kCorrupt, "the file to send to {} ends before byte {}", peer_, end);
    }
  }
  return absl::OkStatus();
}

absl::Status Socket::ReadDelimited(google::protobuf::MessageLite& message, size_t limit) {
  uint64_t length = 0;
  char byte = 0;
  for (size_t i = 0; i < kMaxVarint32Bytes; ++i) {
    RETURN_IF_ERROR(ReadExactly({&byte, 1}));
    length |= static_cast<uint64_t>(byte & 0x7f) << (7 * i);
    if ((byte & 0x80) == 0) break;
  }
  if ((byte & 0x80) != 0 || length > limit) {
    return Error(ErrorKind::kCorrupt, "{} sent a message over the limit of {} bytes", peer_, limit);
  }
  std::string bytes(length, '\0');
  RETURN_IF_ERROR(ReadExactly(bytes));
  if (message.ParsePartialFromString(bytes) && message.IsInitialized()) return absl::OkStatus();
  return Error(ErrorKind::kCorrupt, "{} sent a malformed {}", peer_, message.GetTypeName());
}

absl::Status Socket::WriteDelimited(const google::protobuf::MessageLite& message) {
  std::string bytes;
  AppendDelimited(bytes, message);
  return Write({bytes});
}

absl::Status Socket::SendDescriptor(int fd) {
  DescriptorMessage message;
  cmsghdr* control = CMSG_FIRSTHDR(&message.header);
  control->cmsg_len = CMSG_LEN(sizeof(fd));
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(control), &fd, sizeof(fd));
  if (TEMP_FAILURE_RETRY(sendmsg(fd_.get(), &message.header, MSG_NOSIGNAL)) < 0) {
    return Failure("pass a descriptor to");
  }
  return absl::OkStatus();
}

absl::StatusOr<UniqueFd> Socket::ReceiveDescriptor() {
  DescriptorMessage message;
  if (TEMP_FAILURE_RETRY(recvmsg(fd(), &message.header, MSG_CMSG_CLOEXEC)) < 0) {
    return Failure("read from");
  }
  const cmsghdr* control = CMSG_FIRSTHDR(&message.header);
  if (control == nullptr || control->cmsg_type != SCM_RIGHTS) {
    return Error(ErrorKind::kUnreachable, "no descriptor came from {}", peer_);
  }
  int received = -1;
  std::memcpy(&received, CMSG_DATA(control), sizeof(received));
  return UniqueFd(received);
}

bool Socket::IsReadable() const {
  pollfd watched{.fd = fd(), .events = POLLIN};
  return poll(&watched, 1, 0) > 0;
}

void Socket::Shutdown() { shutdown(fd(), SHUT_RDWR); }

void AppendDelimited(std::string& out, const google::protobuf::MessageLite& message) {
  using Output = google::protobuf::io::CodedOutputStream;
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  const size_t start = out.size();
  out.resize(start + Output::VarintSize32(size) + size);
  auto* to = reinterpret_cast<uint8_t*>(out.data() + start);
  message.SerializeWithCachedSizesToArray(Output::WriteVarint32ToArray(size, to));
}

absl::StatusOr<Listener> Listener::Bind(const Address& address) {
  ASSIGN_OR_RETURN(const Address allowed, ResolveBindAddress(address));
  ASSIGN_OR_RETURN(SocketAddress raw, SocketAddress::Resolve(allowed));
  ASSIGN_OR_RETURN(UniqueFd fd, Listen(raw, address.ToString()));
  getsockname(fd.get(), raw.get(), &raw.size);
  return Listener(std::move(fd), raw.ToAddress());
}

absl::StatusOr<Listener> Listener::BindLocal(std::string_view name) {
  const SocketAddress raw = SocketAddress::Local(name);
  ASSIGN_OR_RETURN(UniqueFd fd, Listen(raw, name));
  return Listener(std::move(fd), raw.ToAddress());
}

absl::StatusOr<Socket> Listener::Accept() {
  while (true) {
    SocketAddress peer;
    UniqueFd accepted(accept4(fd(), peer.get(), &peer.size, SOCK_CLOEXEC));
    if (accepted.valid()) return Socket(std::move(accepted), peer.ToAddress());
    if (errno == EINVAL) return Error(ErrorKind::kCancelled, "{} is shut down", address_);
    if (errno == EINTR || errno == ECONNABORTED) continue;
    // Out of descriptors or memory: callers stay queued until some are freed.
    LogWarning("{}", ErrnoError("cannot accept a connection on {}", address_));
    std::this_thread::sleep_for(100ms);
  }
}

void Listener::Shutdown() { shutdown(fd(), SHUT_RDWR); }

}  // namespace tusk
