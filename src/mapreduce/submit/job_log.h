#pragma once

#include <string>
#include <string_view>

#include "mapreduce/counters.h"
#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

// Tells the user how a job is going, on standard error, in the lines that Hadoop's tools look for.
// On a terminal, progress is a pair of bars. Not thread-safe.
class JobLog {
 public:
  explicit JobLog(std::string job);
  ~JobLog() { EndBars(); }

  // Each from 0 to 1.
  void Progress(float maps, float reduces);
  // `text` may have several lines.
  void Warn(std::string_view text);
  void Succeeded(const Counters& counters, bool has_reduces, std::string_view output_uri);

 private:
  void EndBars();

  const std::string job_;

  const bool on_terminal_;
  std::string shown_;
};

// `text` with its control characters escaped, and every line but the first indented, so that none
// passes for a log line.
std::string Indented(std::string_view text);

}  // namespace tusk::mapreduce
