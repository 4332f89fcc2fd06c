#include "mapreduce/job_spec.h"

#include "common/keys/file_client.h"
#include "common/keys/mapreduce.h"
#include "yarn/environment.h"

namespace tusk::mapreduce {

std::string JobNumber(const yarn::ApplicationId& application) {
  return fmt::format("{}_{:04}", application.cluster_timestamp, application.number);
}

std::string AttemptName(std::string_view job_number, const TaskId& task, int attempt) {
  return fmt::format("attempt_{}_{}_{:06}_{}", job_number, task.letter(), task.index, attempt);
}

int64_t LengthOf(const pb::InputSplit& split) {
  int64_t length = 0;
  for (const pb::FileRange& range : split.ranges()) length += range.length();
  return length;
}

std::string Describe(const pb::InputSplit& split) {
  const pb::FileRange& first = split.ranges(0);
  const int others = split.ranges_size() - 1;
  return fmt::format("{}:{}+{}{}", first.uri().empty() ? "numbers" : first.uri(), first.start(),
                     first.length(), others > 0 ? fmt::format(" and {} more", others) : "");
}

SettingsProto ToProto(const Settings& settings) {
  SettingsProto proto;
  for (const auto& [name, value] : settings) {
    pb::JobSpec::Setting& setting = *proto.Add();
    setting.set_name(name);
    setting.set_value(value);
  }
  return proto;
}

Settings FromProto(const SettingsProto& proto) {
  Settings settings;
  for (const auto& setting : proto) settings.emplace_back(setting.name(), setting.value());
  return settings;
}

yarn::Resource ContainerSize(TaskKind kind, const pb::JobSpec& spec,
                             const Configuration& configuration) {
  if (kind == TaskKind::kMap) return {spec.map_memory_mb(), configuration.Get(keys::kMapVcores)};
  return {spec.reduce_memory_mb(), configuration.Get(keys::kReduceVcores)};
}

std::string InstalledProgram(std::string_view name) {
  return fmt::format("{{{{{}}}}}/{}", yarn::kBinDirVariable, name);
}

absl::StatusOr<Configuration> ConfigurationOnNode(const pb::JobSpec& spec,
                                                  const std::string& host) {
  Settings settings = FromProto(spec.settings());
  // Connecting from the node's own address makes its DataNode the nearest.
  settings.emplace_back(keys::kClientLocalInterfaces.name(), host);
  ASSIGN_OR_RETURN(const Configuration node, Configuration::FromEnvironment());
  return node.With(settings);
}

}  // namespace tusk::mapreduce
