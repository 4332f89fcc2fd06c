#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "namenode/metadata.h"
#include "proto/client_namenode.pb.h"

namespace tusk::namenode {

// Counts what is under an inode, in slices between which the namespace may change. What does not
// change meanwhile is counted exactly once.
class SummaryWalk {
 public:
  SummaryWalk(const Metadata& metadata, Index top);

  // Visits at most `budget` inodes. True once the result is whole.
  bool Advance(int budget);
  const pb::GetContentSummaryResponse& result() const { return result_; }

 private:
  struct Folder {
    Index index;
    int64_t id;  // Shows whether the index still names this folder.
    std::string last_visited;
  };

  void Visit(Index inode);

  const Metadata& metadata_;
  std::vector<Folder> unfinished_;
  pb::GetContentSummaryResponse result_;
};

}  // namespace tusk::namenode
