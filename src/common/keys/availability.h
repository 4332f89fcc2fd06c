// The keys of high availability and federation. A NameNode also reads any key with the suffix
// .<nameservice> or .<nameservice>.<id>, and a ResourceManager any with .<id>.
#pragma once

#include "common/config/key.h"

namespace tusk::keys {

inline const ListKey kNameservices({
    .name = "dfs.nameservices",
    .default_value = "",
    .description =
        "The names of the namespaces. Each has dfs.namenode.rpc-address.NAME, or lists "
        "its NameNodes in dfs.ha.namenodes.NAME and has dfs.namenode.rpc-address.NAME.ID.",
});
inline const ListKey kInternalNameservices({
    .name = "dfs.internal.nameservices",
    .default_value = "",
    .description = "Those that this cluster's DataNodes serve. By default, all.",
});
inline const TextKey kOwnNameservice({
    .name = "dfs.nameservice.id",
    .default_value = "",
    .description = "Which nameservice this NameNode serves, if its address does not tell.",
});
inline const TextKey kOwnNameNodeId({
    .name = "dfs.ha.namenode.id",
    .default_value = "",
    .description = "Which of its nameservice's NameNodes this is, if its address does not tell.",
});
inline const TextKey kSharedEdits({
    .name = "dfs.namenode.shared.edits.dir",
    .default_value = "",
    .description = "Where a nameservice with a standby keeps its images and edits: "
                   "qjournal://HOST:PORT;HOST:PORT;HOST:PORT/NAME, or a shared folder.",
});
inline const AddressKey kJournalNodeAddress({
    .name = "dfs.journalnode.rpc-address",
    .default_value = "127.0.0.1:8485",
    .description = "Where a JournalNode listens.",
});
inline const TextKey kJournalNodeFolder({
    .name = "dfs.journalnode.edits.dir",
    .default_value = "",
    .description = "The folder of a JournalNode's logs. It must be set.",
});
inline const BoolKey kResourceManagerHasStandby({
    .name = "yarn.resourcemanager.ha.enabled",
    .default_value = "false",
    .description = "Whether there are several ResourceManagers, of which one is active.",
});
inline const ListKey kResourceManagerIds({
    .name = "yarn.resourcemanager.ha.rm-ids",
    .default_value = "",
    .description = "Their ids. Each has yarn.resourcemanager.address.ID or .hostname.ID.",
});
inline const TextKey kOwnResourceManagerId({
    .name = "yarn.resourcemanager.ha.id",
    .default_value = "",
    .description = "Which of them this is, if its address does not tell.",
});
inline const TextKey kResourceManagerQuorum({
    .name = "tusk.resourcemanager.quorum",
    .default_value = "",
    .description = "The qjournal:// URI of their log. By default it is on the JournalNodes of "
                   "dfs.namenode.shared.edits.dir, under that name with -yarn added.",
});

}  // namespace tusk::keys
