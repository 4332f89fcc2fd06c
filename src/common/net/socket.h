#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include <google/protobuf/message_lite.h>

#include "common/clock.h"
#include "common/errors.h"
#include "common/net/address.h"
#include "common/unique_fd.h"

namespace tusk {

// A blocking stream socket, TCP (without Nagle's delay) or local. One thread may read while another
// writes; Shutdown may come from any thread. Errors name the peer: kTimedOut when it made no
// progress for the timeout, kEndOfFile when it closed in good order, else kUnreachable.
class Socket {
 public:
  // `from_host`, if given, is the local address to connect from.
  static absl::StatusOr<Socket> Connect(const Address& address, Duration timeout,
                                        const std::string& from_host = "");
  // To a name in Linux's abstract namespace, which only this machine can reach.
  static absl::StatusOr<Socket> ConnectLocal(std::string_view name, Duration timeout);

  Socket(UniqueFd fd, Address peer) : fd_(std::move(fd)), peer_(std::move(peer)) {}

  // Applies to each later read and write. Zero is no limit.
  void SetTimeout(Duration timeout);

  // At least one byte.
  absl::StatusOr<size_t> ReadSome(std::span<char> buffer);
  absl::Status ReadExactly(std::span<char> buffer);
  // `more` holds a partial segment back for the write that follows at once.
  absl::Status Write(std::initializer_list<std::string_view> pieces, bool more = false);
  // Needs SIGPIPE ignored, as it is in every daemon.
  absl::Status SendFile(int file_fd, int64_t offset, int64_t length);

  // A protobuf message behind its varint length. Reading takes no byte beyond it, and refuses one
  // longer than `limit` as kCorrupt.
  absl::Status ReadDelimited(google::protobuf::MessageLite& message, size_t limit = 1 << 20);
  absl::Status WriteDelimited(const google::protobuf::MessageLite& message);

  // Local sockets only. Each passes one descriptor, with one byte of the stream.
  absl::Status SendDescriptor(int fd);
  absl::StatusOr<UniqueFd> ReceiveDescriptor();

  // Whether a read would return at once: on an idle connection, that the peer has gone.
  bool IsReadable() const;
  // Fails every blocked and later read and write.
  void Shutdown();

  int fd() const { return fd_.get(); }
  const Address& peer() const { return peer_; }

 private:
  absl::Status Failure(std::string_view action) const;

  UniqueFd fd_;
  Address peer_;
};

// Appends `message` behind its varint length.
void AppendDelimited(std::string& out, const google::protobuf::MessageLite& message);

// A bound, listening socket. Connections queue until someone accepts them.
class Listener {
 public:
  // Port 0 picks a free one. A taken port is kAddressInUse.
  static absl::StatusOr<Listener> Bind(const Address& address);
  // For Socket::ConnectLocal.
  static absl::StatusOr<Listener> BindLocal(std::string_view name);

  absl::StatusOr<Socket> Accept();
  // Fails a blocked Accept, from any thread.
  void Shutdown();

  const Address& address() const { return address_; }
  int fd() const { return fd_.get(); }

 private:
  Listener(UniqueFd fd, Address address) : fd_(std::move(fd)), address_(std::move(address)) {}

  UniqueFd fd_;
  Address address_;
};

}  // namespace tusk
