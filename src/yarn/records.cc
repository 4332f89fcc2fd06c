#include "yarn/records.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "common/bytes.h"
#include "common/system.h"
#include "common/text.h"

namespace tusk::yarn {
namespace {

// The `count` numbers of "<prefix>_<n>_<n>...". Those between the first and the third must fit in
// 32 bits.
std::optional<std::vector<int64_t>> ParseNumbers(std::string_view text, std::string_view prefix,
                                                 size_t count) {
  const std::vector<std::string_view> parts = Split(text, '_');
  if (parts.size() != count + 1 || parts[0] != prefix) return std::nullopt;
  std::vector<int64_t> numbers;
  for (size_t i = 0; i < count; ++i) {
    const std::optional<int64_t> number = ParseInt(parts[i + 1]);
    if (!number || *number < 0) return std::nullopt;
    if ((i == 1 || i == 2) && *number > std::numeric_limits<int32_t>::max()) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace

std::string ApplicationId::ToString() const {
  return fmt::format("application_{}_{:04}", cluster_timestamp, number);
}

std::string AttemptId::ToString() const {
  return fmt::format("appattempt_{}_{:04}_{:06}", application.cluster_timestamp, application.number,
                     number);
}

std::string ContainerId::ToString() const {
  const int64_t epoch = number >> kContainerEpochShift;
  return fmt::format("container_{}{}_{:04}_{:02}_{:06}",
                     epoch > 0 ? fmt::format("e{:02}_", epoch) : "",
                     application().cluster_timestamp, application().number, attempt.number,
                     number - (epoch << kContainerEpochShift));
}

std::string Resource::ToString() const {
  return fmt::format("{} MB and {} vcore{}", memory_mb, vcores, vcores == 1 ? "" : "s");
}

Resource MachineCapacity() { return {UsableMemoryBytes() / kMiB * 4 / 5, UsableCores()}; }

absl::StatusOr<ApplicationId> ParseApplicationId(std::string_view text) {
  const auto numbers = ParseNumbers(text, "application", 2);
  if (!numbers) {
    return Error(ErrorKind::kInvalidArgument,
                 "'{}' is not an application id; write one like application_1700000000000_0001",
                 text);
  }
  return ApplicationId{(*numbers)[0], static_cast<int32_t>((*numbers)[1])};
}

absl::StatusOr<ContainerId> ParseContainerId(std::string_view text) {
  constexpr std::string_view kWithEpoch = "container_e";
  const std::string_view prefix = text.starts_with(kWithEpoch)
                                      ? text.substr(0, text.find('_', kWithEpoch.size()))
                                      : "container";
  const int64_t epoch =
      prefix.starts_with(kWithEpoch) ? ParseInt(prefix.substr(kWithEpoch.size())).value_or(-1) : 0;
  const auto numbers = ParseNumbers(
      "container" + std::string(text.substr(text.starts_with(prefix) ? prefix.size() : 0)),
      "container", 4);
  if (!numbers || epoch < 0 || epoch > INT64_MAX >> kContainerEpochShift) {
    return Error(
        ErrorKind::kInvalidArgument,
        "'{}' is not a container id; write one like container_1700000000000_0001_01_000001", text);
  }
  const ApplicationId application{(*numbers)[0], static_cast<int32_t>((*numbers)[1])};
  return ContainerId{{application, static_cast<int32_t>((*numbers)[2])},
                     (*numbers)[3] | epoch << kContainerEpochShift};
}

bool HasEnded(const pb::ApplicationReport& report) {
  return report.state() >= pb::APPLICATION_FINISHED;
}

pb::ApplicationId ToProto(const ApplicationId& id) {
  pb::ApplicationId proto;
  proto.set_cluster_timestamp(id.cluster_timestamp);
  proto.set_id(id.number);
  return proto;
}

pb::ApplicationAttemptId ToProto(const AttemptId& id) {
  pb::ApplicationAttemptId proto;
  *proto.mutable_application_id() = ToProto(id.application);
  proto.set_attempt_id(id.number);
  return proto;
}

pb::ContainerId ToProto(const ContainerId& id) {
  pb::ContainerId proto;
  *proto.mutable_app_attempt_id() = ToProto(id.attempt);
  proto.set_id(id.number);
  return proto;
}

pb::Resource ToProto(const Resource& resource) {
  pb::Resource proto;
  proto.set_memory(resource.memory_mb);
  // Too many must stay too many.
  proto.set_virtual_cores(
      static_cast<int32_t>(std::clamp<int64_t>(resource.vcores, INT32_MIN, INT32_MAX)));
  return proto;
}

pb::NodeManagerId ToProto(const Address& node) {
  pb::NodeManagerId proto;
  proto.set_host(node.host);
  proto.set_port(node.port);
  return proto;
}

pb::ContainerStatus ToProto(const ContainerExit& exit) {
  pb::ContainerStatus proto;
  *proto.mutable_container_id() = ToProto(exit.id);
  proto.set_exit_status(exit.status);
  proto.set_diagnostics(exit.diagnostics);
  return proto;
}

ApplicationId FromProto(const pb::ApplicationId& id) { return {id.cluster_timestamp(), id.id()}; }

AttemptId FromProto(const pb::ApplicationAttemptId& id) {
  return {FromProto(id.application_id()), id.attempt_id()};
}

ContainerId FromProto(const pb::ContainerId& id) {
  return {FromProto(id.app_attempt_id()), id.id()};
}

Resource FromProto(const pb::Resource& resource) {
  return {resource.memory(), resource.virtual_cores()};
}

Address FromProto(const pb::NodeManagerId& node) {
  return {node.host(), static_cast<uint16_t>(node.port())};
}

ContainerExit FromProto(const pb::ContainerStatus& status) {
  return {FromProto(status.container_id()), status.exit_status(), status.diagnostics()};
}

}  // namespace tusk::yarn
