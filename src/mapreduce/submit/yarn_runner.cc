#include "common/interrupt.h"
#include "common/keys/mapreduce.h"
#include "common/log.h"
#include "common/protocols/task_master.h"
#include "mapreduce/job_spec.h"
#include "mapreduce/output_committer.h"
#include "mapreduce/submit/job_log.h"
#include "mapreduce/submit/runners.h"
#include "yarn/client.h"
#include "yarn/local_resources.h"

namespace tusk::mapreduce {
namespace {

// A job that waits this long for its master is told why.
constexpr Duration kPatience = 2s;

pb::ApplicationSubmissionContext SubmissionOf(const yarn::ApplicationId& id,
                                              const pb::JobPlan& plan,
                                              const Configuration& configuration) {
  const pb::JobSpec& spec = plan.spec();
  pb::ApplicationSubmissionContext context;
  *context.mutable_application_id() = yarn::ToProto(id);
  context.set_application_name(configuration.Get(keys::kJobName));
  context.set_application_type("MAPREDUCE");
  context.set_queue(configuration.Get(keys::kJobQueue));
  // The master takes no vcore, so that a lone job's tasks use every core.
  *context.mutable_resource() =
      yarn::ToProto(yarn::Resource{configuration.Get(keys::kMasterMemoryMb), 0});
  const yarn::Resource map = ContainerSize(TaskKind::kMap, spec, configuration);
  const yarn::Resource reduce =
      spec.reduces() > 0 ? ContainerSize(TaskKind::kReduce, spec, configuration) : map;
  *context.mutable_largest_container() = yarn::ToProto(yarn::Resource{
      std::max(map.memory_mb, reduce.memory_mb), std::max(map.vcores, reduce.vcores)});

  pb::ContainerLaunchContext& launch = *context.mutable_am_container_spec();
  launch.add_argv(InstalledProgram("tusk-mrapp"));
  (*launch.mutable_local_resources())[task_master::kPlanFile] =
      yarn::InlineResource(plan.SerializeAsString());
  return context;
}

pb::JobProgress ProgressOf(const pb::ApplicationReport& report) {
  pb::JobProgress progress;
  progress.ParseFromString(report.detail());
  return progress;
}

absl::StatusOr<pb::ApplicationReport> AwaitEnd(yarn::Client& client, const yarn::ApplicationId& id,
                                               JobLog& log, int& master_attempt) {
  std::string shown;
  for (pb::ApplicationReport report;;) {
    const int64_t known_version = report.version();
    ASSIGN_OR_RETURN(report, client.AwaitChange(id, known_version, kPatience));
    master_attempt = yarn::FromProto(report.current_attempt_id()).number;
    if (yarn::HasEnded(report)) return report;
    if (report.version() == known_version && report.state() == pb::APPLICATION_ACCEPTED &&
        std::exchange(shown, report.diagnostics()) != report.diagnostics()) {
      LogInfo("{}", shown);
    }
    const pb::JobProgress progress = ProgressOf(report);
    log.Progress(progress.maps(), progress.reduces());
  }
}

}  // namespace

absl::StatusOr<Counters> RunOnYarn(const JobRequest& request, bool is_installed) {
  const Configuration& configuration = request.configuration;
  fs::FileSystems file_systems(configuration);
  yarn::Client client(configuration);
  ASSIGN_OR_RETURN(const pb::YarnClusterMetrics metrics, client.Metrics());
  yarn::Resource capacity = yarn::FromProto(metrics.capacity());
  capacity.memory_mb -= metrics.num_node_managers() * configuration.Get(keys::kMasterMemoryMb);
  ASSIGN_OR_RETURN(pb::JobPlan plan, PlanJob(request, file_systems, capacity));
  ASSIGN_OR_RETURN(fs::Location output, file_systems.Resolve(plan.output_uri()));
  if (is_installed) {
    plan.set_installed_program(ExecutablePath().filename());
  } else {
    ASSIGN_OR_RETURN(*plan.mutable_shipped_program(),
                     yarn::ShipExecutable(file_systems, ExecutablePath()));
  }

  ASSIGN_OR_RETURN(const yarn::ApplicationId id, client.NewApplication());
  RETURN_IF_ERROR(client.Submit(SubmissionOf(id, plan, configuration)));
  LogInfo("Submitted application {}", id);
  const std::string job = "job_" + JobNumber(id);
  JobLog log(job, plan);
  const OnInterrupt on_interrupt(
      [&] { LogWarning("the job goes on; `tusk job -kill {}` would end it", job); });
  int attempt = 1;
  const absl::StatusOr<pb::ApplicationReport> end = AwaitEnd(client, id, log, attempt);
  // The master cleans up too, but only after it has reported the end, and not if it was killed or
  // a restarted ResourceManager has forgotten it.
  if (end.ok() || Is(end.status(), ErrorKind::kApplicationNotFound)) {
    OutputCommitter(std::move(output), job, attempt).CleanUp();
  }
  ASSIGN_OR_RETURN(const pb::ApplicationReport report, end);
  if (report.final_status() != pb::APP_SUCCEEDED) {
    return Error(ErrorKind::kIo, "Job {} failed: {}", job, report.diagnostics());
  }
  Counters counters(ProgressOf(report).counters());
  log.Succeeded(counters);
  return counters;
}

}  // namespace tusk::mapreduce
