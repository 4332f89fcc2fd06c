// Keys of the ResourceManager's scheduler, other than those in its own files.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kScheduler({
    .name = "yarn.resourcemanager.scheduler.class",
    .default_value = "capacity",
    .description = "`capacity`, `fair` or `fifo`, or Hadoop's class for one of them.",
});
inline const TextKey kFairAllocationFile({
    .name = "yarn.scheduler.fair.allocation.file",
    .default_value = "fair-scheduler.xml",
    .description = "The fair scheduler's queues. A relative name is in the configuration folder.",
});
inline const BoolKey kFairPreemption({
    .name = "yarn.scheduler.fair.preemption",
    .default_value = "false",
    .description =
        "Whether the fair scheduler kills containers for a queue whose timeout has passed.",
});
inline const BoolKey kFairUserQueues({
    .name = "yarn.scheduler.fair.user-as-default-queue",
    .default_value = "true",
    .description = "Without placement rules, whether an application that names no queue goes to "
                   "one named after its user.",
});
inline const BoolKey kFairCreatesQueues({
    .name = "yarn.scheduler.fair.allow-undeclared-pools",
    .default_value = "true",
    .description = "Without placement rules, whether a queue that is not declared is created.",
});
inline const RealKey kFairNodeThreshold({
    .name = "yarn.scheduler.fair.locality.threshold.node",
    .default_value = "-1",
    .description =
        "The share of the cluster's nodes that an application passes up, waiting for one "
        "that holds its data. -1 is none.",
    .min = -1,
    .max = 1,
});
inline const RealKey kFairRackThreshold({
    .name = "yarn.scheduler.fair.locality.threshold.rack",
    .default_value = "-1",
    .description = "Likewise after that, waiting for one in the same rack.",
    .min = -1,
    .max = 1,
});
inline const TimeKey kLongestLocalityWait({
    .name = "tusk.scheduler.locality.max-wait",
    .default_value = "3s",
    .description = "The longest wait for a node near the data. After half of it, the rack will do.",
});
inline const TextKey kResourceManagerFolder({
    .name = "tusk.resourcemanager.dir",
    .default_value = "",
    .description = "The local folder in which the ResourceManager keeps its log.",
});
inline const TimeKey kEndedApplicationAge({
    .name = "tusk.resourcemanager.completed-application.max-age",
    .default_value = "7d",
    .description = "How long the ResourceManager remembers an application that has ended.",
    .min = 1,
});
inline const TextKey kExcludedNodes({
    .name = "yarn.resourcemanager.nodes.exclude-path",
    .default_value = "",
    .description = "A file of hosts whose NodeManagers are to be decommissioned.",
});
inline const TextKey kIncludedNodes({
    .name = "yarn.resourcemanager.nodes.include-path",
    .default_value = "",
    .description = "A file of the only hosts whose NodeManagers may take part, unless it is empty.",
});
inline const TimeKey kDecommissionTimeout({
    .name = "yarn.resourcemanager.nodemanager-graceful-decommission-timeout-secs",
    .default_value = "3600",
    .description = "How long a node that is being decommissioned gracefully may go on working.",
    .unit = 1s,
});

}  // namespace tusk::keys
