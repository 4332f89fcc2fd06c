#include "datanode/replica_writer.h"

#include <algorithm>
#include <utility>

#include "common/bytes.h"
#include "datanode/replica_store.h"

namespace tusk::datanode {
namespace {

constexpr int64_t kWritebackBytes = 4 * kMiB;
// Held at a time by a writer that has used up its room, so that few packets ask the disk.
constexpr int64_t kExtraRoomBytes = 4 * kMiB;

}  // namespace

ReplicaWriter::ReplicaWriter(ReplicaStore& store, const Replica& replica, ReplicaFiles files,
                             int64_t held_bytes)
    : store_(store),
      volume_(*replica.volume),
      replica_(replica),
      files_(std::move(files)),
      held_bytes_(held_bytes),
      written_back_(replica.length) {}

ReplicaWriter::~ReplicaWriter() {
  volume_.Hold(-held_bytes_);
  if (is_copy()) {
    volume_.RemoveFiles(replica_).IgnoreError();  // Or the next start does.
  } else if (!replica_.finalized()) {
    store_.listeners_.on_change(replica_.block_id);
  }
}

absl::Status ReplicaWriter::Write(int64_t offset, std::string_view data, std::string_view sums) {
  const int64_t end = offset + std::ssize(data);
  if (end <= length()) return absl::OkStatus();
  if (offset > length()) return CannotFollow(offset, end);
  if (offset != checksum().RoundDown(offset)) {
    return end > checksum().RoundUp(offset) ? CannotFollow(offset, end)
                                            : WriteVerified(offset, data);
  }
  return Append(data.substr(length() - offset),
                sums.substr(checksum().SumBytes(checksum().RoundDown(length()) - offset)));
}

absl::Status ReplicaWriter::WriteVerified(int64_t offset, std::string_view data) {
  const int64_t end = offset + std::ssize(data);
  if (end <= length()) return absl::OkStatus();
  if (offset > length()) return CannotFollow(offset, end);
  data.remove_prefix(length() - offset);

  const std::string_view rest_of_chunk = data.substr(0, checksum().RoundUp(length()) - length());
  const std::string_view new_chunks = data.substr(rest_of_chunk.size());
  std::string sums;
  if (!rest_of_chunk.empty() && checksum().type() != pb::CHECKSUM_NULL) {
    AppendBigEndian(sums, checksum().Extend(replica_.last_sum, rest_of_chunk));
  }
  const size_t extended = sums.size();
  sums.resize(extended + checksum().SumBytes(std::ssize(new_chunks)));
  checksum().Compute(new_chunks, sums.data() + extended);
  return Append(data, sums);
}

absl::Status ReplicaWriter::Append(std::string_view data, std::string_view sums) {
  // An append does not say how much it will write.
  if (const int64_t lacking = std::ssize(data) - held_bytes_; lacking > 0) {
    if (volume_.TryHold(lacking + kExtraRoomBytes)) {
      held_bytes_ += kExtraRoomBytes;
    } else if (!volume_.TryHold(lacking)) {
      return Error(ErrorKind::kNoSpace, "{} has no room for more of {}; free some space",
                   volume_.root().native(), transfer::BlockName(replica_.block_id));
    }
    held_bytes_ += lacking;
  }
  {
    ASSIGN_OR_RETURN(const auto claim, Claim());
    RETURN_IF_ERROR(volume_.Watch(files_.data->WriteAt(length(), data)));
    RETURN_IF_ERROR(volume_.Watch(files_.WriteSums(checksum().RoundDown(length()), sums)));
    replica_.length += std::ssize(data);
    if (!sums.empty()) replica_.last_sum = LoadBigEndian<uint32_t>(&sums[sums.size() - 4]);
    RETURN_IF_ERROR(Publish());
  }
  // The disk now counts these bytes itself.
  const int64_t used = std::min<int64_t>(held_bytes_, std::ssize(data));
  held_bytes_ -= used;
  volume_.Hold(-used);
  if (length() - written_back_ >= kWritebackBytes) {
    files_.data->StartWriteback(written_back_, length() - written_back_);
    written_back_ = length();
  }
  return absl::OkStatus();
}

absl::Status ReplicaWriter::Acknowledge(Prefix prefix) {
  if (replica_.finalized()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto claim, Claim());
  if (prefix.length <= replica_.visible_length) return absl::OkStatus();
  replica_.visible_length = prefix.length;
  replica_.visible_sum = prefix.last_sum;
  return Publish();
}

absl::Status ReplicaWriter::Sync() {
  RETURN_IF_ERROR(volume_.Watch(files_.Sync()));
  {
    ASSIGN_OR_RETURN(const auto claim, Claim());
    RETURN_IF_ERROR(volume_.Watch(files_.WriteAnchor(stored())));
  }
  RETURN_IF_ERROR(volume_.Watch(files_.sums->Sync()));
  if (std::exchange(names_synced_, true) || is_copy()) return absl::OkStatus();
  return volume_.Watch(volume_.disk().SyncDirectory(volume_.FolderOf(replica_)));
}

absl::Status ReplicaWriter::Finalize() {
  RETURN_IF_ERROR(volume_.Watch(files_.Sync()));
  Replica whole = replica_;
  whole.state = ReplicaState::kFinalized;
  whole.EndAt(stored());
  ASSIGN_OR_RETURN(const auto claim, Claim());
  RETURN_IF_ERROR(volume_.Watch(store_.Rename(replica_, whole)));
  store_.listeners_.on_change(replica_.block_id);
  return absl::OkStatus();
}

absl::Status ReplicaWriter::FinishCopy(ReplicaState state) {
  // An unfinished copy is anchored by the Reopen that lets it grow.
  RETURN_IF_ERROR(volume_.Watch(files_.Sync()));
  const std::lock_guard block_lock(store_.BlockLock(replica_.block_id));
  return volume_.Watch(store_.Install(replica_, state));
}

absl::StatusOr<std::unique_lock<std::mutex>> ReplicaWriter::Claim() {
  if (is_copy()) return std::unique_lock<std::mutex>();
  std::unique_lock block_lock(store_.BlockLock(replica_.block_id));
  RETURN_IF_ERROR(store_.CheckOwner(replica_));
  return block_lock;
}

absl::Status ReplicaWriter::Publish() {
  return is_copy() ? absl::OkStatus() : store_.Publish(replica_);
}

absl::Status ReplicaWriter::CannotFollow(int64_t offset, int64_t end) const {
  return Error(ErrorKind::kInvalidArgument, "bytes {} to {} cannot follow the {} bytes of {}",
               offset, end, length(), transfer::BlockName(replica_.block_id));
}

}  // namespace tusk::datanode
