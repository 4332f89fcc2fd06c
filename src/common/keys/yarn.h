// Keys of the ResourceManager, the NodeManager and their clients.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kResourceManagerHost({
    .name = "yarn.resourcemanager.hostname",
    .default_value = "127.0.0.1",
    .description = "The ResourceManager's host.",
});
inline const AddressKey kResourceManagerAddress({
    .name = "yarn.resourcemanager.address",
    .default_value = "${yarn.resourcemanager.hostname}:8032",
    .description = "Where clients, masters and NodeManagers reach the ResourceManager.",
});
inline const TextKey kResourceManagerBindHost({
    .name = "yarn.resourcemanager.bind-host",
    .default_value = "",
    .description = "The address that the ResourceManager listens on, if not its advertised one.",
});
inline const TimeKey kResourceManagerMaxWait({
    .name = "yarn.resourcemanager.connect.max-wait.ms",
    .default_value = "15m",
    .description = "How long a running application and its client bear with an unreachable "
                   "ResourceManager.",
});
inline const IntKey kMasterMaxAttempts({
    .name = "yarn.resourcemanager.am.max-attempts",
    .default_value = "2",
    .description = "How many masters of one application may fail. One that goes down with its node "
                   "or is preempted does not count.",
    .min = 1,
    .max = 1000,
});
inline const IntKey kMaxCompletedApplications({
    .name = "yarn.resourcemanager.max-completed-applications",
    .default_value = "1000",
    .description = "How many ended applications the ResourceManager remembers.",
    .min = 1,
});
inline const TimeKey kMasterExpiry({
    .name = "yarn.am.liveness-monitor.expiry-interval-ms",
    .default_value = "60s",
    .description = "How long an application master may be silent before it is replaced.",
    .min = 100,
});
inline const TimeKey kNodeManagerExpiry({
    .name = "yarn.nm.liveness-monitor.expiry-interval-ms",
    .default_value = "30s",
    .description = "How long a NodeManager may be silent before its containers count as lost.",
    .min = 100,
});
inline const TimeKey kAllocationExpiry({
    .name = "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms",
    .default_value = "10m",
    .description = "How long a master may hold a container without starting it.",
    .min = 100,
});
inline const IntKey kMaxAllocationMb({
    .name = "yarn.scheduler.maximum-allocation-mb",
    .default_value = "1073741824",
    .description = "The most memory that a container may have. The largest node limits it too.",
    .min = 1,
    .max = 1 << 30,
});
inline const IntKey kMaxAllocationVcores({
    .name = "yarn.scheduler.maximum-allocation-vcores",
    .default_value = "65536",
    .description = "The most vcores that a container may have. The largest node limits it too.",
    .min = 1,
    .max = 1 << 16,
});

inline const TextKey kNodeManagerHost({
    .name = "yarn.nodemanager.hostname",
    .default_value = "127.0.0.1",
    .description = "The NodeManager's host. For locality, give the DataNode's name for it.",
});
inline const AddressKey kNodeManagerAddress({
    .name = "yarn.nodemanager.address",
    .default_value = "${yarn.nodemanager.hostname}:0",
    .description = "Where masters reach the NodeManager. Port 0 is any free one.",
});
inline const TextKey kNodeManagerBindHost({
    .name = "yarn.nodemanager.bind-host",
    .default_value = "",
    .description = "The address that the NodeManager listens on, if not its advertised one.",
});
inline const ListKey kNodeManagerLocalDirs({
    .name = "yarn.nodemanager.local-dirs",
    .default_value = "",
    .description = "Folders, one a disk, for containers' files and the cache. Required.",
});
inline const ListKey kNodeManagerLogDirs({
    .name = "yarn.nodemanager.log-dirs",
    .default_value = "",
    .description = "Folders for containers' logs. By default, userlogs in the first local folder.",
});
inline const IntKey kNodeManagerMemoryMb({
    .name = "yarn.nodemanager.resource.memory-mb",
    .default_value = "-1",
    .description = "Memory for containers. -1 is 80% of the machine's, or of its cgroup's.",
    .min = -1,
    .max = 1 << 30,
});
inline const IntKey kNodeManagerVcores({
    .name = "yarn.nodemanager.resource.cpu-vcores",
    .default_value = "-1",
    .description = "Vcores for containers. -1 is one for each core that the NodeManager may use.",
    .min = -1,
    .max = 1 << 16,
});
inline const BoolKey kEnforceContainerMemory({
    .name = "yarn.nodemanager.pmem-check-enabled",
    .default_value = "true",
    .description = "Whether a container that exceeds its real memory is killed.",
});
inline const TimeKey kContainerMonitorInterval({
    .name = "yarn.nodemanager.container-monitor.interval-ms",
    .default_value = "100ms",
    .description = "How often each container's memory is measured.",
    .min = 1,
    .max = 3'600'000,
});
inline const TimeKey kContainerKillDelay({
    .name = "yarn.nodemanager.sleep-delay-before-sigkill.ms",
    .default_value = "250ms",
    .description = "How long a container that is being stopped has between SIGTERM and SIGKILL.",
    .max = 3'600'000,
});
inline const ListKey kContainerInheritedVariables({
    .name = "yarn.nodemanager.env-whitelist",
    .default_value = "PATH,LANG,LC_ALL,TZ,JAVA_HOME",
    .description = "The NodeManager's environment variables that containers inherit.",
});

}  // namespace tusk::keys
