#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "common/bytes.h"
#include "common/unique_fd.h"
#include "mapreduce/api/context.h"

namespace tusk::streaming {

// A running mapper, combiner or reducer. Its output is read on the caller's thread, while it is
// being fed. It fails by throwing, and is killed if it is destroyed unfinished.
class Script {
 public:
  // Gets the lines that the script prints, without their ends.
  using LineSink = absl::FunctionRef<void(std::string_view)>;

  Script(std::string command, Context& context);
  ~Script();
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;

  // Sends a line made of these parts. A script that has stopped reading is sent nothing.
  template <typename... Parts>
  void Send(const LineSink& sink, Parts... parts) {
    const size_t size = (std::string_view(parts).size() + ... + 1);
    if (filled_ + size > unsent_.size()) [[unlikely]] {
      Flush(sink);
      if (size > unsent_.size()) unsent_.resize(size);
    }
    char* to = unsent_.data() + filled_;
    ((to = std::copy(parts.begin(), parts.end(), to)), ...);
    *to = '\n';
    filled_ += size;
  }

  // Ends its input, and waits for it to end.
  void Finish(const LineSink& sink);

 private:
  // One of the script's outputs, as lines that end in LF, CR or CRLF.
  struct Stream {
    UniqueFd fd;
    std::string buffer;
    size_t filled = 0;
    bool follows_cr = false;
  };

  void Flush(const LineSink& sink);
  // Waits until something can be read or `unsent` written, and does so.
  void Exchange(std::string_view& unsent, const LineSink& sink);
  void ReadLines(Stream& stream, size_t max_line_bytes, const LineSink& sink);
  void OnErrorLine(std::string_view line);

  const std::string command_;
  Context& context_;
  pid_t pid_ = 0;  // 0 once reaped.
  UniqueFd input_;
  Stream output_;
  Stream errors_;
  std::string unsent_ = std::string(128 * kKiB, '\0');
  size_t filled_ = 0;
  std::string log_;  // Error lines on their way to our own standard error.
};

}  // namespace tusk::streaming
