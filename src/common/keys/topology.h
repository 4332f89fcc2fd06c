#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kTopologyTable({
    .name = "net.topology.table.file.name",
    .default_value = "",
    .description = "A file with a host and its rack, such as \"10.0.0.7 /rack2\", on each line. "
                   "Other hosts are in /default-rack.",
});

}  // namespace tusk::keys
