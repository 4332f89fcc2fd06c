#include "fs/hdfs/open_file.h"

#include <algorithm>
#include <thread>

#include "common/keys/file_client.h"
#include "common/log.h"
#include "transfer/block_calls.h"

namespace tusk::fs::hdfs {
namespace {

using transfer::Pipeline;
using transfer::PipelineFault;
using transfer::WriteProgress;

// After this, a node that failed may be back.
constexpr Duration kExclusionTime = 10min;
constexpr size_t kReplacementAttempts = 3;
// A survivor that copies a replica says nothing until it has finished.
constexpr int64_t kSlowestCopyBytesPerSecond = kMiB;

const std::string& UuidOf(const pb::DataNodeInfo& node) { return node.id().uuid(); }

}  // namespace

OpenFile::OpenFile(Client& client, std::string path, const pb::HdfsFileStatus& status,
                   transfer::ChunkChecksum checksum)
    : client_(client),
      path_(std::move(path)),
      file_id_(status.file_id()),
      block_size_(status.block_size()),
      checksum_(checksum) {}

template <typename Request>
Request OpenFile::RequestOnFile() const {
  Request request;
  request.set_path(path_);
  request.set_client_name(client_.name());
  request.set_file_id(file_id_);
  return request;
}

absl::Status OpenFile::Persist(const std::function<absl::Status()>& call) const {
  const MonoTime give_up =
      RealClock().Now() + client_.configuration().Get(keys::kNameNodeRetryWindow);
  for (Duration pause = 1ms;; pause = std::min<Duration>(2 * pause, 1s)) {
    absl::Status status = call();
    const bool may_pass =
        Is(status, ErrorKind::kNotReplicatedYet) || Is(status, ErrorKind::kSafeMode);
    if (!may_pass || RealClock().Now() >= give_up) return status;
    std::this_thread::sleep_for(pause);
  }
}

template <typename Request, typename Response>
absl::StatusOr<Response> OpenFile::Call(const rpc::Method<Request, Response>& method,
                                        const Request& request) const {
  Response response;
  RETURN_IF_ERROR(Persist([&]() -> absl::Status {
    ASSIGN_OR_RETURN(response, client_.Call(method, request));
    return absl::OkStatus();
  }));
  return response;
}

absl::StatusOr<Pipeline> OpenFile::AddBlock() {
  std::vector<absl::Status> failures;
  while (std::ssize(failures) <= client_.configuration().Get(keys::kBlockWriteRetries)) {
    absl::StatusOr<pb::LocatedBlock> block = AllocateBlock();
    if (!block.ok() && failures.empty() && !excluded_.empty()) {
      // The nodes that failed in earlier blocks may be all that there are, and be back.
      excluded_.clear();
      block = AllocateBlock();
    }
    if (!block.ok() && failures.empty()) return block.status();
    if (!block.ok()) {
      return Error(KindOf(block.status()), "{}; {}", fmt::join(failures, "; "), block.status());
    }
    Adopt(*block);
    Pipeline pipeline(nodes_, client_.connect_options());
    const absl::Status opened =
        pipeline.Open(MakeWriteRequest(*block, pb::WriteBlockRequest::CREATE));
    if (opened.ok()) {
      last_ = *std::move(block);
      flush_noted_ = false;
      return pipeline;
    }
    const PipelineFault fault = transfer::FaultOf(std::move(pipeline), opened);
    failures.push_back(fault.cause);
    Exclude(fault.node);
    auto abandon = RequestOnFile<pb::AbandonBlockRequest>();
    *abandon.mutable_block() = block->block();
    RETURN_IF_ERROR(Call(client_namenode::kAbandonBlock, abandon).status());
  }
  return Error(ErrorKind::kIo, "{}; start those DataNodes, or see their logs",
               fmt::join(failures, "; "));
}

absl::StatusOr<Pipeline> OpenFile::ReopenBlock(const pb::LocatedBlock& block) {
  if (block.locations().empty()) {
    return Error(ErrorKind::kBlockMissing, "no live DataNode has its last block, {}; start them",
                 transfer::BlockName(block.block().block_id()));
  }
  last_ = block;
  Adopt(block);
  const int64_t length = block.block().num_bytes();
  return Reopen(pb::WriteBlockRequest::APPEND, {.acked = length, .sent = length}, std::nullopt);
}

absl::StatusOr<Pipeline> OpenFile::Mend(const PipelineFault& fault, const WriteProgress& progress) {
  last_->mutable_block()->set_num_bytes(progress.acked);
  return Reopen(progress.closing ? pb::WriteBlockRequest::CLOSE_RECOVERY
                                 : pb::WriteBlockRequest::STREAMING_RECOVERY,
                progress, fault);
}

absl::Status OpenFile::NoteFlush(int64_t block_length) {
  if (std::exchange(flush_noted_, true)) return absl::OkStatus();
  auto request = RequestOnFile<pb::FsyncRequest>();
  request.set_last_block_length(block_length);
  return Call(client_namenode::kFsync, request).status();
}

absl::Status OpenFile::Complete() {
  auto request = RequestOnFile<pb::CompleteRequest>();
  if (last_) *request.mutable_last() = last_->block();
  return Persist([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const pb::BoolResponse closed,
                     client_.Call(client_namenode::kComplete, request));
    if (closed.result()) return absl::OkStatus();
    return Error(ErrorKind::kNotReplicatedYet,
                 "too few DataNodes have reported its blocks; check that they are running and "
                 "can reach the NameNode");
  });
}

