// The calls of Namesystem that a writer makes on its open file.

#include "namenode/blocks/placement.h"
#include "namenode/namespace/path.h"
#include "namenode/namesystem.h"

namespace tusk::namenode {
namespace {

using WriteEdit = pb::NamespaceEdit::Write;

int64_t StartOfLastBlock(const Metadata& metadata, Index file) {
  return metadata.LengthOf(file) - metadata.blocks()[metadata.tree()[file].contents].length;
}

// Whether a client's idea of a block, or of there being none, is `index`. One that has appended
// after a complete block knows of none.
bool Names(const pb::ExtendedBlock* claimed, const BlockMap& blocks, Index index) {
  if (claimed == nullptr) return index == kNone || blocks[index].complete;
  return index != kNone && claimed->block_id() == blocks[index].id &&
         claimed->generation_stamp() == blocks[index].generation_stamp;
}

}  // namespace

pb::NamespaceEdit Namesystem::MakeWriteEdit(WriteEdit::Step step, int64_t file_id,
                                            int64_t last_block_length) {
  pb::NamespaceEdit edit;
  edit.mutable_write()->set_step(step);
  edit.mutable_write()->set_file_id(file_id);
  edit.mutable_write()->set_last_block_length(last_block_length);
  return edit;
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
    ASSIGN_OR_RETURN(const NodeList pipeline, ChoosePipeline(call, file, request));
    if (!is_repeat) {
      pb::NamespaceEdit edit =
          MakeWriteEdit(WriteEdit::ADD_BLOCK, file.id, request.previous().num_bytes());
      edit.mutable_write()->set_block_id(metadata_->counters().block_id + 1);
      edit.mutable_write()->set_generation_stamp(metadata_->counters().generation_stamp + 1);
      RETURN_IF_ERROR(ApplyAndLog(edit, call.wall_millis));
      blocks_.FinishWrite(block, call.now);
      block = metadata_->tree()[file.inode].contents;
    }
    blocks_.SetPipeline(block, pipeline);
    Heal(call.now);
  }
  pb::AddBlockResponse response;
  DescribeBlock(block, metadata_->LengthOf(file.inode), blocks_.PipelineOf(block),
                *response.mutable_block());
  return response;
}

auto Namesystem::ChoosePipeline(const Call& call, const Writing& file,
                                const pb::AddBlockRequest& request) -> Result<NodeList> {
  const Attributes& attributes = metadata_->tree().AttributesOf(file.inode);
  Result<NodeList> candidates = FindCandidates(blocks_.nodes(), attributes.block_size,
                                               FindNodes(request.excluded()), call.now);
  if (candidates.ok()) {
    return ChooseNodes(*std::move(candidates), attributes.replication, {}, attributes.block_size,
                       call.caller.host, blocks_.random());
  }
  const bool nodes_may_be_coming =
      call.may_wait && request.excluded().empty() && call.now - started_ < settings_.stale_after;
  return Error(nodes_may_be_coming ? ErrorKind::kRetriable : ErrorKind::kIo,
               "cannot add a block to {}: {}", request.path(), candidates.status());
}

