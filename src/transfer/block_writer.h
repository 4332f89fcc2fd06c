#pragma once

#include <deque>
#include <vector>

#include "transfer/pipeline.h"

namespace tusk::transfer {

// Cuts one block into packets and sends them down an open pipeline. It has no thread: it collects
// acknowledgements between sends. Every packet is kept until all nodes have acknowledged it, so
// after an error the unacknowledged ones are all that the surviving nodes can lack. Not
// thread-safe.
class BlockWriter {
 public:
  BlockWriter(Pipeline pipeline, ChunkChecksum checksum, int64_t packet_bytes);

  absl::Status Write(std::string_view data);
  // Returns once every node has the whole block on disk.
  absl::Status Finish();
  // Stops an idle pipeline from timing out. Does not wait for it.
  absl::Status KeepAlive();

  // All that Write has taken.
  int64_t length() const { return length_; }
  const Pipeline& pipeline() const { return pipeline_; }

 private:
  struct Outgoing {
    Packet packet;
    PacketBuffer buffer;  // Data, then room for its checksums.
  };

  std::span<char> FillingSpace();
  absl::Status SendFilled();
  absl::Status Send(Outgoing outgoing);
  // Takes the acknowledgements that have come, and waits until at most `limit` are due.
  absl::Status CollectAcks(size_t limit);

  Pipeline pipeline_;
  const ChunkChecksum checksum_;
  const size_t packet_bytes_;
  const size_t window_;  // In packets.
  int64_t length_ = 0;
  int64_t next_seqno_ = 0;
  PacketBuffer filling_;
  size_t filled_ = 0;
  std::deque<Outgoing> unacked_;
  std::vector<PacketBuffer> spare_;
};

}  // namespace tusk::transfer
