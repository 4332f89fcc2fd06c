// Keys that `tusk cluster` writes into the configuration that it generates.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kClusterFolder({
    .name = "tusk.cluster.dir",
    .default_value = "",
    .description = "The folder of a cluster that `tusk cluster` made.",
});
inline const IntKey kClusterWorkers({
    .name = "tusk.cluster.workers",
    .default_value = "1",
    .description = "How many workers `tusk cluster` runs. Worker i is the host 127.0.0.i.",
    .min = 1,
    .max = 254,
});
inline const IntKey kClusterWorker({
    .name = "tusk.cluster.worker",
    .default_value = "1",
    .description = "Set by `tusk cluster` to each daemon's number, for use in other settings.",
    .min = 1,
    .max = 254,
});
inline const IntKey kClusterJournalNodes({
    .name = "tusk.cluster.journalnodes",
    .default_value = "0",
    .description = "How many JournalNodes `tusk cluster` runs.",
    .max = 9,
});

}  // namespace tusk::keys
