// The files that go into the folder of each of a job's tasks.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const ListKey kGivenFiles({
    .name = "tmpfiles",
    .default_value = "",
    .description = "What `-files` names, as URIs. `#NAME` after one gives its name in the task's "
                   "folder.",
});
inline const ListKey kGivenArchives({
    .name = "tmparchives",
    .default_value = "",
    .description = "What `-archives` names. Each is unpacked into a folder.",
});
inline const ListKey kCacheFiles({
    .name = "mapreduce.job.cache.files",
    .default_value = "",
    .description =
        "More side files, which are on the default file system unless they say otherwise.",
});
inline const ListKey kCacheArchives({
    .name = "mapreduce.job.cache.archives",
    .default_value = "",
    .description = "Likewise, more archives.",
});

}  // namespace tusk::keys
