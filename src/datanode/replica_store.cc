#include "datanode/replica_store.h"

#include <algorithm>
#include <set>

#include "common/bytes.h"
#include "common/log.h"
#include "common/text.h"
#include "transfer/protocol.h"

namespace tusk::datanode {
namespace {

using transfer::BlockName;

constexpr int64_t kWritebackBytes = 4 * kMiB;

}  // namespace

absl::StatusOr<std::unique_ptr<ReplicaStore>> ReplicaStore::Load(Storage storage,
                                                                 ChangeListener on_change) {
  std::unique_ptr<ReplicaStore> store(new ReplicaStore(std::move(storage), std::move(on_change)));
  for (const std::unique_ptr<Volume>& volume : store->storage_.volumes) {
    ASSIGN_OR_RETURN(std::vector<Replica> found, volume->Scan());
    for (Replica& replica : found) {
      const auto [kept, is_only] = store->replicas_.try_emplace(replica.block_id, replica);
      if (is_only) continue;
      if (Supersedes(replica, kept->second)) std::swap(replica, kept->second);
      LogWarning("{} is not used, since {} holds that block too",
                 replica.volume->DataPath(replica).native(), kept->second.volume->root().native());
    }
  }
  for (const auto& [block_id, replica] : store->replicas_) store->used_bytes_ += replica.length;
  return store;
}

absl::StatusOr<std::unique_ptr<ReplicaWriter>> ReplicaStore::Create(
    const pb::ExtendedBlock& block, const transfer::ChunkChecksum& checksum) {
  RETURN_IF_ERROR(CheckPool(block));
  const std::lock_guard names(NameLock(block.block_id()));
  if (Find(block.block_id())) {
    return Error(ErrorKind::kReplicaAlreadyExists, "there is a replica of {} already",
                 BlockName(block.block_id()));
  }
  const int64_t expected_bytes = std::max<int64_t>(block.num_bytes(), 0);
  ASSIGN_OR_RETURN(Volume* const volume, ChooseVolume(expected_bytes));
  const Replica replica{.block_id = block.block_id(),
                        .generation_stamp = block.generation_stamp(),
                        .volume = volume,
                        .writer = ++last_writer_,
                        .state = ReplicaState::kBeingWritten};
  absl::StatusOr<ReplicaFiles> files = ReplicaFiles::Create(replica, checksum);
  if (!files.ok()) {
    volume->RemoveFiles(replica).IgnoreError();  // Or the next start does.
    return files.status();
  }
  const std::lock_guard lock(mutex_);
  replicas_.emplace(replica.block_id, replica);
  return std::make_unique<ReplicaWriter>(*this, replica, *std::move(files), expected_bytes);
}

absl::StatusOr<Replica> ReplicaStore::FindCurrent(const pb::ExtendedBlock& block) const {
  RETURN_IF_ERROR(CheckPool(block));
  const std::optional<Replica> replica = Find(block.block_id());
  if (!replica) {
    return Error(ErrorKind::kReplicaNotFound, "there is no replica of {}",
                 BlockName(block.block_id()));
  }
  if (replica->generation_stamp < block.generation_stamp()) {
    return Error(ErrorKind::kReplicaNotFound,
                 "the replica of {} is stale: its generation stamp is {}, not {}",
                 BlockName(block.block_id()), replica->generation_stamp, block.generation_stamp());
  }
  return *replica;
}

absl::StatusOr<OpenReplica> ReplicaStore::Open(const pb::ExtendedBlock& block) {
  const std::lock_guard names(NameLock(block.block_id()));
  ASSIGN_OR_RETURN(const Replica replica, FindCurrent(block));
  ASSIGN_OR_RETURN(ReplicaFiles files, ReplicaFiles::OpenToRead(replica));
  return OpenReplica{.replica = replica, .files = std::move(files)};
}

absl::Status ReplicaStore::Delete(int64_t block_id) {
  const std::lock_guard names(NameLock(block_id));
  std::unique_lock lock(mutex_);
  const auto entry = replicas_.extract(block_id);
  if (entry) used_bytes_ -= entry.mapped().length;
  lock.unlock();
  absl::Status removed;
  if (entry) removed = entry.mapped().volume->RemoveFiles(entry.mapped());
  on_change_(block_id);
  return removed;
}

std::optional<Replica> ReplicaStore::Find(int64_t block_id) const {
  const std::lock_guard lock(mutex_);
  const auto found = replicas_.find(block_id);
  if (found == replicas_.end()) return std::nullopt;
  return found->second;
}

std::vector<int64_t> ReplicaStore::BlockIds() const {
  const std::lock_guard lock(mutex_);
  std::vector<int64_t> ids;
  ids.reserve(replicas_.size());
  for (const auto& [block_id, replica] : replicas_) ids.push_back(block_id);
  return ids;
}

pb::DataNodeUsage ReplicaStore::Usage() const {
  pb::DataNodeUsage usage;
  std::set<uint64_t> devices;
  for (const std::unique_ptr<Volume>& volume : storage_.volumes) {
    const absl::StatusOr<DiskSpace> space = volume->Space();
    if (!space.ok() || !devices.insert(volume->device()).second) continue;
    usage.set_capacity(usage.capacity() + space->capacity);
    usage.set_remaining(usage.remaining() + space->available);
  }
  const std::lock_guard lock(mutex_);
  usage.set_used(used_bytes_);
  return usage;
}

absl::Status ReplicaStore::CheckPool(const pb::ExtendedBlock& block) const {
  if (block.pool_id() == identity().block_pool) return absl::OkStatus();
  return Error(ErrorKind::kReplicaNotFound, "{} is of block pool {}, but this DataNode serves {}",
               BlockName(block.block_id()), block.pool_id(), identity().block_pool);
}

absl::StatusOr<Volume*> ReplicaStore::ChooseVolume(int64_t bytes) {
  const size_t first = next_volume_++;
  for (size_t i = 0; i < storage_.volumes.size(); ++i) {
    Volume& volume = *storage_.volumes[(first + i) % storage_.volumes.size()];
    const absl::StatusOr<DiskSpace> space = volume.Space();
    if (space.ok() && space->available >= bytes) return &volume;
  }
  return Error(ErrorKind::kNoSpace,
               "no volume has room for a block of {}; free some space or add a disk",
               FormatBytes(bytes));
}

absl::Status ReplicaStore::Publish(const Replica& replica) {
  const std::lock_guard lock(mutex_);
  const auto found = replicas_.find(replica.block_id);
  if (found == replicas_.end() || found->second.writer != replica.writer) {
    return Error(ErrorKind::kReplicaNotFound, "{} was deleted while it was being written",
                 BlockName(replica.block_id));
  }
  used_bytes_ += replica.length - found->second.length;
  found->second = replica;
  return absl::OkStatus();
}

ReplicaWriter::ReplicaWriter(ReplicaStore& store, const Replica& replica, ReplicaFiles files,
                             int64_t reserved_bytes)
    : store_(store), replica_(replica), files_(std::move(files)), reserved_bytes_(reserved_bytes) {
  replica_.volume->Reserve(reserved_bytes_);
}

ReplicaWriter::~ReplicaWriter() {
  replica_.volume->Reserve(-reserved_bytes_);
  if (!replica_.finalized()) store_.on_change_(replica_.block_id);
}

absl::Status ReplicaWriter::Write(int64_t offset, std::string_view data, std::string_view sums) {
  const transfer::ChunkChecksum& checksum = files_.checksum;
  const int64_t end = offset + std::ssize(data);
  if (end <= length()) return absl::OkStatus();
  const bool starts_chunk = offset == checksum.RoundDown(offset);
  if (offset > length() || (!starts_chunk && end > checksum.RoundUp(offset))) {
    return Error(ErrorKind::kInvalidArgument, "bytes {} to {} cannot follow the {} bytes of {}",
                 offset, end, length(), BlockName(replica_.block_id));
  }
  data.remove_prefix(length() - offset);

  const int64_t first_chunk = checksum.RoundDown(length());
  std::array<char, 4> extended_sum;
  if (starts_chunk) {
    sums.remove_prefix(checksum.SumBytes(first_chunk - offset));
  } else if (!sums.empty()) {
    StoreBigEndian(extended_sum.data(), checksum.Extend(replica_.last_sum, data));
    sums = {extended_sum.data(), extended_sum.size()};
  }
  RETURN_IF_ERROR(files_.data->WriteAt(length(), data));
  RETURN_IF_ERROR(files_.WriteSums(first_chunk, sums));

  replica_.length = end;
  if (!sums.empty()) replica_.last_sum = LoadBigEndian<uint32_t>(&sums[sums.size() - 4]);
  if (end - written_back_ >= kWritebackBytes) StartWriteback();
  return store_.Publish(replica_);
}

absl::Status ReplicaWriter::Acknowledge(int64_t length) {
  if (length <= replica_.visible_length) return absl::OkStatus();
  replica_.visible_length = length;
  return store_.Publish(replica_);
}

absl::Status ReplicaWriter::Sync() {
  RETURN_IF_ERROR(SyncContents());
  if (std::exchange(names_synced_, true)) return absl::OkStatus();
  return replica_.volume->disk().SyncDirectory(replica_.volume->FolderOf(replica_));
}

absl::Status ReplicaWriter::Finalize() {
  RETURN_IF_ERROR(SyncContents());
  Replica whole = replica_;
  whole.state = ReplicaState::kFinalized;
  whole.visible_length = whole.length;
  const Volume& volume = *whole.volume;

  const std::lock_guard names(store_.NameLock(whole.block_id));
  RETURN_IF_ERROR(store_.Publish(replica_));  // Is it still this writer's?
  RETURN_IF_ERROR(volume.disk().Rename(volume.SumsPath(replica_), volume.SumsPath(whole)));
  RETURN_IF_ERROR(volume.disk().SyncDirectory(volume.FolderOf(whole)));
  RETURN_IF_ERROR(store_.Publish(whole));
  replica_ = whole;
  store_.on_change_(whole.block_id);
  return absl::OkStatus();
}

absl::Status ReplicaWriter::SyncContents() {
  // With both files under way, one commit of the file system's journal covers the two.
  files_.sums->StartWriteback(0, 0);
  RETURN_IF_ERROR(files_.data->Sync());
  return files_.sums->Sync();
}

void ReplicaWriter::StartWriteback() {
  files_.data->StartWriteback(written_back_, length() - written_back_);
  written_back_ = length();
}

}  // namespace tusk::datanode
