#include "transfer/block_calls.h"

namespace tusk::transfer {
namespace {

absl::StatusOr<pb::BlockOpResponse> Call(const pb::DataNodeInfo& node,
                                         const ConnectOptions& options, Operation operation,
                                         const google::protobuf::MessageLite& request) {
  ASSIGN_OR_RETURN(Socket socket, SendRequest(node, options, operation, request));
  pb::BlockOpResponse response;
  RETURN_IF_ERROR(socket.ReadDelimited(response));
  RETURN_IF_ERROR(FromTransferStatus(response.status(), response.message()));
  return response;
}

}  // namespace

absl::Status TransferBlock(const pb::DataNodeInfo& source,
                           const std::vector<pb::DataNodeInfo>& targets,
                           const pb::LocatedBlock& block, const std::string& client_name,
                           const ConnectOptions& options) {
  pb::TransferBlockRequest request;
  *request.mutable_header() = MakeHeader(block, client_name);
  request.mutable_targets()->Assign(targets.begin(), targets.end());
  request.mutable_target_storage_types()->Resize(request.targets_size(), pb::STORAGE_DISK);
  return Call(source, options, Operation::kTransferBlock, request).status();
}

absl::StatusOr<pb::BlockChecksum> FetchBlockChecksum(const pb::DataNodeInfo& node,
                                                     const pb::LocatedBlock& block,
                                                     pb::BlockChecksumOptions::Type type,
                                                     const ConnectOptions& options) {
  pb::BlockChecksumRequest request;
  *request.mutable_header() = MakeHeader(block, /*client_name=*/"").base();
  request.mutable_options()->set_type(type);
  ASSIGN_OR_RETURN(const pb::BlockOpResponse response,
                   Call(node, options, Operation::kBlockChecksum, request));
  if (!response.has_checksum()) {
    return Error(ErrorKind::kCorrupt, "{} answered without the checksum of {}",
                 TransferAddress(node).ToString(), BlockName(block.block().block_id()));
  }
  return response.checksum();
}

}  // namespace tusk::transfer
