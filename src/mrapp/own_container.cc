#include <csignal>
#include <map>
#include <thread>

#include "common/process.h"
#include "mrapp/containers.h"
#include "yarn/exit_report.h"
#include "yarn/launch_context.h"

namespace tusk::mrapp {
namespace {

class ChildProcesses final : public Containers {
 public:
  ChildProcesses(yarn::ContainerEnvironment own, Executor& executor, yarn::MasterListener& listener)
      : own_(std::move(own)), executor_(executor), listener_(listener) {}
  ~ChildProcesses() override { KillChild(); }

  yarn::RequestId Request(const yarn::ContainerRequest& request) override {
    waiting_.emplace(++last_request_, request.priority);
    executor_.Post([this] { Allocate(); });
    return last_request_;
  }

  void Withdraw(yarn::RequestId request) override { waiting_.erase(request); }

  void Start(const yarn::Container& container, pb::ContainerLaunchContext context,
             yarn::Master::StartCallback done) override {
    const std::filesystem::path log = own_.log_dir / fmt::format("task-{}", container.request);
    const absl::StatusOr<pid_t> child = Launch(context, log);
    executor_.Post([done] { done(yarn::ServiceMetadata()); });
    if (!child.ok()) {
      return End({container.id, yarn::kExitNotStarted, std::string(MessageOf(child.status()))});
    }
    child_ = ProcessHandle::Open(*child);
    reaper_ = std::jthread([this, pid = *child, id = container.id, log] {
      const int status = Reap(pid).value_or(yarn::kExitNotStarted);
      End({id, status, yarn::DescribeExit(status) + yarn::DescribeLogEnd(log)});
    });
  }

  void Stop(const yarn::Container& container) override {
    if (container.request == running_) KillChild();
  }

 private:
  void Allocate() {
    if (running_ != 0 || waiting_.empty()) return;
    const auto first =
        std::ranges::min_element(waiting_, {}, [](const auto& entry) { return entry.second; });
    running_ = first->first;
    waiting_.erase(first);
    listener_.OnAllocated({.id = {own_.id.attempt, own_.id.number + running_},
                           .request = running_,
                           .node = own_.node});
  }

  static absl::StatusOr<pid_t> Launch(const pb::ContainerLaunchContext& context,
                                      const std::filesystem::path& log) {
    ASSIGN_OR_RETURN(const UniqueFd output, OpenForAppend(log));
    Environment environment = CurrentEnvironment();
    for (const auto& [name, value] : context.environment()) environment[name] = value;
    std::vector<std::string> argv;
    for (const std::string& word : context.argv()) {
      argv.push_back(yarn::ExpandVariables(word, environment));
    }
    return Spawn({.argv = std::move(argv),
                  .environment = std::move(environment),
                  .descriptors = {-1, output.get(), output.get()}});
  }

  void End(const yarn::ContainerExit& exit) {
    executor_.Post([this, exit] {
      running_ = 0;
      child_.reset();
      listener_.OnCompleted(exit);
      Allocate();
    });
  }

  void KillChild() const {
    if (child_) child_->Signal(SIGKILL).IgnoreError();
  }

  const yarn::ContainerEnvironment own_;
  Executor& executor_;
  yarn::MasterListener& listener_;
  std::map<yarn::RequestId, int> waiting_;  // With their priorities.
  yarn::RequestId last_request_ = 0;
  yarn::RequestId running_ = 0;
  std::optional<ProcessHandle> child_;
  std::jthread reaper_;
};

}  // namespace

std::unique_ptr<Containers> OwnContainer(const yarn::ContainerEnvironment& own, Executor& executor,
                                         yarn::MasterListener& listener) {
  return std::make_unique<ChildProcesses>(own, executor, listener);
}

}  // namespace tusk::mrapp
