#include "mapreduce/job_spec.h"

#include "common/keys/file_client.h"
#include "common/keys/mapreduce.h"
#include "yarn/environment.h"

namespace tusk::mapreduce {

std::string JobNumber(const yarn::ApplicationId& application) {
  return fmt::format("{}_{:04}", application.cluster_timestamp, application.number);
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
  Settings settings;
  for (const auto& setting : spec.settings())
    settings.emplace_back(setting.name(), setting.value());
  // Connecting from the node's own address makes its DataNode the nearest.
  settings.emplace_back(keys::kClientLocalInterfaces.name(), host);
  ASSIGN_OR_RETURN(const Configuration node, Configuration::FromEnvironment());
  return node.With(settings);
}

}  // namespace tusk::mapreduce
