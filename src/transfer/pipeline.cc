#include "transfer/pipeline.h"

#include <utility>

namespace tusk::transfer {
namespace {

constexpr int64_t kFailureSeqno = -2;

// Stock clients compare this with their own text, which never has brackets.
std::string LinkName(const pb::DataNodeInfo& node) {
  return fmt::format("{}:{}", node.id().ip_address(), node.id().transfer_port());
}

pb::PipelineAck MakeAck(int64_t seqno, size_t successes) {
  pb::PipelineAck ack;
  ack.set_seqno(seqno);
  ack.mutable_replies()->Resize(static_cast<int>(successes), pb::TRANSFER_SUCCESS);
  return ack;
}

}  // namespace

Pipeline::Pipeline(std::vector<pb::DataNodeInfo> nodes, ConnectOptions options)
    : nodes_(std::move(nodes)), options_(std::move(options)) {
  TUSK_CHECK(!nodes_.empty());
  options_.timeout += options_.timeout / 12 * nodes_.size();
}

absl::Status Pipeline::Open(pb::WriteBlockRequest request) {
  request.mutable_targets()->Assign(nodes_.begin() + 1, nodes_.end());
  request.set_pipeline_size(nodes_.size());
  ASSIGN_OR_RETURN(socket_, SendRequest(nodes_.front(), options_, Operation::kWriteBlock, request));
  pb::BlockOpResponse response;
  RETURN_IF_ERROR(socket_->ReadDelimited(response));
  for (size_t i = 0; i < nodes_.size(); ++i) {
    if (LinkName(nodes_[i]) == response.first_bad_link()) failed_node_ = i;
  }
  return FromTransferStatus(response.status(), response.message());
}

absl::Status Pipeline::Send(const Packet& packet) { return WritePacket(*socket_, packet); }

absl::Status Pipeline::ReadAck(int64_t seqno) {
  pb::PipelineAck ack;
  RETURN_IF_ERROR(socket_->ReadDelimited(ack));
  for (int i = 0; i < ack.replies_size() && std::cmp_less(i, nodes_.size()); ++i) {
    if (ack.replies(i) == pb::TRANSFER_SUCCESS) continue;
    failed_node_ = i;
    return FromTransferStatus(ack.replies(i), ack.message());
  }
  if (ack.seqno() != seqno || std::cmp_not_equal(ack.replies_size(), nodes_.size())) {
    return Error(ErrorKind::kCorrupt,
                 "{} acknowledged packet {} for {} nodes, not packet {} for {}", socket_->peer(),
                 ack.seqno(), ack.replies_size(), seqno, nodes_.size());
  }
  return absl::OkStatus();
}

absl::Status WriteAck(Socket& upstream, int64_t seqno, size_t nodes) {
  return upstream.WriteDelimited(MakeAck(seqno, nodes));
}

absl::Status WriteFailedAck(Socket& upstream, size_t failed_node, const absl::Status& failure) {
  pb::PipelineAck ack = MakeAck(kFailureSeqno, failed_node);
  ack.add_replies(ToTransferStatus(failure));
  ack.set_message(std::string(MessageOf(failure)));
  return upstream.WriteDelimited(ack);
}

absl::Status WriteSetupResponse(Socket& upstream, const absl::Status& status,
                                const pb::DataNodeInfo* later_node) {
  pb::BlockOpResponse response = MakeResponse(status);
  response.set_first_bad_link(later_node == nullptr ? "" : LinkName(*later_node));
  return upstream.WriteDelimited(response);
}

}  // namespace tusk::transfer
