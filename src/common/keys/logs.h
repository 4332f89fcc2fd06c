// Keys of containers' logs, and of what else YARN leaves in users' folders.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const BoolKey kCollectLogs({
    .name = "yarn.log-aggregation-enable",
    .default_value = "true",
    .description = "Whether an application's logs move into HDFS when it ends.",
});
inline const TextKey kCollectedLogsFolder({
    .name = "yarn.nodemanager.remote-app-log-dir",
    .default_value = "",
    .description = "A folder in which each user gets USER/tusk-logs, for collected logs. By "
                   "default they go to .tusk/logs in the user's home.",
});
inline const TimeKey kCollectedLogsMaxAge({
    .name = "yarn.log-aggregation.retain-seconds",
    .default_value = "7d",
    .description = "How long collected logs are kept. -1 is for ever.",
    .min = -1,
    .unit = 1s,
});
inline const SizeKey kCollectedLogsMaxBytes({
    .name = "tusk.log-aggregation.max.bytes",
    .default_value = "20g",
    .description = "The most that all users' collected logs may take, before replication. The "
                   "oldest go first.",
});
inline const TimeKey kCollectedLogsInterval({
    .name = "yarn.log-aggregation.retain-check-interval-seconds",
    .default_value = "1h",
    .description = "How often the history server applies the limits on collected logs and shipped "
                   "files. 0 or -1 is every hour.",
    .min = -1,
    .unit = 1s,
});
inline const TimeKey kShippedMaxAge({
    .name = "tusk.shipped.retain-seconds",
    .default_value = "7d",
    .description = "How long a file in a user's .tusk/shipped is kept after its last use.",
    .min = 172'800,
    .unit = 1s,
});
inline const SizeKey kContainerLogMaxBytes({
    .name = "tusk.nodemanager.container-log.max.bytes",
    .default_value = "256m",
    .description = "The most that one container's logs may take. Their ends are kept.",
    .min = 65'536,
});
inline const TimeKey kLocalLogsMaxAge({
    .name = "yarn.nodemanager.log.retain-seconds",
    .default_value = "7d",
    .description = "How long a node keeps an ended container's logs that have not been collected.",
    .unit = 1s,
});
inline const SizeKey kLocalLogsMaxBytes({
    .name = "tusk.nodemanager.log.max.bytes",
    .default_value = "4g",
    .description = "The most that ended containers' logs may take on a node. The oldest go first.",
});
inline const TimeKey kLocalLogsInterval({
    .name = "tusk.nodemanager.log.check-interval-ms",
    .default_value = "10s",
    .description = "How often a node applies those limits, and retries a failed collection.",
    .min = 10,
});

}  // namespace tusk::keys
