// A running tusk-columnar.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "common/errors.h"
#include "common/unique_fd.h"
#include "io/columnar/protocol.h"

namespace tusk::io::columnar {

// The process ends with this object, or with our own process. Not thread-safe.
class Child {
 public:
  // kUnsupported, with the remedy, if there is no such executable.
  static absl::StatusOr<std::unique_ptr<Child>> Start();
  ~Child();

  void Send(Message message, std::string_view payload = {}) { channel_.Send(message, payload); }
  // The child's kFailure is an error, and so is its death. Make no call after an error.
  absl::StatusOr<Message> Receive(std::string& payload);

 private:
  Child(pid_t pid, UniqueFd socket);

  absl::StatusOr<int> Stop();

  pid_t pid_;  // Zero once reaped.
  const UniqueFd socket_;
  const Channel channel_;
};

absl::Status ProtocolError();

}  // namespace tusk::io::columnar
