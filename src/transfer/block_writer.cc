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

}  // namespace

BlockWriter::BlockWriter(Pipeline pipeline, ChunkChecksum checksum, int64_t packet_bytes)
    : pipeline_(std::move(pipeline)),
      checksum_(checksum),
      packet_bytes_(FitPacket(checksum, packet_bytes)),
      window_(std::clamp<size_t>(kWindowBytes / packet_bytes_, 2, kMaxWindowPackets)) {}

absl::Status BlockWriter::Write(std::string_view data) {
  while (!data.empty()) {
    const size_t count = data.copy(FillingSpace().data() + filled_, packet_bytes_ - filled_);
    data.remove_prefix(count);
    filled_ += count;
    length_ += static_cast<int64_t>(count);
    if (filled_ == packet_bytes_) {
      RETURN_IF_ERROR(SendFilled());
      RETURN_IF_ERROR(CollectAcks(window_ - 1));
      if (!spare_.empty()) {
        filling_ = std::move(spare_.back());
        spare_.pop_back();
      }
    }
  }
  return absl::OkStatus();
}

absl::Status BlockWriter::Finish() {
  if (filled_ > 0) RETURN_IF_ERROR(SendFilled());
  // No node may finalize its replica while another could still lack data.
  RETURN_IF_ERROR(CollectAcks(0));
  RETURN_IF_ERROR(Send({.packet = {.offset = length_, .seqno = next_seqno_++, .last = true}}));
  return CollectAcks(0);
}

absl::Status BlockWriter::KeepAlive() {
  RETURN_IF_ERROR(CollectAcks(unacked_.size()));
  if (!unacked_.empty()) return absl::OkStatus();
  return Send({.packet = {.seqno = kHeartbeatSeqno}});
}

std::span<char> BlockWriter::FillingSpace() {
  return filling_.Take(packet_bytes_ + checksum_.SumBytes(static_cast<int64_t>(packet_bytes_)));
}

absl::Status BlockWriter::SendFilled() {
  const auto size = static_cast<int64_t>(std::exchange(filled_, 0));
  char* const bytes = FillingSpace().data();
  const Packet packet{.offset = length_ - size,
                      .seqno = next_seqno_++,
                      .sums = std::string_view(bytes + size, checksum_.SumBytes(size)),
                      .data = std::string_view(bytes, size)};
  checksum_.Compute(packet.data, bytes + size);
  return Send({.packet = packet, .buffer = std::exchange(filling_, {})});
}

absl::Status BlockWriter::Send(Outgoing outgoing) {
  return pipeline_.Send(unacked_.emplace_back(std::move(outgoing)).packet);
}

absl::Status BlockWriter::CollectAcks(size_t limit) {
  while (!unacked_.empty() && (unacked_.size() > limit || pipeline_.HasAck())) {
    Outgoing& oldest = unacked_.front();
    RETURN_IF_ERROR(pipeline_.ReadAck(oldest.packet.seqno));
    if (!oldest.packet.data.empty()) spare_.push_back(std::move(oldest.buffer));
    unacked_.pop_front();
  }
  return absl::OkStatus();
}

}  // namespace tusk::transfer
