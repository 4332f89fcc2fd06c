#include "namenode/namespace/quotas.h"

#include "common/text.h"

namespace tusk::namenode {

Quotas::FileChange::FileChange(Quotas& quotas, Index file)
    : quotas_(quotas),
      file_(file),
      is_limited_(!quotas.Limiting(file).empty()),
      before_(is_limited_ ? quotas.UsageOf(file) : Usage()) {}

Quotas::FileChange::~FileChange() {
  if (is_limited_) quotas_.Charge(file_, quotas_.UsageOf(file_) - before_);
}

const Quota* Quotas::Find(Index folder) const {
  const auto found = quotas_.find(folder);
  return found == quotas_.end() ? nullptr : &found->second;
}

void Quotas::Set(Index folder, Usage limit) {
  if (limit == Quota().limit) {
    quotas_.erase(folder);
  } else {
    quotas_.insert_or_assign(folder, Quota{.limit = limit, .used = UsageOf(folder)});
  }
}

Usage Quotas::UsageOf(Index inode) const {
  Usage usage;
  for (std::vector<Index> uncounted = {inode}; !uncounted.empty();) {
    const Index next = uncounted.back();
    uncounted.pop_back();
    if (!tree_.IsDirectory(next)) {
      usage = usage + Usage{1, BytesOf(next)};
    } else if (const Quota* quota = Find(next)) {
      usage = usage + quota->used;
    } else {
      ++usage.names;
      uncounted.insert(uncounted.end(), tree_.Children(next).begin(), tree_.Children(next).end());
    }
  }
  return usage;
}

int64_t Quotas::BytesOf(Index file) const {
  const Attributes& attributes = tree_.AttributesOf(file);
  int64_t bytes = 0;
  for (Index block = tree_[file].contents; block != kNone; block = blocks_[block].previous) {
    bytes += blocks_[block].complete ? blocks_[block].length : attributes.block_size;
  }
  return bytes * attributes.replication;
}

Quotas::Folders Quotas::Limiting(Index inode, Index other) const {
  Folders folders;
  for (; inode != kNone && !quotas_.empty(); inode = tree_[inode].parent) {
    if (quotas_.contains(inode) && !tree_.IsWithin(other, inode)) folders.push_back(inode);
  }
  return folders;
}

absl::Status Quotas::Check(Index inode, Usage growth) const {
  return Check(Limiting(inode), growth);
}

absl::Status Quotas::Check(const Folders& folders, Usage growth) const {
  for (const Index folder : folders) {
    const Quota& quota = quotas_.at(folder);
    const Usage after = quota.used + growth;
    if (growth.names > 0 && quota.limit.names != kNoQuota && after.names > quota.limit.names) {
      return Error(ErrorKind::kNameQuotaExceeded,
                   "The NameSpace quota (directories and files) of directory {} is exceeded: "
                   "quota={} file count={}",
                   tree_.PathOf(folder), quota.limit.names, after.names);
    }
    if (growth.bytes > 0 && quota.limit.bytes != kNoQuota && after.bytes > quota.limit.bytes) {
      return Error(
          ErrorKind::kSpaceQuotaExceeded,
          "The DiskSpace quota of {} is exceeded: quota = {} B = {} but diskspace consumed "
          "= {} B = {}",
          tree_.PathOf(folder), quota.limit.bytes, FormatBytes(quota.limit.bytes), after.bytes,
          FormatBytes(after.bytes));
    }
  }
  return absl::OkStatus();
}

void Quotas::Charge(Index inode, Usage growth) { Charge(Limiting(inode), growth); }

void Quotas::Charge(const Folders& folders, Usage growth) {
  for (const Index folder : folders) {
    Quota& quota = quotas_.at(folder);
    quota.used = quota.used + growth;
  }
}

absl::Status Quotas::Move(Index inode, Index folder, Usage replaced) {
  const Folders left = Limiting(tree_[inode].parent, folder);
  const Folders entered = Limiting(folder, tree_[inode].parent);
  if (left.empty() && entered.empty()) return absl::OkStatus();
  const Usage moved = UsageOf(inode);
  RETURN_IF_ERROR(Check(entered, moved - replaced));
  Charge(left, Usage() - moved);
  Charge(entered, moved);
  return absl::OkStatus();
}

void Quotas::Remove(Index inode) {
  if (const Folders above = Limiting(tree_[inode].parent); !above.empty()) {
    Charge(above, Usage() - UsageOf(inode));
  }
  if (!tree_.IsDirectory(inode)) return;
  absl::erase_if(quotas_, [&](const auto& entry) { return tree_.IsWithin(entry.first, inode); });
}

}  // namespace tusk::namenode
