#include "master.h"

#include <future>
#include <map>

#include "common/disk.h"
#include "yarn/environment.h"
#include "yarn/local_resources.h"
#include "yarn/master.h"

namespace {

namespace yarn = tusk::yarn;

// Every event comes on the executor's one thread, so nothing here needs a lock.
class ShellMaster final : public yarn::MasterListener {
 public:
  ShellMaster(const tusk::Configuration& configuration, const yarn::AttemptId& attempt,
              std::string command, int count, const yarn::Resource& size)
      : command_(std::move(command)),
        count_(count),
        size_(size),
        yarn_(configuration, attempt, executor_, *this) {}
  ~ShellMaster() override { executor_.Stop(); }

  absl::Status Run() {
    RETURN_IF_ERROR(yarn_.Register({}).status());
    executor_.Post([this] { AskForMore(); });
    return ended_.get_future().get();
  }

 private:
  void Ask(int number) { asked_[yarn_.Request({.size = size_})] = number; }

  // Each open request costs memory, so a long list is asked for a part at a time.
  void AskForMore() {
    constexpr size_t kMostAsked = 2000;
    while (next_ < count_ && asked_.size() < kMostAsked) Ask(next_++);
  }

  void OnAllocated(const yarn::Container& container) override {
    const int number = asked_.extract(container.request).mapped();
    running_[container.id] = number;
    AskForMore();
    tusk::pb::ContainerLaunchContext context;
    (*context.mutable_local_resources())[kCommandFile] = yarn::InlineResource(command_);
    (*context.mutable_environment())["TUSK_SHELL_INDEX"] = std::to_string(number);
    for (const char* word : {"/bin/bash", kCommandFile}) context.add_argv(word);
    // If the node does not take it, it is released, and so completes as aborted.
    yarn_.Start(container, std::move(context), [](const auto& /*started*/) {});
  }

  void OnCompleted(const yarn::ContainerExit& exit) override {
    const int number = running_.extract(exit.id).mapped();
    if (exit.status == yarn::kExitAborted || exit.status == yarn::kExitPreempted)
      return Ask(number);
    if (exit.status != 0 && failures_++ == 0) {
      const char* hint = exit.status == yarn::kExitOverMemory ? "--memory is too low: it was " : "";
      first_failure_ = fmt::format("{}: {}{}", exit.id, hint, exit.diagnostics);
    }
    if (++done_ < count_) return yarn_.SetProgress(static_cast<float>(done_) / count_, "");
    Finish(failures_ == 0 ? ""
                          : fmt::format("{} of {} commands failed, first {}", failures_, count_,
                                        first_failure_));
  }

  void OnRefused(yarn::RequestId /*request*/, const absl::Status& reason) override {
    Finish(std::string(tusk::MessageOf(reason)));
  }
  void OnNodeLost(const tusk::Address& /*node*/) override {}
  void OnHeadroom(const yarn::Resource& /*headroom*/) override {}
  void OnShutdown(const absl::Status& reason) override { ended_.set_value(reason); }

  void Finish(const std::string& failure) {
    ended_.set_value(yarn_.Finish(failure.empty() ? tusk::pb::APP_SUCCEEDED : tusk::pb::APP_FAILED,
                                  failure, ""));
  }

  const std::string command_;
  const int count_;
  const yarn::Resource size_;
  std::map<yarn::RequestId, int> asked_;
  std::map<yarn::ContainerId, int> running_;
  int next_ = 0;
  int done_ = 0;
  int failures_ = 0;
  std::string first_failure_;
  std::promise<absl::Status> ended_;
  tusk::Executor executor_;
  yarn::Master yarn_;
};

}  // namespace

absl::Status RunShellMaster(int count, const yarn::Resource& size) {
  ASSIGN_OR_RETURN(const auto container, yarn::ContainerEnvironment::OfThisProcess());
  ASSIGN_OR_RETURN(const auto configuration, tusk::Configuration::FromEnvironment());
  ASSIGN_OR_RETURN(std::string command, tusk::ReadWholeFile(tusk::RealDisk(), kCommandFile));
  return ShellMaster(configuration, container.id.attempt, std::move(command), count, size).Run();
}
