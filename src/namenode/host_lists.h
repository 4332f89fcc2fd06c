#pragma once

#include <set>
#include <string>

#include "common/errors.h"
#include "proto/hdfs.pb.h"

namespace tusk::namenode {

// Which DataNodes may register, and which are to be decommissioned.
class HostLists {
 public:
  struct Files {
    std::string included;  // Either may be empty.
    std::string excluded;
  };

  // A file holds words apart by space, and "#" starts a comment. A word is a host, or a host and
  // its transfer port. May wait for DNS.
  static absl::StatusOr<HostLists> Load(const Files& files);

  bool Admits(const pb::DataNodeId& id) const { return included_.empty() || Names(included_, id); }
  bool Excludes(const pb::DataNodeId& id) const { return Names(excluded_, id); }

 private:
  static bool Names(const std::set<std::string>& words, const pb::DataNodeId& id);

  std::set<std::string> included_;
  std::set<std::string> excluded_;
};

}  // namespace tusk::namenode
