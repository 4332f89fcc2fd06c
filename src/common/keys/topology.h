#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const TextKey kTopologyTable({
    .name = "net.topology.table.file.name",
    .default_value = "",
    .description = "A file with a host and its rack, such as \"10.0.0.7 /rack2\", on each line. "
                   "Other hosts are in /default-rack.",
});
inline const TextKey kTopologyScript({
    .name = "net.topology.script.file.name",
    .default_value = "",
    .description = "A program that is given a node's address and prints its rack. It is asked "
                   "about the hosts that the table lacks.",
});

}  // namespace tusk::keys
