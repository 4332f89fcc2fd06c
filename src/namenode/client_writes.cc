// The calls of Namesystem that write files, and the leases that they are made under.

#include "common/bytes.h"
#include "common/keys/namenode.h"
#include "common/log.h"
#include "namenode/namespace/path.h"
#include "namenode/namesystem.h"

namespace tusk::namenode {
namespace {

using WriteEdit = pb::NamespaceEdit::Write;

// Stock clients renew at half of this, and cannot be told otherwise.
constexpr Duration kLeaseSoftLimit = 60s;
// Keeps every sum of lengths far from overflow.
constexpr int64_t kMaxBlockBytes = 1024 * kGiB;

pb::NamespaceEdit MakeWriteEdit(WriteEdit::Step step, int64_t file_id, int64_t last_block_length) {
  pb::NamespaceEdit edit;
  edit.mutable_write()->set_step(step);
  edit.mutable_write()->set_file_id(file_id);
  edit.mutable_write()->set_last_block_length(last_block_length);
  return edit;
}

// Whether a client's idea of a block, or of there being none, is `index`.
bool Names(const pb::ExtendedBlock* claimed, const BlockMap& blocks, Index index) {
  if (claimed == nullptr || index == kNone) return claimed == nullptr && index == kNone;
  return claimed->block_id() == blocks[index].id &&
         claimed->generation_stamp() == blocks[index].generation_stamp;
}

}  // namespace

auto Namesystem::Create(const Call& call, const pb::CreateRequest& request)
    -> Result<pb::FileStatusResponse> {
  ASSIGN_OR_RETURN(const std::string_view path, CheckPath(request.path()));
  RETURN_IF_ERROR(CheckName("user", call.caller.user));
  RETURN_IF_ERROR(CheckName("client", request.client_name()));
  RETURN_IF_ERROR(CheckReplication(request.replication()));
  if (request.block_size() < settings_.min_block_size || request.block_size() > kMaxBlockBytes) {
    return Error(ErrorKind::kIo, "cannot create {}: a block size of {} is not from {} ({}) to {}",
                 path, request.block_size(), settings_.min_block_size, keys::kMinBlockSize.name(),
                 kMaxBlockBytes);
  }
  if ((request.flags() & pb::CreateRequest::CREATE) == 0) {
    RETURN_IF_ERROR(metadata_->Find(path).status());
  }

  pb::NamespaceEdit edit;
  auto& change = *edit.mutable_create_file();
  change.mutable_path()->assign(path);
  change.set_owner(call.caller.user);
  change.set_mode(request.permission().mode() & kModeMask);
  change.set_make_parents(request.create_parent());
  change.set_overwrite((request.flags() & pb::CreateRequest::OVERWRITE) != 0);
  change.set_replication(request.replication());
  change.set_block_size(request.block_size());
  change.set_lease_holder(request.client_name());
  absl::Status status = Commit(call, edit);
  if (!status.ok() && !Is(status, ErrorKind::kAlreadyExists)) return status;

  const Tree::Resolved resolved = metadata_->tree().Resolve(path);
  const OpenFile* const open =
      resolved.found() ? metadata_->FindOpenFile(metadata_->tree()[resolved.inode].id) : nullptr;
  if (!status.ok()) {
    if (open == nullptr || SinceRenewal(open->lease_holder, call.now) >= kLeaseSoftLimit) {
      return status;
    }
    return Error(ErrorKind::kAlreadyBeingCreated, "{} is being written by {}", path,
                 open->lease_holder);
  }
  if (open == nullptr || open->lease_holder != request.client_name()) {
    return Error(ErrorKind::kNotFound, "{} was created, but has since been moved or replaced",
                 path);
  }
  lease_renewals_[request.client_name()] = call.now;
  pb::FileStatusResponse response;
  DescribeInode(open->inode, *response.mutable_status());
  return response;
}

auto Namesystem::AddBlock(const Call& call, const pb::AddBlockRequest& request)
    -> Result<pb::AddBlockResponse> {
  ASSIGN_OR_RETURN(const Writing file,
                   CheckLease(call, request.path(), request.file_id(), request.client_name()));
  const BlockMap& blocks = metadata_->blocks();
  const pb::ExtendedBlock* const previous = request.has_previous() ? &request.previous() : nullptr;
  Index block = file.last_block;
  // A client that did not get the answer asks again, and is given the same block.
  const bool is_repeat = block != kNone && !blocks[block].complete && blocks[block].length == 0 &&
                         Names(previous, blocks, blocks[block].previous);
  if (!is_repeat) RETURN_IF_ERROR(CheckLastBlock(call, file, request.path(), previous));

  if (!is_repeat || blocks_.PipelineOf(block).nodes.empty()) {
    ASSIGN_OR_RETURN(const std::vector<DataNode*> pipeline, ChooseTargets(call, file, request));
    if (!is_repeat) {
      pb::NamespaceEdit edit =
          MakeWriteEdit(WriteEdit::ADD_BLOCK, file.id, request.previous().num_bytes());
      edit.mutable_write()->set_block_id(metadata_->counters().block_id + 1);
      edit.mutable_write()->set_generation_stamp(metadata_->counters().generation_stamp + 1);
      RETURN_IF_ERROR(ApplyAndLog(edit, call.wall_millis));
      blocks_.FinishWrite(block);
      block = metadata_->tree()[file.inode].contents;
    }
    blocks_.StartWrite(block, pipeline);
  }
  pb::AddBlockResponse response;
  DescribeBlock(block, metadata_->LengthOf(file.inode), blocks_.PipelineOf(block),
                *response.mutable_block());
  return response;
}

auto Namesystem::ChooseTargets(const Call& call, const Writing& file,
                               const pb::AddBlockRequest& request)
    -> Result<std::vector<DataNode*>> {
  const Attributes& attributes = metadata_->tree().AttributesOf(file.inode);
  auto targets = blocks_.ChooseTargets(attributes.replication, attributes.block_size,
                                       call.caller.host, request.excluded(), call.now);
  if (targets.ok()) return targets;
  const bool nodes_may_be_coming =
      call.may_wait && request.excluded().empty() && call.now - started_ < settings_.stale_after;
  return Error(nodes_may_be_coming ? ErrorKind::kRetriable : ErrorKind::kIo,
               "cannot add a block to {}: {}", request.path(), targets.status());
}

auto Namesystem::AbandonBlock(const Call& call, const pb::AbandonBlockRequest& request)
    -> Result<pb::NoFields> {
  ASSIGN_OR_RETURN(const Writing file,
                   CheckLease(call, request.path(), request.file_id(), request.client_name()));
  // Otherwise it is gone already.
  if (Names(&request.block(), metadata_->blocks(), file.last_block)) {
    pb::NamespaceEdit edit = MakeWriteEdit(WriteEdit::ABANDON_BLOCK, file.id, 0);
    RETURN_IF_ERROR(ApplyAndLog(edit, call.wall_millis));
  }
  return pb::NoFields();
}

auto Namesystem::Complete(const Call& call, const pb::CompleteRequest& request)
    -> Result<pb::BoolResponse> {
  if (IsRetry(call)) return Answer(true);
  const pb::ExtendedBlock* const last = request.has_last() ? &request.last() : nullptr;
  const Result<Writing> file =
      CheckLease(call, request.path(), request.file_id(), request.client_name());
  if (!file.ok()) {
    return IsClosedAs(request) ? Result<pb::BoolResponse>(Answer(true)) : file.status();
  }
  const absl::Status written = CheckLastBlock(call, *file, request.path(), last);
  if (Is(written, ErrorKind::kNotReplicatedYet)) return Answer(false);
  RETURN_IF_ERROR(written);

  pb::NamespaceEdit edit = MakeWriteEdit(WriteEdit::CLOSE, file->id, request.last().num_bytes());
  RETURN_IF_ERROR(Commit(call, edit));
  blocks_.FinishWrite(file->last_block);
  return Answer(true);
}

bool Namesystem::IsClosedAs(const pb::CompleteRequest& request) const {
  const auto path = CheckPath(request.path());
  const auto index = path.ok() ? metadata_->Find(*path) : path.status();
  if (!index.ok() || metadata_->tree().IsDirectory(*index)) return false;
  const Inode& file = metadata_->tree()[*index];
  const BlockMap& blocks = metadata_->blocks();
  return (request.file_id() == 0 || request.file_id() == file.id) &&
         metadata_->FindOpenFile(file.id) == nullptr &&
         Names(request.has_last() ? &request.last() : nullptr, blocks, file.contents) &&
         (!request.has_last() || request.last().num_bytes() == blocks[file.contents].length);
}

auto Namesystem::Fsync(const Call& call, const pb::FsyncRequest& request) -> Result<pb::NoFields> {
  ASSIGN_OR_RETURN(const Writing file,
                   CheckLease(call, request.path(), request.file_id(), request.client_name()));
  // The file's blocks are logged already, so only a greater length is news.
  const int64_t length = request.last_block_length();
  if (file.last_block != kNone && length > metadata_->blocks()[file.last_block].length) {
    RETURN_IF_ERROR(CheckBlockLength(file, request.path(), length));
    pb::NamespaceEdit edit = MakeWriteEdit(WriteEdit::SYNC_LENGTH, file.id, length);
    RETURN_IF_ERROR(Commit(call, edit));
  }
  return pb::NoFields();
}

auto Namesystem::RenewLease(const Call& call, const pb::RenewLeaseRequest& request)
    -> Result<pb::NoFields> {
  RETURN_IF_ERROR(CheckName("client", request.client_name()));
  lease_renewals_[request.client_name()] = call.now;
  return pb::NoFields();
}

auto Namesystem::CheckLease(const Call& call, const std::string& path, int64_t file_id,
                            const std::string& client) -> Result<Writing> {
  RETURN_IF_ERROR(CheckNotInSafeMode(call));
  if (file_id == 0) {
    ASSIGN_OR_RETURN(const std::string_view checked, CheckPath(path));
    ASSIGN_OR_RETURN(const Index inode, metadata_->Find(checked));
    file_id = metadata_->tree()[inode].id;
  }
  const OpenFile* const open = metadata_->FindOpenFile(file_id);
  if (open == nullptr) {
    return Error(ErrorKind::kNotFound,
                 "{} (inode {}) is not open: it was removed, replaced or closed", path, file_id);
  }
  if (open->lease_holder != client) {
    return Error(ErrorKind::kLeaseExpired, "{} is being written by {}, not {}", path,
                 open->lease_holder, client);
  }
  lease_renewals_[client] = call.now;
  return Writing{
      .id = file_id, .inode = open->inode, .last_block = metadata_->tree()[open->inode].contents};
}

absl::Status Namesystem::CheckBlockLength(const Writing& file, const std::string& path,
                                          int64_t length) const {
  const Block& block = metadata_->blocks()[file.last_block];
  const int64_t most =
      block.complete ? block.length : metadata_->tree().AttributesOf(file.inode).block_size;
  if (length >= block.length && length <= most) return absl::OkStatus();
  return Error(ErrorKind::kIo, "blk_{} of {} cannot have {} bytes: it has {} to {}", block.id, path,
               length, block.length, most);
}

absl::Status Namesystem::CheckLastBlock(const Call& call, const Writing& file,
                                        const std::string& path,
                                        const pb::ExtendedBlock* claimed) const {
  if (!Names(claimed, metadata_->blocks(), file.last_block)) {
    return Error(ErrorKind::kIo, "the client's last block of {} is not the NameNode's", path);
  }
  if (claimed == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(CheckBlockLength(file, path, claimed->num_bytes()));
  if (metadata_->blocks()[file.last_block].complete ||
      blocks_.IsSafelyWritten(file.last_block, claimed->num_bytes(), call.now)) {
    return absl::OkStatus();
  }
  return Error(call.may_wait ? ErrorKind::kRetriable : ErrorKind::kNotReplicatedYet,
               "too few DataNodes have reported blk_{} of {}; see whether they are running",
               claimed->block_id(), path);
}

Duration Namesystem::SinceRenewal(const std::string& client, MonoTime now) const {
  const auto renewal = lease_renewals_.find(client);
  return now - (renewal == lease_renewals_.end() ? started_ : renewal->second);
}

void Namesystem::ExpireLeases(MonoTime now, int64_t wall_millis) {
  absl::erase_if(lease_renewals_, [&](const auto& renewal) {
    return now - renewal.second >= std::max(settings_.lease_hard_limit, kLeaseSoftLimit);
  });
  std::vector<int64_t> expired;
  for (const auto& [id, open] : metadata_->open_files()) {
    if (SinceRenewal(open.lease_holder, now) >= settings_.lease_hard_limit) expired.push_back(id);
  }
  for (const int64_t id : expired) {
    const OpenFile* const open = metadata_->FindOpenFile(id);
    if (open == nullptr) continue;
    const Index last = metadata_->tree()[open->inode].contents;
    const bool is_writing = last != kNone && !metadata_->blocks()[last].complete;
    // Only finalized replicas settle a length. Without any, the file stays open and loses nothing.
    const std::optional<int64_t> length = is_writing ? blocks_.FinalizedLength(last) : 0;
    if (!length || *length < 0 || *length > kMaxBlockBytes) continue;
    LogInfo("closing inode {}, since the lease of {} has expired", id, open->lease_holder);
    pb::NamespaceEdit edit = MakeWriteEdit(WriteEdit::CLOSE, id, *length);
    TUSK_CHECK(ApplyAndLog(edit, wall_millis).ok());
    blocks_.FinishWrite(last);
  }
}

}  // namespace tusk::namenode
