#include "mapreduce/submit/job_log.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "common/log.h"
#include "common/text.h"

namespace tusk::mapreduce {
namespace {

int Percent(float fraction) { return std::clamp(static_cast<int>(fraction * 100), 0, 100); }

std::string Bar(float fraction) {
  return fmt::format("[{:<20}] {:3}%", std::string(Percent(fraction) / 5, '#'), Percent(fraction));
}

}  // namespace

JobLog::JobLog(std::string job) : job_(std::move(job)), on_terminal_(isatty(STDERR_FILENO) == 1) {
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

void JobLog::Warn(std::string_view text) {
  EndBars();
  const size_t line_end = std::min(text.find('\n'), text.size());
  LogWarning("{}", text.substr(0, line_end));
  if (line_end < text.size()) fmt::print(stderr, "    {}\n", Indented(text.substr(line_end + 1)));
}

void JobLog::Succeeded(const Counters& counters, bool has_reduces, std::string_view output_uri) {
  Progress(1, has_reduces ? 1 : 0);
  EndBars();
  LogInfo("Job {} completed successfully", job_);
  LogInfo("Counters: {}", counters.size());
  std::fputs(counters.Describe().c_str(), stderr);
  LogInfo("Output directory: {}", output_uri);
}

std::string Indented(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(text, '\n')) lines.push_back(EscapeControls(line));
  return fmt::format("{}", fmt::join(lines, "\n    "));
}

void JobLog::EndBars() {
  if (on_terminal_ && !std::exchange(shown_, "").empty()) std::fputc('\n', stderr);
}

}  // namespace tusk::mapreduce
