// The values that all of YARN shares: ids, sizes and exit statuses.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "common/errors.h"
#include "common/net/address.h"
#include "proto/yarn.pb.h"

namespace tusk::yarn {

// "application_1700000000000_0001". Ids order by age.
struct ApplicationId {
  int64_t cluster_timestamp = 0;  // When the ResourceManager started.
  int32_t number = 0;

  std::string ToString() const;
  friend auto operator<=>(const ApplicationId&, const ApplicationId&) = default;
};

// "appattempt_1700000000000_0001_000001": one master's try at an application.
struct AttemptId {
  ApplicationId application;
  int32_t number = 0;  // From 1.

  std::string ToString() const;
  friend auto operator<=>(const AttemptId&, const AttemptId&) = default;
};

// The high bits of a container's number count the ResourceManager's restarts, so none is given
// twice.
inline constexpr int kContainerEpochShift = 40;

// "container_1700000000000_0001_01_000001", or after a restart "container_e02_17...".
struct ContainerId {
  AttemptId attempt;
  int64_t number = 0;  // From 1, which is the master's.

  const ApplicationId& application() const { return attempt.application; }
  std::string ToString() const;
  friend auto operator<=>(const ContainerId&, const ContainerId&) = default;
};

absl::StatusOr<ApplicationId> ParseApplicationId(std::string_view text);
absl::StatusOr<ContainerId> ParseContainerId(std::string_view text);

struct Resource {
  int64_t memory_mb = 0;
  int64_t vcores = 0;

  bool FitsIn(const Resource& room) const {
    return memory_mb <= room.memory_mb && vcores <= room.vcores;
  }
  Resource& operator+=(const Resource& other) { return *this = *this + other; }
  Resource& operator-=(const Resource& other) { return *this = *this - other; }
  friend Resource operator+(const Resource& a, const Resource& b) {
    return {a.memory_mb + b.memory_mb, a.vcores + b.vcores};
  }
  friend Resource operator-(const Resource& a, const Resource& b) {
    return {a.memory_mb - b.memory_mb, a.vcores - b.vcores};
  }
  friend bool operator==(const Resource&, const Resource&) = default;

  // "1024 MB and 1 vcore".
  std::string ToString() const;
};

// What this machine can offer containers: its cores, and its memory less a share for the system.
Resource MachineCapacity();

// A container's exit status is its process's exit code, 128 plus the signal that ended it, or one
// of these, which are Hadoop's.
inline constexpr int kExitNotStarted = -1000;  // Its files or its process could not be set up.
inline constexpr int kExitAborted = -100;      // Released, or lost with its node.
inline constexpr int kExitPreempted = -102;
inline constexpr int kExitOverMemory = -104;
inline constexpr int kExitKilledByMaster = -105;
inline constexpr int kExitKilledByResourceManager = -106;

// How a container ended.
struct ContainerExit {
  ContainerId id;
  int status = 0;
  std::string diagnostics;  // For people. Empty on success.
};

// Whether the application has reached a state that it never leaves.
bool HasEnded(const pb::ApplicationReport& report);

// The nodes that have registered, or have been turned away for good.
inline int NodesAccountedFor(const pb::YarnClusterMetrics& metrics) {
  return metrics.num_node_managers() + metrics.num_decommissioned_nms();
}

pb::ApplicationId ToProto(const ApplicationId& id);
pb::ApplicationAttemptId ToProto(const AttemptId& id);
pb::ContainerId ToProto(const ContainerId& id);
pb::Resource ToProto(const Resource& resource);
pb::NodeManagerId ToProto(const Address& node);
pb::ContainerStatus ToProto(const ContainerExit& exit);
ApplicationId FromProto(const pb::ApplicationId& id);
AttemptId FromProto(const pb::ApplicationAttemptId& id);
ContainerId FromProto(const pb::ContainerId& id);
Resource FromProto(const pb::Resource& resource);
Address FromProto(const pb::NodeManagerId& node);
ContainerExit FromProto(const pb::ContainerStatus& status);

template <typename T>
concept Record = std::same_as<T, ApplicationId> || std::same_as<T, AttemptId> ||
                 std::same_as<T, ContainerId> || std::same_as<T, Resource>;

}  // namespace tusk::yarn

template <tusk::yarn::Record T>
struct fmt::formatter<T> : fmt::formatter<std::string_view> {
  auto format(const T& record, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(record.ToString(), context);
  }
};
