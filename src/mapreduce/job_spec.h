// What the submitter, the master and the tasks must agree on.
#pragma once

#include <compare>
#include <string>

#include "common/config/configuration.h"
#include "proto/mapreduce.pb.h"
#include "yarn/records.h"

namespace tusk::mapreduce {

enum class TaskKind { kMap, kReduce };

struct TaskId {
  TaskKind kind = TaskKind::kMap;
  int index = 0;

  bool is_map() const { return kind == TaskKind::kMap; }
  char letter() const { return is_map() ? 'm' : 'r'; }
  friend auto operator<=>(const TaskId&, const TaskId&) = default;
};

// "1700000000000_0001", which follows "job_", "task_" and "attempt_" in Hadoop's names.
std::string JobNumber(const yarn::ApplicationId& application);

// `job_number` is as above.
std::string AttemptName(std::string_view job_number, const TaskId& task, int attempt);

// Of all its ranges.
int64_t LengthOf(const pb::InputSplit& split);
// "file:///in/a:0+100", for messages.
std::string Describe(const pb::InputSplit& split);

using SettingsProto = google::protobuf::RepeatedPtrField<pb::JobSpec::Setting>;
SettingsProto ToProto(const Settings& settings);
Settings FromProto(const SettingsProto& proto);

yarn::Resource ContainerSize(TaskKind kind, const pb::JobSpec& spec,
                             const Configuration& configuration);

// How a launch context names one of the node's own executables.
std::string InstalledProgram(std::string_view name);

// The job's settings over the node's own, for a process in a container on `host`.
absl::StatusOr<Configuration> ConfigurationOnNode(const pb::JobSpec& spec, const std::string& host);

}  // namespace tusk::mapreduce
