#include "mapreduce/task/container_task.h"

#include <algorithm>
#include <numeric>

#include "common/daemon.h"
#include "common/executor.h"
#include "common/protocols/task_master.h"
#include "common/rpc/grpc_client.h"
#include "mapreduce/job_spec.h"
#include "mapreduce/task/task.h"
#include "shuffle/fetcher.h"
#include "shuffle/output_file.h"
#include "yarn/environment.h"

namespace tusk::mapreduce {
namespace {

constexpr Duration kReportInterval = 1s;

class Attempt {
 public:
  Attempt(const JobContext& job, const pb::TaskSpec& spec, const pb::GetTaskRequest& identity,
          const yarn::ContainerEnvironment& container, rpc::GrpcClient& master)
      : spec_(spec),
        identity_(identity),
        container_(container),
        master_(master),
        shuffles_(job.spec.reduces() > 0),
        task_(job, {.id = {spec.has_split() ? TaskKind::kMap : TaskKind::kReduce, spec.partition()},
                    .name = identity.attempt(),
                    .output_uri = spec.output_uri()}) {
    reporter_.Every(kReportInterval, [this] { ReportProgress(); });
  }

  absl::Status RunAndReport() {
    const absl::Status outcome = spec_.has_split() ? Map() : Reduce();
    reporter_.Stop();
    pb::TaskReport report =
        NewReport(outcome.ok() ? pb::TaskReport::SUCCEEDED : pb::TaskReport::FAILED);
    *report.mutable_counters() = task_.counters().ToProto();
    report.mutable_files()->Assign(task_.files().begin(), task_.files().end());
    if (!outcome.ok()) report.set_error(std::string(MessageOf(outcome)));
    if (unreadable_map_) report.set_unreadable_map(*unreadable_map_);
    const absl::Status reported = master_.Call(task_master::kReport, report).status();
    return outcome.ok() ? reported : outcome;
  }

 private:
  pb::TaskReport NewReport(pb::TaskReport::State state) const {
    pb::TaskReport report;
    report.set_attempt(identity_.attempt());
    report.set_secret(identity_.secret());
    report.set_state(state);
    report.set_progress(task_.progress());
    return report;
  }

  void ReportProgress() {
    const absl::Status status =
        master_.Call(task_master::kReport, NewReport(pb::TaskReport::RUNNING)).status();
    if (Is(status, ErrorKind::kAttemptNotFound)) StopDaemon(status);
  }

  // Containers spread their files over the node's disks.
  const std::filesystem::path& LocalFolder() const {
    return container_.local_dirs[container_.id.number % container_.local_dirs.size()];
  }

  absl::Status Map() {
    if (!shuffles_) return task_.MapToOutput(spec_.split());
    ASSIGN_OR_RETURN(const std::unique_ptr<File> file,
                     RealDisk().Open(shuffle::OutputPath(LocalFolder(), identity_.attempt()),
                                     OpenMode::kCreateNew));
    ASSIGN_OR_RETURN(const pb::MapOutputIndex index, task_.MapToShuffle(spec_.split(), *file));
    return shuffle::AppendIndex(*file, index);
  }

  absl::Status Reduce() {
    ASSIGN_OR_RETURN(std::vector<shuffle::Run> runs, FetchAll());
    absl::Status reduced = task_.Reduce(std::move(runs), LocalFolder());
    unreadable_map_ = task_.unreadable_map();
    return reduced;
  }

  absl::StatusOr<std::vector<shuffle::Run>> FetchAll() {
    // Host by host. Each reducer starts after its own, so that they do not all ask the same one.
    const std::string& here = container_.node.host;
    std::vector<int> maps(spec_.map_outputs_size());
    std::iota(maps.begin(), maps.end(), 0);
    std::ranges::stable_sort(maps, {}, [&](int map) {
      const std::string_view host = spec_.map_outputs(map).host();
      return std::pair(host < here, host);
    });
    shuffle::Fetcher fetcher({.application = container_.id.application().ToString(),
                              .secret = identity_.secret(),
                              .partition = spec_.partition(),
                              .local_host = here,
                              .scratch_folder = LocalFolder()});
    std::vector<shuffle::Run> runs;
    for (const int map : maps) {
      absl::StatusOr<std::vector<shuffle::Run>> fetched =
          fetcher.Fetch(map, spec_.map_outputs(map));
      if (!fetched.ok() && !fetcher.failed_locally()) unreadable_map_ = map;
      RETURN_IF_ERROR(fetched.status());
      std::ranges::move(*fetched, std::back_inserter(runs));
    }
    std::ranges::stable_sort(runs, {}, &shuffle::Run::map);
    return runs;
  }

  const pb::TaskSpec& spec_;
  const pb::GetTaskRequest& identity_;
  const yarn::ContainerEnvironment& container_;
  rpc::GrpcClient& master_;
  const bool shuffles_;
  Task task_;
  std::optional<int> unreadable_map_;
  Executor reporter_;
};

}  // namespace

absl::Status RunContainerTask(const Address& master_address, const std::string& attempt) {
  ASSIGN_OR_RETURN(const auto container, yarn::ContainerEnvironment::OfThisProcess());
  pb::GetTaskRequest identity;
  identity.set_attempt(attempt);
  identity.set_secret(GetEnv(task_master::kSecretVariable).value_or(""));
  rpc::GrpcClient master(master_address);
  ASSIGN_OR_RETURN(const pb::TaskSpec spec, master.Call(task_master::kGetTask, identity));

  ASSIGN_OR_RETURN(const Configuration configuration,
                   ConfigurationOnNode(spec.job(), container.node.host));
  fs::FileSystems file_systems(configuration);
  return Attempt({spec.job(), configuration, file_systems,
                  [] { return std::filesystem::current_path(); }},
                 spec, identity, container, master)
      .RunAndReport();
}

}  // namespace tusk::mapreduce
