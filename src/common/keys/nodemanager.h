// Keys of the NodeManager's cgroups, cache and disk checks.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const BoolKey kUseCgroups({
    .name = "tusk.nodemanager.cgroups.enabled",
    .default_value = "true",
    .description = "Whether each container gets a cgroup, where the NodeManager may make one.",
});
inline const BoolKey kStrictCpu({
    .name = "yarn.nodemanager.linux-container-executor.cgroups.strict-resource-usage",
    .default_value = "false",
    .description = "Whether a container is held to its vcores even while the node has idle cores.",
});
inline const IntKey kLocalizerCacheMb({
    .name = "yarn.nodemanager.localizer.cache.target-size-mb",
    .default_value = "10240",
    .description = "The most that a node's cached files and unpacked archives may take, unless "
                   "they are in use. The least recently used go first.",
    .max = 1 << 30,
});
inline const TimeKey kDiskCheckInterval({
    .name = "yarn.nodemanager.disk-health-checker.interval-ms",
    .default_value = "10s",
    .description = "How often the local and log folders are checked.",
    .min = 10,
});
inline const RealKey kDiskMaxUtilization({
    .name = "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage",
    .default_value = "100",
    .description = "A folder on a disk that is fuller than this gets no new work.",
    .max = 100,
});
inline const IntKey kDiskMinFreeMb({
    .name = "yarn.nodemanager.disk-health-checker.min-free-space-per-disk-mb",
    .default_value = "256",
    .description = "A folder on a disk with less free space than this gets no new work.",
    .max = 1 << 30,
});
inline const RealKey kMinHealthyDisks({
    .name = "yarn.nodemanager.disk-health-checker.min-healthy-disks",
    .default_value = "0.25",
    .description = "The share of the local folders, and of the log folders, that must be good for "
                   "the node to take containers. It always needs one of each.",
    .max = 1,
});

}  // namespace tusk::keys
