#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "mapreduce/counters.h"
#include "mapreduce/job_spec.h"
#include "yarn/master.h"

namespace tusk::mrapp {

using mapreduce::TaskId;

struct RequestContainer {
  TaskId task;
};
struct WithdrawRequest {
  TaskId task;
};
struct Launch {
  std::string attempt;
  yarn::Container container;
};
struct CommitTask {
  TaskId task;
  std::string attempt;
  std::vector<std::string> files;
};
// Either of these is the last command.
struct CommitJob {};
struct FailJob {
  std::string reason;
};
using Command =
    std::variant<RequestContainer, WithdrawRequest, Launch, CommitTask, CommitJob, FailJob>;

// Decides which of a job's tasks run, and what follows when one ends. It does no I/O: the caller
// carries out the commands, in order. Events about attempts that have ended are ignored. Not
// thread-safe.
//
//   idle -> asked     a map at once; a reduce while every map is done
//   asked -> running  on a container
//   asked -> idle     a reduce, when a map must run again
//   running -> done   it reported success, and its node has confirmed its start
//   running -> idle   it failed, which counts towards the limit, or was killed, which does not
//   done -> idle      a map whose output is lost
class Job {
 public:
  struct Options {
    std::string number;  // As in "job_<number>".
    int master_attempt = 1;
    int max_map_failures = 4;
    int max_reduce_failures = 4;
  };

  // `plan` must outlive it.
  Job(const pb::JobPlan& plan, Options options);

  // For a task whose request stands.
  void OnAllocated(const TaskId& task, const yarn::Container& container);
  void OnStarted(const std::string& attempt, const absl::StatusOr<pb::ShuffleEndpoint>& endpoint);
  // All but the output's URI. kAttemptNotFound for an attempt that is not running, as in OnReport.
  absl::StatusOr<pb::TaskSpec> OnGetTask(const std::string& attempt);
  absl::Status OnReport(const pb::TaskReport& report);
  void OnContainerExit(const yarn::ContainerExit& exit);
  void OnNodeLost(const Address& node);
  void Fail(std::string reason);

  // What the events so far call for.
  [[nodiscard]] std::vector<Command> TakeCommands() { return std::exchange(commands_, {}); }

  bool has_ended() const { return has_ended_; }
  // From 0 to 1.
  float Progress(mapreduce::TaskKind kind) const;
  mapreduce::Counters TotalCounters() const;

 private:
  enum class State { kIdle, kAsked, kRunning, kDone };

  struct Task {
    TaskId id;
    State state = State::kIdle;
    int attempts = 0;
    int failures = 0;
    float progress = 0;

    // Of the latest attempt.
    std::string attempt;
    yarn::ContainerId container;
    Address node;
    std::optional<pb::ShuffleEndpoint> endpoint;
    bool has_succeeded = false;
    std::vector<std::string> files;
    bool is_committed = false;

    // Of the latest attempt that was done.
    mapreduce::Counters counters;
    pb::MapOutputLocation output;
    // The count of map completions: when a map was done, or when a reduce was told their outputs.
    int64_t completions = 0;
  };

  Task& TaskOf(const TaskId& id) { return (id.is_map() ? maps_ : reduces_)[id.index]; }
  absl::StatusOr<Task*> FindRunning(const std::string& attempt);
  void CountLaunch(const Task& task, const yarn::Container& container);
  void Ask(Task& task);
  void StopTracking(Task& task);
  void FinishIfSettled(Task& task);
  void Advance();
  void Retry(Task& task, const std::optional<std::string>& failure);
  void OnUnreadableOutput(Task& reduce, Task& map, const std::string& error);

  const pb::JobPlan& plan_;
  const Options options_;
  std::vector<Task> maps_;
  std::vector<Task> reduces_;
  size_t maps_done_ = 0;
  size_t reduces_done_ = 0;
  int64_t map_completions_ = 0;
  std::map<std::string, Task*> by_attempt_;  // Both hold the running tasks.
  std::map<yarn::ContainerId, Task*> by_container_;
  mapreduce::Counters counters_;
  std::vector<Command> commands_;
  bool has_ended_ = false;
};

}  // namespace tusk::mrapp
