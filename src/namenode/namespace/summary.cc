#include "namenode/namespace/summary.h"

namespace tusk::namenode {

SummaryWalk::SummaryWalk(const Metadata& metadata, Index top) : metadata_(metadata) {
  auto& summary = *result_.mutable_summary();
  summary.set_length(0);
  summary.set_files(0);
  summary.set_directories(0);
  summary.set_space_consumed(0);
  summary.set_name_quota(-1);
  summary.set_space_quota(-1);
  Visit(top);
}

bool SummaryWalk::Advance(int budget) {
  const Tree& tree = metadata_.tree();
  while (!unfinished_.empty() && budget > 0) {
    Folder& folder = unfinished_.back();
    std::span<const Index> rest;
    if (tree[folder.index].id == folder.id) {
      rest = tree.ChildrenAfter(folder.index, folder.last_visited);
    }
    if (rest.empty()) unfinished_.pop_back();
    for (const Index child : rest) {
      folder.last_visited = tree.NameOf(child);
      Visit(child);
      if (--budget == 0 || tree.IsDirectory(child)) break;
    }
  }
  return unfinished_.empty();
}

void SummaryWalk::Visit(Index inode) {
  const Tree& tree = metadata_.tree();
  auto& summary = *result_.mutable_summary();
  if (tree.IsDirectory(inode)) {
    summary.set_directories(summary.directories() + 1);
    unfinished_.push_back({.index = inode, .id = tree[inode].id});
    return;
  }
  const int64_t length = metadata_.LengthOf(inode);
  summary.set_files(summary.files() + 1);
  summary.set_length(summary.length() + length);
  summary.set_space_consumed(summary.space_consumed() +
                             length * tree.AttributesOf(inode).replication);
}

}  // namespace tusk::namenode
