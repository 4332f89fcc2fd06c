#pragma once

#include <cstdint>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "common/errors.h"
#include "namenode/blocks/block_map.h"
#include "namenode/namespace/tree.h"

namespace tusk::namenode {

inline constexpr int64_t kNoQuota = -1;

// Names, a folder's own included, and bytes over all replicas. A block being written counts as
// full.
struct Usage {
  int64_t names = 0;
  int64_t bytes = 0;

  friend Usage operator+(Usage a, Usage b) { return {a.names + b.names, a.bytes + b.bytes}; }
  friend Usage operator-(Usage a, Usage b) { return {a.names - b.names, a.bytes - b.bytes}; }
  friend bool operator==(Usage, Usage) = default;
};

struct Quota {
  Usage limit{kNoQuota, kNoQuota};
  Usage used;
};

// The folders that have limits, and what is used under each. Its owner tells it of every change.
// Changes outside such folders cost next to nothing. Not thread-safe.
class Quotas {
 public:
  // Keeps the usage right across any change to one file's blocks or replication, made while it
  // lives.
  class FileChange {
   public:
    FileChange(Quotas& quotas, Index file);
    ~FileChange();
    FileChange(const FileChange&) = delete;
    FileChange& operator=(const FileChange&) = delete;

   private:
    Quotas& quotas_;
    const Index file_;
    const bool is_limited_;
    const Usage before_;
  };

  Quotas(const Tree& tree, const BlockMap& blocks) : tree_(tree), blocks_(blocks) {}

  // Null if it has none.
  const Quota* Find(Index folder) const;
  // A limit may be below what is used already. It then refuses only growth.
  void Set(Index folder, Usage limit);
  // Walks what is under `inode`, as far as any folder that has a quota.
  Usage UsageOf(Index inode) const;
  int64_t BytesOf(Index file) const;

  // Whether there is room for `growth` at or under `inode`. If not, the kind says which limit.
  absl::Status Check(Index inode, Usage growth) const;
  void Charge(Index inode, Usage growth);
  // For moving `inode` into `folder`, where it frees `replaced`. Checks and charges, or does
  // neither.
  absl::Status Move(Index inode, Index folder, Usage replaced);
  // Before `inode` is detached.
  void Remove(Index inode);

 private:
  using Folders = absl::InlinedVector<Index, 4>;

  // Those with quotas at or above `inode`, but for those that also hold `other`.
  Folders Limiting(Index inode, Index other = kNone) const;
  absl::Status Check(const Folders& folders, Usage growth) const;
  void Charge(const Folders& folders, Usage growth);

  const Tree& tree_;
  const BlockMap& blocks_;
  absl::flat_hash_map<Index, Quota> quotas_;
};

}  // namespace tusk::namenode
