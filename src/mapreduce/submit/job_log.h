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
  JobLog(std::string job, const pb::JobPlan& plan);
  ~JobLog() { EndBars(); }

  // Each from 0 to 1.
  void Progress(float maps, float reduces);
  void Succeeded(const Counters& counters);

 private:
  void EndBars();

  const std::string job_;
  const std::string output_uri_;
  const bool has_reduces_;
  const bool on_terminal_;
  std::string shown_;
};

}  // namespace tusk::mapreduce
