#pragma once

#include <string>

#include "common/host_list.h"
#include "proto/hdfs.pb.h"

namespace tusk::namenode {

// Which DataNodes may register, and which are to be decommissioned.
class HostLists {
 public:
  struct Files {
    std::string included;  // Either may be empty.
    std::string excluded;
  };

  // A port there is the one for transfers. May wait for DNS.
  static absl::StatusOr<HostLists> Load(const Files& files);

  bool Admits(const pb::DataNodeId& id) const { return included_.empty() || Names(included_, id); }
  bool Excludes(const pb::DataNodeId& id) const { return Names(excluded_, id); }

 private:
  static bool Names(const HostList& list, const pb::DataNodeId& id);

  HostList included_;
  HostList excluded_;
};

}  // namespace tusk::namenode
