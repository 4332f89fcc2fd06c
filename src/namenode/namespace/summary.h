#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/users.h"
#include "namenode/metadata.h"
#include "proto/client_namenode.pb.h"

namespace tusk::namenode {

// Counts what is under an inode, in slices between which the namespace may change. What does not
// change meanwhile is counted exactly once.
class SummaryWalk {
 public:
  SummaryWalk(const Metadata& metadata, User user, Index top);

  // Visits at most `budget` inodes. True once the result is whole.
  bool Advance(int budget);
  // kAccessDenied if the user may not list one of the folders.
  absl::StatusOr<pb::GetContentSummaryResponse> result() const;
  absl::StatusOr<pb::GetQuotaUsageResponse> usage() const;

 private:
  struct Folder {
    Index index;
    int64_t id;  // Shows whether the index still names this folder.
    std::string last_visited;
  };

  void Visit(Index inode);

  const Metadata& metadata_;
  const User user_;
  absl::Status status_;
  std::vector<Folder> unfinished_;
  pb::GetContentSummaryResponse result_;
};

}  // namespace tusk::namenode
