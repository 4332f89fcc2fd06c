#include "mapreduce/submit/job_log.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/log.h"

namespace tusk::mapreduce {
namespace {

int Percent(float fraction) { return std::clamp(static_cast<int>(fraction * 100), 0, 100); }

std::string Bar(float fraction) {
  return fmt::format("[{:<20}] {:3}%", std::string(Percent(fraction) / 5, '#'), Percent(fraction));
}

}  // namespace

JobLog::JobLog(std::string job, const pb::JobPlan& plan)
    : job_(std::move(job)),
      output_uri_(plan.output_uri()),
      has_reduces_(plan.spec().reduces() > 0),
      on_terminal_(isatty(STDERR_FILENO) == 1) {
  LogInfo("number of splits:{}", plan.splits_size());
  LogInfo("Running job: {}", job_);
  Progress(0, 0);
}

void JobLog::Progress(float maps, float reduces) {
  const std::string line =
      on_terminal_ ? fmt::format("\rmap {}  reduce {}", Bar(maps), Bar(reduces))
                   : fmt::format(" map {}% reduce {}%", Percent(maps), Percent(reduces));
  if (line == shown_) return;
  shown_ = line;
  if (on_terminal_) {
    std::fputs(line.c_str(), stderr);
  } else {
    LogInfo("{}", line);
  }
}

void JobLog::Succeeded(const Counters& counters) {
  Progress(1, has_reduces_ ? 1 : 0);
  EndBars();
  LogInfo("Job {} completed successfully", job_);
  LogInfo("Counters: {}", counters.size());
  std::fputs(counters.Describe().c_str(), stderr);
  LogInfo("Output directory: {}", output_uri_);
}

void JobLog::EndBars() {
  if (on_terminal_ && !std::exchange(shown_, "").empty()) std::fputc('\n', stderr);
}

}  // namespace tusk::mapreduce
