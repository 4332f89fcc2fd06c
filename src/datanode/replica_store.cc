// The life of a replica. replica_store_volumes.cc has that of a volume.

#include "datanode/replica_store.h"

#include <algorithm>

#include "common/text.h"

namespace tusk::datanode {
namespace {

using transfer::BlockName;
using transfer::ChunkChecksum;

// A recovery that finds no use for this node never says that it has ended.
constexpr size_t kMaxFrozenBlocks = 100'000;

absl::Status NoReplica(int64_t block_id) {
  return Error(ErrorKind::kReplicaNotFound, "there is no replica of {}", BlockName(block_id));
}

// An interrupted replica keeps its durable length even if some of those bytes are damaged.
absl::Status VerifyIfInterrupted(const Replica& replica) {
  if (replica.state != ReplicaState::kInterrupted || replica.length == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const OpenReplica open, OpenReplica::Open(replica));
  return open.VerifyFrom(0);
}

// Has the scanner look at a replica that could not be read.
template <typename Result>
Result Suspecting(const Replica& replica, Result result) {
  if (!result.ok()) replica.volume->AddSuspect(replica.block_id);
  return replica.volume->Watch(std::move(result));
}

}  // namespace

absl::StatusOr<std::unique_ptr<ReplicaWriter>> ReplicaStore::Create(const pb::ExtendedBlock& block,
                                                                    const ChunkChecksum& checksum) {
  RETURN_IF_ERROR(CheckPool(block));
  const std::lock_guard block_lock(BlockLock(block.block_id()));
  if (const std::optional<Replica> old = Find(block.block_id())) {
    // A writer whose pipeline failed to open may try again under a new stamp.
    if (old->length > 0 || old->generation_stamp >= block.generation_stamp()) {
      return Error(ErrorKind::kReplicaAlreadyExists, "there is a replica of {} already",
                   BlockName(block.block_id()));
    }
    RETURN_IF_ERROR(Remove(block.block_id()));
  }
  return Start(block, checksum, ReplicaState::kBeingWritten);
}

absl::StatusOr<std::unique_ptr<ReplicaWriter>> ReplicaStore::CreateCopy(
    const pb::ExtendedBlock& block, const ChunkChecksum& checksum) {
  RETURN_IF_ERROR(CheckPool(block));
  const std::lock_guard block_lock(BlockLock(block.block_id()));
  return Start(block, checksum, ReplicaState::kTemporary);
}

absl::StatusOr<std::unique_ptr<ReplicaWriter>> ReplicaStore::Start(const pb::ExtendedBlock& block,
                                                                   const ChunkChecksum& checksum,
                                                                   ReplicaState state) {
  RETURN_IF_ERROR(CheckStamp(block.block_id(), block.generation_stamp()));
  const int64_t bytes = std::max<int64_t>(block.num_bytes(), 0);
  absl::Status failure = Error(
      ErrorKind::kNoSpace, "no volume has room for a block of {}; free some space or add a disk",
      FormatBytes(bytes));
  const size_t first = next_volume_++;
  for (size_t i = 0; i < volumes().size(); ++i) {
    Volume& volume = *volumes()[(first + i) % volumes().size()];
    if (!volume.in_service() || !volume.TryHold(bytes)) continue;
    const Replica replica{.block_id = block.block_id(),
                          .generation_stamp = block.generation_stamp(),
                          .volume = &volume,
                          .owner = ++last_owner_,
                          .state = state};
    absl::StatusOr<ReplicaFiles> files = volume.Watch(ReplicaFiles::Create(replica, checksum));
    failure = files.ok() && state != ReplicaState::kTemporary ? Publish(replica) : files.status();
    if (failure.ok()) {
      return std::make_unique<ReplicaWriter>(*this, replica, *std::move(files), bytes);
    }
    volume.Hold(-bytes);
    volume.RemoveFiles(replica).IgnoreError();  // Or the next start does.
  }
  return failure;
}

absl::StatusOr<std::unique_ptr<ReplicaWriter>> ReplicaStore::Reopen(const pb::ExtendedBlock& block,
                                                                    const Takeover& takeover) {
  const std::lock_guard block_lock(BlockLock(block.block_id()));
  ASSIGN_OR_RETURN(const Replica replica, FindCurrent(block));
  RETURN_IF_ERROR(CheckStamp(block.block_id(), takeover.new_stamp));
  if (replica.visible_length < takeover.acknowledged_bytes ||
      replica.length > takeover.sent_bytes) {
    return Error(ErrorKind::kReplicaNotFound,
                 "the replica of {} has {} bytes, {} of them acknowledged, but its writer needs "
                 "from {} to {}",
                 BlockName(replica.block_id), replica.length, replica.visible_length,
                 takeover.acknowledged_bytes, takeover.sent_bytes);
  }
  ASSIGN_OR_RETURN(OpenReplica open,
                   Suspecting(replica, OpenReplica::Open(replica, OpenMode::kReadWrite)));
  // Only the last node of a pipeline verifies, so what it has not acknowledged may be damaged.
  open.replica.EndAt(open.replica.visible());
  ASSIGN_OR_RETURN(const Prefix kept, Suspecting(replica, open.PrefixOf(open.replica.length)));
  RETURN_IF_ERROR(replica.volume->Watch(Cut(open, kept, takeover.new_stamp)));

  const absl::StatusOr<DiskSpace> space = replica.volume->Space();
  const int64_t room = std::min(std::max(block.num_bytes(), kept.length) - kept.length,
                                space.value_or(DiskSpace()).available);
  replica.volume->Hold(room);
  return std::make_unique<ReplicaWriter>(*this, open.replica, std::move(open.files), room);
}

absl::StatusOr<std::optional<Replica>> ReplicaStore::Freeze(int64_t block_id,
                                                            int64_t recovery_stamp) {
  const std::lock_guard block_lock(BlockLock(block_id));
  RETURN_IF_ERROR(CheckStamp(block_id, recovery_stamp));
  {
    const std::lock_guard lock(mutex_);
    if (recovery_stamps_.size() >= kMaxFrozenBlocks)
      recovery_stamps_.erase(recovery_stamps_.begin());
    recovery_stamps_[block_id] = recovery_stamp;
  }
  std::optional<Replica> replica = Find(block_id);
  if (!replica) return replica;
  replica->owner = ++last_owner_;
  if (replica->length > replica->visible_length) {
    const absl::StatusOr<OpenReplica> open = OpenReplica::Open(*replica);
    if (!open.ok() ||
        !open->VerifyFrom(open->files.checksum.RoundDown(replica->visible_length)).ok()) {
      replica->EndAt(replica->visible());
    }
  }
  RETURN_IF_ERROR(Publish(*replica));
  if (Is(VerifyIfInterrupted(*replica), ErrorKind::kChecksum)) listeners_.on_damage(*replica);
  return replica;
}

absl::Status ReplicaStore::Seal(int64_t block_id, int64_t recovery_stamp, int64_t length) {
  const std::lock_guard block_lock(BlockLock(block_id));
  std::optional<Replica> replica = Find(block_id);
  if (!replica) return NoReplica(block_id);
  RETURN_IF_ERROR(CheckStamp(block_id, recovery_stamp));
  {
    const std::lock_guard lock(mutex_);
    const auto frozen = recovery_stamps_.find(block_id);
    if (frozen == recovery_stamps_.end() || frozen->second != recovery_stamp || length < 0 ||
        length > replica->length) {
      return Error(ErrorKind::kInvalidArgument, "{} is not frozen under stamp {} with {} bytes",
                   BlockName(block_id), recovery_stamp, length);
    }
  }
  // The NameNode may not have heard of the damage yet, and would give up intact replicas for this.
  RETURN_IF_ERROR(VerifyIfInterrupted(*replica));
  Volume& volume = *replica->volume;
  if (!replica->finalized() || length < replica->length) {
    ASSIGN_OR_RETURN(OpenReplica open,
                     Suspecting(*replica, OpenReplica::Open(*replica, OpenMode::kReadWrite)));
    ASSIGN_OR_RETURN(const Prefix kept, Suspecting(*replica, open.PrefixOf(length)));
    RETURN_IF_ERROR(volume.Watch(Cut(open, kept, replica->generation_stamp)));
    RETURN_IF_ERROR(volume.Watch(open.files.Sync()));
    replica = open.replica;
  }
  Replica sealed = *replica;
  sealed.generation_stamp = recovery_stamp;
  sealed.state = ReplicaState::kFinalized;
  RETURN_IF_ERROR(volume.Watch(Rename(*replica, sealed)));
  listeners_.on_change(block_id);
  const std::lock_guard lock(mutex_);
  recovery_stamps_.erase(block_id);
  return absl::OkStatus();
}

absl::Status ReplicaStore::Delete(int64_t block_id, int64_t newest_stamp) {
  const std::lock_guard block_lock(BlockLock(block_id));
  const std::optional<Replica> replica = Find(block_id);
  if (replica && replica->generation_stamp <= newest_stamp) return Remove(block_id);
  listeners_.on_change(block_id);
  return absl::OkStatus();
}

absl::StatusOr<Replica> ReplicaStore::FindCurrent(const pb::ExtendedBlock& block) const {
  RETURN_IF_ERROR(CheckPool(block));
  const std::optional<Replica> replica = Find(block.block_id());
  if (!replica) return NoReplica(block.block_id());
  if (replica->generation_stamp < block.generation_stamp()) {
    return Error(ErrorKind::kReplicaNotFound,
                 "the replica of {} is stale: its generation stamp is {}, not {}",
                 BlockName(block.block_id()), replica->generation_stamp, block.generation_stamp());
  }
  return *replica;
}

absl::StatusOr<int64_t> ReplicaStore::VisibleLength(const pb::ExtendedBlock& block) const {
  const absl::StatusOr<Replica> replica = FindCurrent(block);
  const int64_t visible = replica.ok() ? replica->visible_length : 0;
  // Not kReplicaNotFound, which stock clients take to mean that the block is still empty.
  if (visible < block.num_bytes()) {
    return Error(ErrorKind::kIo, "this DataNode has only {} of the {} bytes of {}", visible,
                 block.num_bytes(), BlockName(block.block_id()));
  }
  RETURN_IF_ERROR(replica.status());
  return visible;
}

absl::StatusOr<OpenReplica> ReplicaStore::Open(const pb::ExtendedBlock& block) {
  const std::lock_guard block_lock(BlockLock(block.block_id()));
  ASSIGN_OR_RETURN(const Replica replica, FindCurrent(block));
  return Suspecting(replica, OpenReplica::Open(replica));
}

absl::StatusOr<OpenReplica> ReplicaStore::Open(int64_t block_id) {
  const std::lock_guard block_lock(BlockLock(block_id));
  const std::optional<Replica> replica = Find(block_id);
  if (!replica) return NoReplica(block_id);
  return OpenReplica::Open(*replica);
}

std::optional<Replica> ReplicaStore::Find(int64_t block_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = replicas_.find(block_id);
  if (found == replicas_.end()) return std::nullopt;
  return found->second;
}

std::vector<int64_t> ReplicaStore::BlockIds(const Volume* volume) const {
  std::vector<int64_t> ids;
  {
    const std::lock_guard lock(mutex_);
    ids.reserve(replicas_.size());
    for (const auto& [block_id, replica] : replicas_) {
      if (volume == nullptr || replica.volume == volume) ids.push_back(block_id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

absl::Status ReplicaStore::CheckPool(const pb::ExtendedBlock& block) const {
  if (block.pool_id() == identity().block_pool) return absl::OkStatus();
  return Error(ErrorKind::kReplicaNotFound, "{} is of block pool {}, but this DataNode serves {}",
               BlockName(block.block_id()), block.pool_id(), identity().block_pool);
}

absl::Status ReplicaStore::CheckStamp(int64_t block_id, int64_t stamp) const {
  const std::optional<Replica> replica = Find(block_id);
  int64_t newest = replica ? replica->generation_stamp : stamp;
  const std::lock_guard lock(mutex_);
  if (const auto frozen = recovery_stamps_.find(block_id); frozen != recovery_stamps_.end()) {
    newest = std::max(newest, frozen->second);
  }
  if (stamp >= newest) return absl::OkStatus();
  return Error(ErrorKind::kReplicaAlreadyExists,
               "generation stamp {} comes too late for {}, which has moved on to {}", stamp,
               BlockName(block_id), newest);
}

absl::Status ReplicaStore::CheckOwner(const Replica& replica) const {
  const std::optional<Replica> current = Find(replica.block_id);
  if (current && current->owner == replica.owner) return absl::OkStatus();
  return Error(ErrorKind::kReplicaNotFound,
               "{} was deleted, lost with its disk or taken over while it was being written",
               BlockName(replica.block_id));
}

absl::Status ReplicaStore::Publish(const Replica& replica) {
  const std::lock_guard lock(mutex_);
  if (!replica.volume->in_service()) {
    return Error(ErrorKind::kIo, "{} is out of service", replica.volume->root().native());
  }
  Replica& recorded = replicas_[replica.block_id];
  used_bytes_ += replica.length - recorded.length;
  recorded = replica;
  return absl::OkStatus();
}

absl::Status ReplicaStore::Rename(Replica& replica, const Replica& changed) {
  const Volume& volume = *replica.volume;
  const Volume::Path from = volume.SumsPath(replica);
  const Volume::Path to = volume.SumsPath(changed);
  if (from != to) RETURN_IF_ERROR(volume.disk().Rename(from, to));
  if (absl::Status synced = volume.disk().SyncDirectory(volume.FolderOf(changed)); !synced.ok()) {
    if (from != to) volume.disk().Rename(to, from).IgnoreError();
    return synced;
  }
  RETURN_IF_ERROR(Publish(changed));
  replica = changed;
  return absl::OkStatus();
}

absl::Status ReplicaStore::Cut(OpenReplica& open, Prefix prefix, int64_t stamp) {
  RETURN_IF_ERROR(open.files.Sync());
  RETURN_IF_ERROR(open.files.WriteAnchor(prefix));
  RETURN_IF_ERROR(open.files.sums->Sync());
  // The files of a finalized replica are trusted at start, so its name changes before they do.
  Replica unfinished = open.replica;
  unfinished.generation_stamp = stamp;
  unfinished.owner = ++last_owner_;
  unfinished.state = ReplicaState::kBeingWritten;
  unfinished.EndAt(prefix);
  RETURN_IF_ERROR(Rename(open.replica, unfinished));
  return open.files.CutTo(prefix);
}

absl::Status ReplicaStore::Install(const Replica& copy, ReplicaState state) {
  RETURN_IF_ERROR(CheckStamp(copy.block_id, copy.generation_stamp));
  Replica placed = copy;
  placed.state = state;
  placed.EndAt(copy.stored());
  Volume& volume = *copy.volume;
  Disk& disk = volume.disk();
  RETURN_IF_ERROR(volume.MakeFolderFor(placed));
  if (Find(copy.block_id)) {
    // Durably, so that no crash pairs the old data with the new checksums.
    RETURN_IF_ERROR(Remove(copy.block_id));
    RETURN_IF_ERROR(disk.SyncDirectory(volume.FolderOf(placed)));
  }
  absl::Status status = disk.Rename(volume.SumsPath(copy), volume.SumsPath(placed));
  if (status.ok()) status = disk.Rename(volume.DataPath(copy), volume.DataPath(placed));
  if (status.ok()) status = disk.SyncDirectory(volume.FolderOf(placed));
  if (status.ok()) status = Publish(placed);
  if (!status.ok()) volume.RemoveFiles(placed).IgnoreError();
  listeners_.on_change(copy.block_id);
  return status;
}

absl::Status ReplicaStore::Remove(int64_t block_id) {
  std::unique_lock lock(mutex_);
  const auto entry = replicas_.extract(block_id);
  if (!entry) return absl::OkStatus();
  const Replica& replica = entry.mapped();
  used_bytes_ -= replica.length;
  lock.unlock();
  absl::Status removed = replica.volume->Watch(replica.volume->RemoveFiles(replica));
  listeners_.on_change(block_id);
  return removed;
}

}  // namespace tusk::datanode
