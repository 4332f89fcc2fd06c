// Keys that every part reads.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kDefaultFs({
    .name = "fs.defaultFS",
    .default_value = "file:///",
    .description = "The file system of paths without a scheme, such as hdfs://host:8020.",
});
inline const SizeKey kIpcMaxFrame({
    .name = "ipc.maximum.data.length",
    .default_value = "128m",
    .description = "The largest Hadoop IPC request. A larger one closes its connection.",
    .min = 1024,
    .max = 1 << 30,
});

}  // namespace tusk::keys
