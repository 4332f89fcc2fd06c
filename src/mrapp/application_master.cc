#include "mrapp/application_master.h"

#include <future>
#include <map>

#include "common/disk.h"
#include "common/executor.h"
#include "common/keys/mapreduce.h"
#include "common/log.h"
#include "common/protocols/task_master.h"
#include "common/rpc/grpc_server.h"
#include "common/secret.h"
#include "common/system.h"
#include "mapreduce/output_committer.h"
#include "mrapp/job.h"
#include "shuffle/server.h"
#include "yarn/environment.h"

namespace tusk::mrapp {
namespace {

using mapreduce::TaskKind;

constexpr Duration kProgressInterval = 200ms;
constexpr char kShippedProgram[] = "job";

// The shell around Job: it carries out the commands, and turns calls into events. Everything runs
// on `events_`, but for the file system's work, which runs in order on `commits_`.
class ApplicationMaster final : public yarn::MasterListener {
 public:
  ApplicationMaster(const pb::JobPlan& plan, const Configuration& configuration,
                    const yarn::AttemptId& id, fs::Location output)
      : plan_(plan),
        configuration_(configuration),
        committer_(std::move(output), "job_" + mapreduce::JobNumber(id.application), id.number),
        job_(plan, {.number = mapreduce::JobNumber(id.application),
                    .master_attempt = id.number,
                    .max_map_failures = static_cast<int>(configuration.Get(keys::kMapMaxAttempts)),
                    .max_reduce_failures =
                        static_cast<int>(configuration.Get(keys::kReduceMaxAttempts))}),
        yarn_(configuration, id, events_, *this) {}

  ~ApplicationMaster() override {
    events_.Stop();
    commits_.Stop();
  }

  absl::Status Run(const std::string& host) {
    ASSIGN_OR_RETURN(server_, rpc::GrpcServer::Start({.host = host}, MakeService()));
    address_ = {.host = host, .port = server_->address().port};
    RETURN_IF_ERROR(yarn_.Register(address_).status());
    ASSIGN_OR_RETURN(const bool is_committed, committer_.FenceEarlierMasters());
    if (is_committed) return Finish(absl::OkStatus(), {});
    if (const absl::Status set_up = committer_.SetUp(); !set_up.ok()) return Finish(set_up, {});
    events_.Post([this] {
      is_set_up_ = true;
      Act();
    });
    events_.Every(kProgressInterval, [this] { PublishProgress(); });
    return outcome_.get_future().get();
  }

 private:
  void OnAllocated(const yarn::Container& container) override {
    const TaskId task = tasks_.extract(container.request).mapped();
    requests_.erase(task);
    job_.OnAllocated(task, container);
    Act();
  }
  void OnRefused(yarn::RequestId /*request*/, const absl::Status& reason) override { Fail(reason); }
  void OnCompleted(const yarn::ContainerExit& exit) override {
    if (exit.status != 0)
      LogWarning("{} ended with {}: {}", exit.id, exit.status, exit.diagnostics);
    job_.OnContainerExit(exit);
    Act();
  }
  void OnNodeLost(const Address& node) override {
    job_.OnNodeLost(node);
    Act();
  }
  // Reduces never hold room that a map waits for, so there is nothing to decide by it.
  void OnHeadroom(const yarn::Resource& /*headroom*/) override {}
  void OnShutdown(const absl::Status& reason) override { End(reason); }

  rpc::Service MakeService() {
    rpc::Service service;
    HandleTaskCall(service, task_master::kGetTask,
                   [this](const pb::GetTaskRequest& request) -> absl::StatusOr<pb::TaskSpec> {
                     ASSIGN_OR_RETURN(pb::TaskSpec spec, job_.OnGetTask(request.attempt()));
                     spec.set_output_uri(committer_.AttemptUri(request.attempt()));
                     return spec;
                   });
    HandleTaskCall(service, task_master::kReport,
                   [this](const pb::TaskReport& report) -> absl::StatusOr<pb::TaskReportResponse> {
                     RETURN_IF_ERROR(job_.OnReport(report));
                     return pb::TaskReportResponse();
                   });
    return service;
  }

  template <typename Request, typename Response, typename Handler>
  void HandleTaskCall(rpc::Service& service, const rpc::Method<Request, Response>& method,
                      Handler handler) {
    service.Handle(method, [this, handler](const rpc::Caller& /*caller*/, Request request,
                                           rpc::Reply<Response> reply) {
      if (!SecretsMatch(secret_, request.secret())) {
        return reply(Error(ErrorKind::kAttemptNotFound, "that is not this master's secret"));
      }
      events_.Post([this, handler, request = std::move(request), reply] {
        reply(handler(request));
        Act();
      });
    });
  }

  void Fail(const absl::Status& reason) {
    job_.Fail(std::string(MessageOf(reason)));
    Act();
  }

  void Act() {
    if (!is_set_up_) return;
    for (const Command& command : job_.TakeCommands()) {
      std::visit([this](const auto& alternative) { Do(alternative); }, command);
    }
  }

  void Do(const RequestContainer& command) {
    const TaskId& task = command.task;
    yarn::ContainerRequest request{
        .priority = task.is_map() ? 10 : 20,
        .size = mapreduce::ContainerSize(task.kind, plan_.spec(), configuration_)};
    if (task.is_map()) {
      const pb::InputSplit& split = plan_.splits(task.index);
      request.hosts.assign(split.hosts().begin(), split.hosts().end());
      request.racks.assign(split.racks().begin(), split.racks().end());
    }
    const yarn::RequestId id = yarn_.Request(request);
    requests_[task] = id;
    tasks_[id] = task;
  }