absl::StatusOr<pb::LocatedBlock> OpenFile::AllocateBlock() {
  auto request = RequestOnFile<pb::AddBlockRequest>();
  if (last_) *request.mutable_previous() = last_->block();
  ListExcluded(*request.mutable_excluded());
  ASSIGN_OR_RETURN(pb::AddBlockResponse response, Call(client_namenode::kAddBlock, request));
  if (response.block().locations().empty()) {
    return Error(ErrorKind::kIo, "the NameNode named no DataNode");
  }
  return std::move(*response.mutable_block());
}

void OpenFile::Adopt(const pb::LocatedBlock& block) {
  nodes_.assign(block.locations().begin(), block.locations().end());
  for (int i = 0; i < std::min(block.locations_size(), block.storage_ids_size()); ++i) {
    storage_ids_[UuidOf(block.locations(i))] = block.storage_ids(i);
  }
}

void OpenFile::Exclude(const pb::DataNodeInfo& node) {
  excluded_.push_back({.node = node, .until = RealClock().Now() + kExclusionTime});
  std::erase_if(nodes_, [&](const pb::DataNodeInfo& n) { return UuidOf(n) == UuidOf(node); });
}

void OpenFile::ListExcluded(google::protobuf::RepeatedPtrField<pb::DataNodeInfo>& nodes) {
  std::erase_if(excluded_, [](const Exclusion& e) { return e.until < RealClock().Now(); });
  for (const Exclusion& exclusion : excluded_) *nodes.Add() = exclusion.node;
}

pb::WriteBlockRequest OpenFile::MakeWriteRequest(const pb::LocatedBlock& block, Stage stage) const {
  pb::WriteBlockRequest request;
  *request.mutable_header() = transfer::MakeHeader(block, client_.name());
  request.mutable_header()->mutable_base()->mutable_block()->set_num_bytes(block_size_);
  request.set_stage(stage);
  request.set_min_bytes_received(0);
  request.set_max_bytes_received(0);
  request.set_latest_generation_stamp(0);
  *request.mutable_checksum() = checksum_.ToSpec();
  return request;
}