auto Namesystem::AbandonBlock(const Call& call, const pb::AbandonBlockRequest& request)
    -> Result<pb::NoFields> {
  ASSIGN_OR_RETURN(const Writing file,
                   CheckLease(call, request.path(), request.file_id(), request.client_name()));
  // Otherwise it is gone already.
  if (Names(&request.block(), metadata_->blocks(), file.last_block)) {
    if (metadata_->blocks()[file.last_block].length > 0) {
      return Error(ErrorKind::kIo, "blk_{} of {} has data, and cannot be abandoned",
                   request.block().block_id(), request.path());
    }
    pb::NamespaceEdit edit = MakeWriteEdit(WriteEdit::ABANDON_BLOCK, file.id);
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
  blocks_.FinishWrite(file->last_block, call.now);
  Heal(call.now);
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
         (request.has_last() ? Names(&request.last(), blocks, file.contents) &&
                                   request.last().num_bytes() == blocks[file.contents].length
                             : file.contents == kNone);
}

auto Namesystem::Fsync(const Call& call, const pb::FsyncRequest& request) -> Result<pb::NoFields> {
  ASSIGN_OR_RETURN(const Writing file,
                   CheckLease(call, request.path(), request.file_id(), request.client_name()));
  if (file.last_block == kNone) return pb::NoFields();
  // The file's blocks are logged already. The news is a greater length, or that the last block
  // must never be taken for empty.
  const int64_t known = metadata_->blocks()[file.last_block].length;
  const int64_t length = std::max(known, request.last_block_length());
  if (length > known || (known == 0 && !file.flushed)) {
    RETURN_IF_ERROR(CheckBlockLength(file, request.path(), length));
    pb::NamespaceEdit edit = MakeWriteEdit(WriteEdit::SYNC_LENGTH, file.id, length);
    RETURN_IF_ERROR(Commit(call, edit));
  }
  return pb::NoFields();
}

auto Namesystem::GetAdditionalDataNode(const Call& call,
                                       const pb::GetAdditionalDataNodeRequest& request)
    -> Result<pb::AddBlockResponse> {
  ASSIGN_OR_RETURN(const Writing file,
                   CheckLeaseOfBlock(call, request.block().block_id(), request.client_name()));
  const NodeList existing = FindNodes(request.existing());
  NodeList excluded = FindNodes(request.excluded());
  excluded.insert(excluded.end(), existing.begin(), existing.end());
  for (const WriteTarget& target : blocks_.TargetsOf(file.last_block)) {
    excluded.push_back(target.node);
  }
  for (const BadReplica* bad : blocks_.BadReplicasOf(file.last_block))
    excluded.push_back(bad->node);
  const int64_t bytes = metadata_->tree().AttributesOf(file.inode).block_size;
  const NodeList added =
      ChooseNodes(FindCandidates(blocks_.nodes(), bytes, excluded, call.now).value_or(NodeList()),
                  request.count(), existing, bytes, call.caller.host, blocks_.random());

  pb::AddBlockResponse response;
  pb::LocatedBlock& located = *response.mutable_block();
  DescribeBlock(file.last_block, StartOfLastBlock(*metadata_, file.inode), {}, located);
  *located.mutable_block() = request.block();
  // After a restart, some of them may not have registered yet.
  for (const pb::DataNodeInfo& node : request.existing()) {
    AddLocation(node.id().uuid(), located) = node;
  }
  for (DataNode* node : added) {
    node->was_given_blocks = true;
    node->Describe(AddLocation(node->id.uuid(), located));
  }
  return response;
}

auto Namesystem::UpdateBlockForPipeline(const Call& call,
                                        const pb::UpdateBlockForPipelineRequest& request)
    -> Result<pb::AddBlockResponse> {
  ASSIGN_OR_RETURN(const Writing file,
                   CheckLeaseOfBlock(call, request.block().block_id(), request.client_name()));
  pb::AddBlockResponse response;
  pb::LocatedBlock& located = *response.mutable_block();
  DescribeBlock(file.last_block, StartOfLastBlock(*metadata_, file.inode), {}, located);
  located.mutable_block()->set_num_bytes(request.block().num_bytes());
  located.mutable_block()->set_generation_stamp(NewStamp(file.last_block, call.wall_millis));
  return response;
}

auto Namesystem::UpdatePipeline(const Call& call, const pb::UpdatePipelineRequest& request)
    -> Result<pb::NoFields> {
  if (IsRetry(call)) return pb::NoFields();
  ASSIGN_OR_RETURN(const Writing file,
                   CheckLeaseOfBlock(call, request.old_block().block_id(), request.client_name()));
  const Block& block = metadata_->blocks()[file.last_block];
  const int64_t stamp = request.new_block().generation_stamp();
  if (request.new_block().block_id() != block.id || stamp <= block.generation_stamp ||
      stamp > metadata_->counters().generation_stamp) {
    return Error(ErrorKind::kIo,
                 "blk_{} has the generation stamp {} and cannot take {}; get a new one with "
                 "updateBlockForPipeline",
                 block.id, block.generation_stamp, stamp);
  }
  const int64_t length = std::max<int64_t>(block.length, request.new_block().num_bytes());
  RETURN_IF_ERROR(CheckBlockLength(file, metadata_->tree().PathOf(file.inode), length));
  pb::NamespaceEdit edit = MakeWriteEdit(WriteEdit::RESTAMP, file.id, length);
  edit.mutable_write()->set_generation_stamp(stamp);
  RETURN_IF_ERROR(Commit(call, edit));

  NodeList pipeline;
  for (const pb::DataNodeId& id : request.nodes()) {
    if (DataNode* node = blocks_.nodes().Find(id.uuid())) pipeline.push_back(node);
  }
  blocks_.SetPipeline(file.last_block, pipeline);
  return pb::NoFields();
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

}  // namespace tusk::namenode
