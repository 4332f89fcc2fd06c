// The safety and upkeep of the NameNode's metadata.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TimeKey kNameFolderTimeout({
    .name = "tusk.namenode.name.dir.timeout",
    .default_value = "10s",
    .description = "How long one of several metadata folders may take over an operation before "
                   "the NameNode goes on without it.",
    .min = 10,
});
inline const ListKey kCheckpointDirs({
    .name = "dfs.namenode.checkpoint.dir",
    .default_value = "",
    .description = "The folders in each of which the Secondary NameNode keeps its last two images.",
});
inline const TimeKey kCheckpointCheckPeriod({
    .name = "dfs.namenode.checkpoint.check.period",
    .default_value = "60",
    .description = "Seconds between the Secondary NameNode's checks of whether an image is due.",
    .min = 1,
    .max = 86'400,
    .unit = 1s,
});
inline const BoolKey kClusterHasSecondary({
    .name = "tusk.cluster.secondary",
    .default_value = "false",
    .description = "Whether `tusk cluster` runs a Secondary NameNode.",
});
inline const TimeKey kTrashCheckpointInterval({
    .name = "fs.trash.checkpoint.interval",
    .default_value = "0",
    .description = "Minutes between the NameNode's passes over the trash. 0, or anything above "
                   "fs.trash.interval, means that.",
    .unit = 1min,
});

}  // namespace tusk::keys
