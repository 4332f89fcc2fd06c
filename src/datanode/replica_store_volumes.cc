// How volumes join and leave a ReplicaStore, and what an error says about them.

#include <fcntl.h>

#include <set>

#include "common/log.h"
#include "datanode/replica_store.h"

namespace tusk::datanode {
namespace {

// Then a failure to open a file says nothing about the file or its disk.
bool IsShortOfDescriptors() {
  std::array<UniqueFd, 8> spare;
  for (UniqueFd& descriptor : spare) {
    descriptor = UniqueFd(open("/", O_PATH | O_CLOEXEC));
    if (!descriptor.valid()) return true;
  }
  return false;
}

bool IsIntact(const Replica& replica) {
  const absl::StatusOr<OpenReplica> open = OpenReplica::Open(replica);
  return open.ok() && open->VerifyFrom(0).ok();
}

}  // namespace

std::unique_ptr<ReplicaStore> ReplicaStore::Load(Storage storage, Listeners listeners) {
  std::unique_ptr<ReplicaStore> store(new ReplicaStore(std::move(storage), std::move(listeners)));
  for (const std::unique_ptr<Volume>& volume : store->volumes()) {
    if (!volume->attached()) continue;
    const absl::Status admitted = store->Admit(*volume);
    if (!admitted.ok()) volume->Detach(admitted);
  }
  return store;
}

pb::DataNodeUsage ReplicaStore::Usage() const {
  pb::DataNodeUsage usage;
  std::set<uint64_t> devices;
  for (const std::unique_ptr<Volume>& volume : volumes()) {
    if (!volume->in_service()) {
      usage.add_failed_volumes(volume->root());
      continue;
    }
    const absl::StatusOr<DiskSpace> space = volume->Space();
    if (!space.ok() || !devices.insert(volume->device()).second) continue;
    usage.set_capacity(usage.capacity() + space->capacity);
    usage.set_remaining(usage.remaining() + space->available);
  }
  const std::lock_guard lock(mutex_);
  usage.set_used(used_bytes_);
  return usage;
}

bool ReplicaStore::ConfirmDamage(const Replica& replica, const absl::Status& failure) {
  if (!Is(failure, ErrorKind::kChecksum)) {
    if (IsShortOfDescriptors()) return false;
    replica.volume->Watch(failure).IgnoreError();
    if (!CheckVolume(*replica.volume)) return false;
  }
  const std::lock_guard block_lock(BlockLock(replica.block_id));
  if (!CheckOwner(replica).ok()) return false;
  LogWarning("the replica of {} is damaged, and is reported for repair: {}",
             transfer::BlockName(replica.block_id), failure);
  listeners_.on_damage(replica);
  return true;
}

void ReplicaStore::Inspect(Volume& volume) {
  if (volume.in_service()) {
    CheckVolume(volume);
    return;
  }
  // The folder's return is the sign that the operator is done with the disk.
  absl::Status status = WithContext(volume.disk().Stat(volume.root()).status(),
                                    "make the folder when its disk is ready");
  const std::lock_guard attaching(attach_mutex_);
  if (status.ok()) status = storage_.Attach(volume);
  if (status.ok()) status = Admit(volume);
  if (!status.ok()) return volume.Detach(status);
  for (const int64_t block_id : BlockIds(&volume)) listeners_.on_change(block_id);
}

bool ReplicaStore::CheckVolume(Volume& volume) {
  if (!volume.in_service()) return false;
  const absl::Status health = volume.Check(identity());
  if (health.ok() || IsShortOfDescriptors()) return true;
  const std::lock_guard attaching(attach_mutex_);
  volume.Detach(health);
  // Nothing is published on it from here on.
  for (const int64_t block_id : BlockIds(&volume)) {
    std::unique_lock lock(mutex_);
    const auto found = replicas_.find(block_id);
    if (found == replicas_.end() || found->second.volume != &volume) continue;
    used_bytes_ -= found->second.length;
    replicas_.erase(found);
    lock.unlock();
    listeners_.on_change(block_id);
  }
  return false;
}

absl::Status ReplicaStore::Admit(Volume& volume) {
  ASSIGN_OR_RETURN(const std::vector<Replica> found, volume.Scan());
  for (const Replica& replica : found) AdmitReplica(replica);
  volume.PutInService();
  return absl::OkStatus();
}

void ReplicaStore::AdmitReplica(Replica found) {
  const std::lock_guard block_lock(BlockLock(found.block_id));
  found.owner = ++last_owner_;
  std::optional<Replica> spare = Find(found.block_id);
  if (spare && !Supersedes(found, *spare)) {
    // Of two that are alike, the one that is intact.
    if (Supersedes(*spare, found) || IsIntact(*spare)) std::swap(found, *spare);
  }
  {
    const std::lock_guard lock(mutex_);
    Replica& recorded = replicas_[found.block_id];
    used_bytes_ += found.length - recorded.length;
    recorded = found;
  }
  if (!spare || (IsIntact(found) && spare->volume->RemoveFiles(*spare).ok())) return;
  LogWarning("{} is not used, since {} holds that block too",
             spare->volume->DataPath(*spare).native(), found.volume->root().native());
}

}  // namespace tusk::datanode
