#include "transfer/block_writer.h"

#include <algorithm>
#include <utility>

namespace tusk::transfer {
namespace {

constexpr size_t kWindowBytes = 8 * kMiB;
// Keeps the unread acknowledgements far below what a socket buffers.
constexpr size_t kMaxWindowPackets = 128;

// Whole chunks, which with their checksums stay under the protocol's limit.
size_t FitPacket(const ChunkChecksum& checksum, int64_t wanted) {
  while (wanted + checksum.SumBytes(wanted) > kMaxPacketBytes * 3 / 4) wanted /= 2;
  return std::max(checksum.RoundDown(wanted), checksum.chunk_bytes());
}

int64_t EndOf(const Packet& packet) { return packet.offset + std::ssize(packet.data); }

}  // namespace

PipelineFault FaultOf(Pipeline&& broken, const absl::Status& failure) {
  const Pipeline dropped = std::move(broken);
  const pb::DataNodeInfo& node = dropped.nodes()[dropped.failed_node()];
  return {.node = node, .cause = WithContext(failure, "DataNode {} failed", TransferAddress(node))};
}

BlockWriter::BlockWriter(Pipeline pipeline, ChunkChecksum checksum, int64_t packet_bytes,
                         int64_t length, Mender mend)
    : pipeline_(std::move(pipeline)),
      mend_(std::move(mend)),
      checksum_(checksum),
      packet_bytes_(FitPacket(checksum, packet_bytes)),
      window_(std::clamp<size_t>(kWindowBytes / packet_bytes_, 2, kMaxWindowPackets)),
      length_(length),
      progress_{.acked = length, .sent = length} {}

absl::Status BlockWriter::Write(std::string_view data) {
  while (!data.empty()) {
    if (filled_ == 0 && !spare_.empty()) {
      filling_ = std::move(spare_.back());
      spare_.pop_back();
    }
    const size_t capacity = FillingCapacity();
    const size_t count = data.copy(FillingSpace().data() + filled_, capacity - filled_);
    data.remove_prefix(count);
    filled_ += count;
    length_ += static_cast<int64_t>(count);
    if (filled_ == capacity) {
      SendFilled(/*sync=*/false);
      RETURN_IF_ERROR(AwaitAcks(window_ - 1));
    }
  }
  return absl::OkStatus();
}

absl::Status BlockWriter::Flush(bool sync) {
  if (length_ == progress_.sent) {
    if (sync) Send({.packet = {.offset = length_, .seqno = next_seqno_++, .sync = true}});
    return AwaitAcks(0);
  }
  // The next packet repeats a partial chunk, so that no node has to read it back to checksum it.
  const size_t partial = length_ - checksum_.RoundDown(length_);
  std::string repeated;
  if (partial <= filled_) repeated.assign(FillingSpace().data() + filled_ - partial, partial);
  SendFilled(sync);
  RETURN_IF_ERROR(AwaitAcks(0));
  length_ -= std::ssize(repeated);
  return Write(repeated);
}

absl::Status BlockWriter::Finish() {
  if (length_ > progress_.sent) SendFilled(/*sync=*/false);
  // No node may finalize its replica while another could still lack data.
  RETURN_IF_ERROR(AwaitAcks(0));
  progress_.closing = true;
  // Hadoop's DataNodes sync only when asked.
  Send({.packet = {.offset = length_, .seqno = next_seqno_++, .last = true, .sync = true}});
  return AwaitAcks(0);
}

void BlockWriter::KeepAlive() {
  if (fault_.ok()) fault_ = CollectAcks(unacked_.size());
  if (fault_.ok() && unacked_.empty()) Send({.packet = {.seqno = kHeartbeatSeqno}});
}

std::span<char> BlockWriter::FillingSpace() {
  return filling_.Take(packet_bytes_ + checksum_.SumBytes(static_cast<int64_t>(packet_bytes_)));
}

// A packet that starts inside a chunk, as after an append, must end with that chunk.
size_t BlockWriter::FillingCapacity() const {
  const int64_t start = length_ - static_cast<int64_t>(filled_);
  const size_t to_boundary = checksum_.RoundUp(start) - start;
  return to_boundary == 0 ? packet_bytes_ : to_boundary;
}

void BlockWriter::SendFilled(bool sync) {
  const auto size = static_cast<int64_t>(std::exchange(filled_, 0));
  char* const bytes = FillingSpace().data();
  const Packet packet{.offset = length_ - size,
                      .seqno = next_seqno_++,
                      .sync = sync,
                      .sums = std::string_view(bytes + size, checksum_.SumBytes(size)),
                      .data = std::string_view(bytes, size)};
  checksum_.Compute(packet.data, bytes + size);
  progress_.sent = length_;
  Send({.packet = packet, .buffer = std::exchange(filling_, {})});
}

void BlockWriter::Send(Outgoing outgoing) {
  unacked_.push_back(std::move(outgoing));
  if (fault_.ok()) Transmit(unacked_.back().packet);
}

void BlockWriter::Transmit(const Packet& packet) {
  fault_ = pipeline_.Send(packet);
  if (fault_.ok()) return;
  // The first node may have named a later one before it hung up.
  if (absl::Status answer = CollectAcks(unacked_.size()); !answer.ok()) fault_ = std::move(answer);
}

absl::Status BlockWriter::CollectAcks(size_t limit) {
  while (!unacked_.empty() && (unacked_.size() > limit || pipeline_.HasAck())) {
    Outgoing& oldest = unacked_.front();
    RETURN_IF_ERROR(pipeline_.ReadAck(oldest.packet.seqno));
    progress_.acked = std::max(progress_.acked, EndOf(oldest.packet));
    if (!oldest.packet.data.empty()) spare_.push_back(std::move(oldest.buffer));
    unacked_.pop_front();
  }
  return absl::OkStatus();
}

absl::Status BlockWriter::AwaitAcks(size_t limit) {
  while (true) {
    if (fault_.ok()) fault_ = CollectAcks(limit);
    if (fault_.ok() || mend_ == nullptr) return fault_;
    RETURN_IF_ERROR(Mend());
  }
}

absl::Status BlockWriter::Mend() {
  const PipelineFault fault = FaultOf(std::move(pipeline_), fault_);
  ASSIGN_OR_RETURN(pipeline_, mend_(fault, progress_));
  fault_ = absl::OkStatus();
  std::erase_if(unacked_, [](const Outgoing& outgoing) {
    return outgoing.packet.last || outgoing.packet.seqno == kHeartbeatSeqno;
  });
  for (size_t i = 0; fault_.ok() && i < unacked_.size(); ++i) Transmit(unacked_[i].packet);
  return absl::OkStatus();
}

}  // namespace tusk::transfer