  void Do(const WithdrawRequest& command) {
    const yarn::RequestId id = requests_.extract(command.task).mapped();
    tasks_.erase(id);
    yarn_.Withdraw(id);
  }

  void Do(const Launch& command) {
    pb::ContainerLaunchContext context;
    if (plan_.has_shipped_program()) {
      (*context.mutable_local_resources())[kShippedProgram] = plan_.shipped_program();
      context.add_argv(fmt::format("./{}", kShippedProgram));
    } else {
      context.add_argv(mapreduce::InstalledProgram(plan_.installed_program()));
    }
    context.add_argv(std::string(task_master::kTaskFlag));
    context.add_argv(address_.ToString());
    context.add_argv(command.attempt);
    (*context.mutable_environment())[task_master::kSecretVariable] = secret_;
    (*context.mutable_service_data())[shuffle::kServiceName] = secret_;
    LogInfo("starting {} in {} on {}", command.attempt, command.container.id,
            command.container.node);
    yarn_.Start(command.container, std::move(context),
                [this, attempt = command.attempt](absl::StatusOr<yarn::ServiceMetadata> metadata) {
                  OnStartAnswered(attempt, std::move(metadata));
                });
  }

  void OnStartAnswered(const std::string& attempt, absl::StatusOr<yarn::ServiceMetadata> metadata) {
    if (metadata.ok()) {
      pb::ShuffleEndpoint endpoint;
      endpoint.ParseFromString((*metadata)[shuffle::kServiceName]);
      job_.OnStarted(attempt, endpoint);
    } else {
      LogWarning("cannot start {}: {}", attempt, metadata.status());
      job_.OnStarted(attempt, metadata.status());
    }
    Act();
  }

  void Do(const CommitTask& command) {
    commits_.Post([this, command] {
      const absl::Status committed = committer_.CommitTask(command.attempt, command.files);
      commit_status_.Update(committed);
      if (committed.ok()) return;
      events_.Post([this, committed] { Fail(committed); });
    });
  }

  void Do(const CommitJob& /*command*/) {
    commits_.Post([this, counters = job_.TotalCounters()] {
      End(Finish(commit_status_.ok() ? committer_.CommitJob() : commit_status_, counters));
    });
  }

  void Do(const FailJob& command) {
    commits_.Post([this, command, counters = job_.TotalCounters()] {
      End(Finish(MakeError(ErrorKind::kIo, command.reason), counters));
    });
  }

  void PublishProgress() {
    pb::JobProgress progress;
    progress.set_maps(job_.Progress(TaskKind::kMap));
    progress.set_reduces(job_.Progress(TaskKind::kReduce));
    std::string detail = progress.SerializeAsString();
    if (job_.has_ended() || std::exchange(published_, detail) == detail) return;
    const bool has_reduces = plan_.spec().reduces() > 0;
    yarn_.SetProgress(has_reduces ? (progress.maps() + progress.reduces()) / 2 : progress.maps(),
                      std::move(detail));
  }

  // The work folder is the evidence of a commit, so it stays until YARN knows the result.
  absl::Status Finish(const absl::Status& result, const mapreduce::Counters& counters) {
    LogInfo("the job {}", result.ok() ? "succeeded" : fmt::format("failed: {}", result));
    pb::JobProgress progress;
    *progress.mutable_counters() = counters.ToProto();
    RETURN_IF_ERROR(yarn_.Finish(result.ok() ? pb::APP_SUCCEEDED : pb::APP_FAILED,
                                 std::string(MessageOf(result)), progress.SerializeAsString()));
    committer_.CleanUp();
    return absl::OkStatus();
  }

  void End(const absl::Status& outcome) {
    std::call_once(ended_, [&] { outcome_.set_value(outcome); });
  }

  const pb::JobPlan& plan_;
  const Configuration& configuration_;
  const mapreduce::OutputCommitter committer_;
  const std::string secret_ = RandomUuid();
  Address address_;

  Job job_;
  bool is_set_up_ = false;
  std::map<TaskId, yarn::RequestId> requests_;
  std::map<yarn::RequestId, TaskId> tasks_;
  std::string published_;
  absl::Status commit_status_;

  std::once_flag ended_;
  std::promise<absl::Status> outcome_;
  Executor events_;
  Executor commits_;
  yarn::Master yarn_;
  std::unique_ptr<rpc::GrpcServer> server_;
};

}  // namespace

absl::Status RunApplicationMaster() {
  ASSIGN_OR_RETURN(const auto container, yarn::ContainerEnvironment::OfThisProcess());
  ASSIGN_OR_RETURN(const std::string bytes, ReadWholeFile(RealDisk(), task_master::kPlanFile));
  pb::JobPlan plan;
  if (!plan.ParseFromString(bytes))
    return Error(ErrorKind::kCorrupt, "the job's plan is malformed");
  ASSIGN_OR_RETURN(const Configuration configuration,
                   mapreduce::ConfigurationOnNode(plan.spec(), container.node.host));
  fs::FileSystems file_systems(configuration);
  ASSIGN_OR_RETURN(fs::Location output, file_systems.Resolve(plan.output_uri()));
  return ApplicationMaster(plan, configuration, container.id.attempt, std::move(output))
      .Run(container.node.host);
}

}  // namespace tusk::mrapp
