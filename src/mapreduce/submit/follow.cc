#include "mapreduce/submit/follow.h"

#include "common/log.h"
#include "mapreduce/job_spec.h"

namespace tusk::mapreduce {
namespace {

// A job that waits this long for room is told why.
constexpr Duration kPatience = 2s;

pb::JobProgress ProgressOf(const pb::ApplicationReport& report) {
  pb::JobProgress progress;
  progress.ParseFromString(report.detail());
  return progress;
}

}  // namespace

absl::StatusOr<pb::ApplicationReport> FollowJob(yarn::Client& client, const yarn::ApplicationId& id,
                                                JobLog& log) {
  std::string shown;
  int64_t failures_shown = 0;
  for (pb::ApplicationReport report;;) {
    const int64_t known_version = report.version();
    ASSIGN_OR_RETURN(report, client.AwaitChange(id, known_version, kPatience));
    const pb::JobProgress progress = ProgressOf(report);
    if (progress.failures() < failures_shown) failures_shown = 0;  // A new master counts afresh.
    int64_t number = progress.failures() - progress.recent_failures_size();
    for (const std::string& failure : progress.recent_failures()) {
      if (number++ >= failures_shown) log.Warn(failure);
    }
    failures_shown = progress.failures();
    if (yarn::HasEnded(report)) return report;
    if (report.version() == known_version &&
        std::exchange(shown, report.diagnostics()) != report.diagnostics() && !shown.empty()) {
      log.Warn(shown);
    }
    log.Progress(progress.maps(), progress.reduces());
  }
}

absl::StatusOr<Counters> ConcludeJob(const pb::ApplicationReport& report, JobLog& log) {
  if (report.final_status() != pb::APP_SUCCEEDED) {
    return Error(ErrorKind::kCancelled, "Job job_{} failed: {}",
                 JobNumber(yarn::FromProto(report.application_id())), report.diagnostics());
  }
  const pb::JobProgress progress = ProgressOf(report);
  Counters counters(progress.counters());
  if (!progress.has_maps()) {
    log.Warn("the job's counters were lost, since its master died just as it committed");
    counters.MarkLost();
  }
  log.Succeeded(counters, progress.with_reduces(), progress.output_uri());
  return counters;
}

}  // namespace tusk::mapreduce
