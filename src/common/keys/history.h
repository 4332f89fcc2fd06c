// Keys of the history server.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kHistoryAddress({
    .name = "mapreduce.jobhistory.address",
    .default_value = "",
    .description = "The history server's host and port. Without it, no history is kept.",
});
inline const TextKey kHistoryFolder({
    .name = "tusk.history.dir",
    .default_value = "",
    .description = "The local folder in which the history server keeps its records.",
});
inline const TimeKey kHistoryMaxAge({
    .name = "mapreduce.jobhistory.max-age-ms",
    .default_value = "7d",
    .description = "How long a record is kept.",
    .min = 1,
});
inline const SizeKey kHistoryMaxBytes({
    .name = "tusk.history.max.bytes",
    .default_value = "4g",
    .description = "The most that the records of jobs may take, and likewise the timelines of "
                   "applications. The oldest go first.",
});
inline const TimeKey kHistoryInterval({
    .name = "mapreduce.jobhistory.move.interval-ms",
    .default_value = "60s",
    .description = "How often the history server applies its limits, and collects the records that "
                   "could not be sent to it.",
    .min = 10,
});

}  // namespace tusk::keys
