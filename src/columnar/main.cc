// tusk-columnar: decodes or encodes one Parquet or ORC file for its parent.

#include <poll.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "columnar/serve.h"

namespace tusk::io::columnar {
namespace {

// PR_SET_PDEATHSIG would not do: it fires when the parent's thread ends, not its process.
void ExitWithParent() {
  std::thread([] {
    pollfd socket = {.fd = STDIN_FILENO, .events = POLLRDHUP};
    TEMP_FAILURE_RETRY(poll(&socket, 1, -1));
    std::_Exit(1);
  }).detach();
}

// ORC needs the rules of time zones, which a small system may lack.
void UseArrowsTimeZones() {
  constexpr char kFolder[] = TUSK_ARROW_DIR "/share/zoneinfo";
  if (access(kFolder, R_OK) == 0) setenv("TZDIR", kFolder, /*overwrite=*/0);
}

void Report(Channel parent, const arrow::Status& error, bool is_read) {
  Fault fault = is_read ? Fault::kDamage : Fault::kOther;
  std::string text = error.message();
  if (error.IsKeyError()) fault = Fault::kBadRequest;
  if (error.IsNotImplemented()) fault = Fault::kUnsupported;
  if (error.IsOutOfMemory()) {
    fault = Fault::kOther;
    text += is_read ? " (it is damaged, or needs more than max_memory_bytes)" : " (out of memory)";
  }
  parent.Send(Message::kFailure, Packer().Number(fault).Text(text).bytes());
}

int Serve() {
  UseArrowsTimeZones();
  ExitWithParent();
  const Channel parent(STDIN_FILENO);
  std::string request;
  const std::optional<Message> message = parent.Receive(request);
  const bool is_read = message == Message::kRead;
  if (!is_read && message != Message::kWrite) return 1;
  const arrow::Status status =
      Catching([&] { return (is_read ? ServeRead : ServeWrite)(parent, Unpacker(request)); });
  status.ok() ? parent.Send(Message::kDone) : Report(parent, status, is_read);
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace tusk::io::columnar

int main(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == tusk::io::columnar::kProtocolArgument) {
    return tusk::io::columnar::Serve();
  }
  std::fputs(
      "tusk-columnar serves Parquet and ORC to programs of the same version of Tusk, which start "
      "it themselves. To print such a file, use `tusk fs -text`.\n",
      stderr);
  return 2;
}