absl::StatusOr<Pipeline> OpenFile::Reopen(Stage stage, const WriteProgress& progress,
                                          std::optional<PipelineFault> fault) {
  // A block that only has to be closed is copied by the NameNode afterwards.
  const bool replace =
      !progress.closing && client_.configuration().Get(keys::kReplaceFailedDataNodes);
  while (true) {
    if (fault) {
      Exclude(fault->node);
      if (nodes_.empty()) {
        return Error(ErrorKind::kIo,
                     "{}, and no other has the block; start the DataNodes and write it again",
                     fault->cause);
      }
      if (replace) AddReplacement();
      LogWarning("writing {} goes on with {} DataNodes: {}", path_, nodes_.size(), fault->cause);
    }
    ASSIGN_OR_RETURN(const pb::LocatedBlock stamped, TakeNewStamp());
    *last_->mutable_token() = stamped.token();
    pb::WriteBlockRequest request = MakeWriteRequest(*last_, stage);
    request.set_min_bytes_received(progress.acked);
    request.set_max_bytes_received(progress.sent);
    request.set_latest_generation_stamp(stamped.block().generation_stamp());
    Pipeline pipeline(nodes_, client_.connect_options());
    const absl::Status opened = pipeline.Open(std::move(request));
    if (opened.ok()) {
      RETURN_IF_ERROR(RecordPipeline(stamped));
      return pipeline;
    }
    fault = transfer::FaultOf(std::move(pipeline), opened);
    if (stage == pb::WriteBlockRequest::APPEND) stage = pb::WriteBlockRequest::APPEND_RECOVERY;
  }
}

// A copy that fails does not show which end is at fault, so each attempt changes both.
void OpenFile::AddReplacement() {
  auto request = RequestOnFile<pb::GetAdditionalDataNodeRequest>();
  *request.mutable_block() = last_->block();
  request.set_count(1);
  ListExcluded(*request.mutable_excluded());
  for (const pb::DataNodeInfo& node : nodes_) {
    *request.add_existing() = node;
    request.add_existing_storage_ids(storage_ids_[UuidOf(node)]);
  }
  transfer::ConnectOptions options = client_.connect_options();
  options.timeout += last_->block().num_bytes() / kSlowestCopyBytesPerSecond * 1s;

  for (size_t attempt = 0; attempt < kReplacementAttempts; ++attempt) {
    const auto response = client_.Call(client_namenode::kGetAdditionalDataNode, request);
    if (!response.ok()) return;
    const pb::LocatedBlock& widened = response->block();
    const auto added = std::ranges::find_if(widened.locations(), [&](const auto& node) {
      return std::ranges::find(nodes_, UuidOf(node), UuidOf) == nodes_.end();
    });
    if (added == widened.locations().end()) return;
    *last_->mutable_token() = widened.token();
    const pb::DataNodeInfo& source = nodes_[attempt % nodes_.size()];
    if (transfer::TransferBlock(source, {*added}, *last_, client_.name(), options).ok()) {
      return Adopt(widened);
    }
    *request.add_excluded() = *added;
  }
}

absl::StatusOr<pb::LocatedBlock> OpenFile::TakeNewStamp() {
  pb::UpdateBlockForPipelineRequest request;
  *request.mutable_block() = last_->block();
  request.set_client_name(client_.name());
  ASSIGN_OR_RETURN(pb::AddBlockResponse response,
                   Call(client_namenode::kUpdateBlockForPipeline, request));
  return std::move(*response.mutable_block());
}

absl::Status OpenFile::RecordPipeline(const pb::LocatedBlock& stamped) {
  pb::UpdatePipelineRequest request;
  request.set_client_name(client_.name());
  *request.mutable_old_block() = last_->block();
  last_->mutable_block()->set_generation_stamp(stamped.block().generation_stamp());
  *request.mutable_new_block() = last_->block();
  for (const pb::DataNodeInfo& node : nodes_) {
    *request.add_nodes() = node.id();
    request.add_storage_ids(storage_ids_[UuidOf(node)]);
  }
  return Call(client_namenode::kUpdatePipeline, request).status();
}

}  // namespace tusk::fs::hdfs
