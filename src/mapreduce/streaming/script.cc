#include "mapreduce/streaming/script.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "common/keys/mapreduce.h"
#include "common/keys/streaming.h"
#include "common/text.h"
#include "mapreduce/streaming/command.h"
#include "yarn/exit_report.h"

namespace tusk::streaming {
namespace {

constexpr int kPipeBytes = 256 * kKiB;
constexpr size_t kMaxErrorLineBytes = 64 * kKiB;
constexpr std::string_view kCounterPrefix = "reporter:counter:";
constexpr std::string_view kStatusPrefix = "reporter:status:";

}  // namespace

Script::Script(std::string command, Context& context)
    : command_(std::move(command)), context_(context) {
  std::signal(SIGPIPE, SIG_IGN);  // For a script that stops reading.
  SpawnOptions options = PrepareCommand(command_, context);
  Pipe input = OrThrow(Pipe::Make());
  Pipe output = OrThrow(Pipe::Make());
  Pipe errors = OrThrow(Pipe::Make());
  // Larger pipes only save switches, so it does not matter if the system refuses.
  for (const Pipe* pipe : {&input, &output}) fcntl(pipe->read_end.get(), F_SETPIPE_SZ, kPipeBytes);
  fcntl(input.write_end.get(), F_SETFL, O_NONBLOCK);
  options.descriptors = {input.read_end.get(), output.write_end.get(), errors.write_end.get()};
  pid_ = OrThrow(Spawn(options));
  input_ = std::move(input.write_end);
  output_.fd = std::move(output.read_end);
  errors_.fd = std::move(errors.read_end);
}

Script::~Script() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  Reap(pid_).IgnoreError();
}

void Script::Flush(const LineSink& sink) {
  std::string_view unsent(unsent_.data(), std::exchange(filled_, 0));
  while (!unsent.empty() && input_.get() >= 0) Exchange(unsent, sink);
}

void Script::Finish(const LineSink& sink) {
  Flush(sink);
  input_.Reset();
  for (std::string_view nothing; output_.fd.get() >= 0 || errors_.fd.get() >= 0;) {
    Exchange(nothing, sink);
  }
  const int status = OrThrow(Reap(std::exchange(pid_, 0)));
  if (status != 0 && context_.configuration().Get(keys::kStreamExitCodeFails)) {
    throw Failure(
        Error(ErrorKind::kIo, "`{}` failed with {}", command_, yarn::DescribeExit(status)));
  }
}

void Script::Exchange(std::string_view& unsent, const LineSink& sink) {
  std::array<pollfd, 3> ends = {
      {{input_.get(), POLLOUT, 0}, {output_.fd.get(), POLLIN, 0}, {errors_.fd.get(), POLLIN, 0}}};
  if (TEMP_FAILURE_RETRY(poll(ends.data(), ends.size(), -1)) < 0) {
    throw Failure(ErrnoError("cannot wait for `{}`", command_));
  }
  context_.Progress();
  if (ends[0].revents != 0) {
    const ssize_t sent = write(input_.get(), unsent.data(), unsent.size());
    if (sent >= 0) {
      unsent.remove_prefix(sent);
    } else if (errno == EPIPE) {
      input_.Reset();
    } else if (errno != EAGAIN && errno != EINTR) {
      throw Failure(ErrnoError("cannot write to `{}`", command_));
    }
  }
  if (ends[1].revents != 0) {
    ReadLines(output_, context_.max_record_bytes(), sink);
  }
  if (ends[2].revents != 0) {
    ReadLines(errors_, kMaxErrorLineBytes, [this](std::string_view line) { OnErrorLine(line); });
    std::fwrite(log_.data(), 1, log_.size(), stderr);
    log_.clear();
  }
}

void Script::ReadLines(Stream& stream, size_t max_line_bytes, const LineSink& sink) {
  if (stream.buffer.size() < stream.filled + kPipeBytes)
    stream.buffer.resize(stream.filled + kPipeBytes);
  char* const fresh = stream.buffer.data() + stream.filled;
  const ssize_t count = TEMP_FAILURE_RETRY(read(stream.fd.get(), fresh, kPipeBytes));
  if (count < 0) throw Failure(ErrnoError("cannot read from `{}`", command_));
  const char* start = stream.buffer.data();
  const char* const end = fresh + count;
  const char* next = fresh;
  if (std::exchange(stream.follows_cr, false) && count > 0 && *fresh == '\n') start = ++next;
  const bool has_cr = std::memchr(fresh, '\r', count) != nullptr;
  while (next != end) {
    next = has_cr ? std::find_if(next, end, [](char c) { return c == '\n' || c == '\r'; })
                  : static_cast<const char*>(std::memchr(next, '\n', end - next));
    if (next == nullptr || next == end) break;
    sink({start, next});
    if (*next++ == '\r') {
      stream.follows_cr = next == end;
      if (next != end && *next == '\n') ++next;
    }
    start = next;
  }
  stream.filled = end - start;
  if (start != stream.buffer.data()) std::memmove(stream.buffer.data(), start, stream.filled);
  if (stream.filled > max_line_bytes && &stream == &output_) {
    ThrowInvalid("`{}` printed a line of over {}; raise the task's memory, as with {}", command_,
                 FormatBytes(static_cast<int64_t>(max_line_bytes)), keys::kMapMemoryMb.name());
  }
  if (stream.filled > max_line_bytes || (count == 0 && stream.filled > 0)) {
    sink({stream.buffer.data(), std::exchange(stream.filled, 0)});
  }
  if (count == 0) stream.fd.Reset();
}

void Script::OnErrorLine(std::string_view line) {
  if (line.starts_with(kStatusPrefix))
    return context_.SetStatus(Trim(line.substr(kStatusPrefix.size())));
  if (line.starts_with(kCounterPrefix)) {
    const std::vector<std::string_view> fields =
        Split(Trim(line.substr(kCounterPrefix.size())), ',');
    if (const std::optional<int64_t> amount = ParseInt(fields.back());
        amount && fields.size() == 3) {
      context_.Counter(fields[0], fields[1]) += *amount;
      return;
    }
    log_ += "not counted, since it is not GROUP,NAME,NUMBER: ";
  }
  log_.append(line).push_back('\n');
}

}  // namespace tusk::streaming
