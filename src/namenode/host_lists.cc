#include "namenode/host_lists.h"

#include "common/keys/namenode.h"

namespace tusk::namenode {
absl::StatusOr<HostLists> HostLists::Load(const Files& files) {
  HostLists lists;
  ASSIGN_OR_RETURN(lists.included_, HostList::Load(files.included, keys::kIncludedHosts.name()));
  ASSIGN_OR_RETURN(lists.excluded_, HostList::Load(files.excluded, keys::kExcludedHosts.name()));
  return lists;
}

bool HostLists::Names(const HostList& list, const pb::DataNodeId& id) {
  const auto port = static_cast<uint16_t>(id.transfer_port());
  return list.Names(id.ip_address(), port) || list.Names(id.host_name(), port);
}

}  // namespace tusk::namenode
