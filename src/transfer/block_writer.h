#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "transfer/pipeline.h"

namespace tusk::transfer {

struct PipelineFault {
  pb::DataNodeInfo node;  // The one to blame.
  absl::Status cause;     // Names it.
};

// Also hangs up, which makes the other nodes let go of their replicas.
PipelineFault FaultOf(Pipeline&& broken, const absl::Status& failure);

// How far a block had come when its pipeline broke.
struct WriteProgress {
  int64_t acked = 0;
  int64_t sent = 0;
  bool closing = false;  // All data was acknowledged, and only the end of the block was not.
};

// Cuts one block into packets and sends them down an open pipeline. It has no thread: it collects
// acknowledgements between sends. Every packet is kept until all nodes have acknowledged it, and is
// sent again if the pipeline has to be mended. Not thread-safe. An error is final.
class BlockWriter {
 public:
  // Opens a pipeline in place of the broken one, whose nodes hold all that was acknowledged. If the
  // block was closing, they have finalized it. Its error is the writer's.
  using Mender = std::function<absl::StatusOr<Pipeline>(const PipelineFault& fault,
                                                        const WriteProgress& progress)>;

  // The nodes already hold `length` bytes. Without a mender, the first fault is final.
  BlockWriter(Pipeline pipeline, ChunkChecksum checksum, int64_t packet_bytes, int64_t length = 0,
              Mender mend = nullptr);

  absl::Status Write(std::string_view data);
  // Returns once every node has all that was written: with `sync`, on disk.
  absl::Status Flush(bool sync);
  // Returns once every node has the whole block on disk.
  absl::Status Finish();
  // Stops an idle pipeline from timing out. Never waits: a fault is left for the next call to mend.
  void KeepAlive();

  // All that the block holds, sent or not.
  int64_t length() const { return length_; }
  // Of use after an error only if there is no mender.
  const Pipeline& pipeline() const { return pipeline_; }

 private:
  struct Outgoing {
    Packet packet;
    PacketBuffer buffer;  // Data, then room for its checksums.
  };

  std::span<char> FillingSpace();
  size_t FillingCapacity() const;
  void SendFilled(bool sync);
  void Send(Outgoing outgoing);
  void Transmit(const Packet& packet);
  // Takes the acknowledgements that have come, and waits until at most `limit` are due.
  absl::Status CollectAcks(size_t limit);
  // Likewise, mending the pipeline as often as it takes.
  absl::Status AwaitAcks(size_t limit);
  absl::Status Mend();

  Pipeline pipeline_;
  absl::Status fault_;  // Of `pipeline_`, which is not used again until it is mended.
  const Mender mend_;
  const ChunkChecksum checksum_;
  const size_t packet_bytes_;
  const size_t window_;  // In packets.
  int64_t length_;
  WriteProgress progress_;
  int64_t next_seqno_ = 0;
  PacketBuffer filling_;  // The last `filled_` bytes of the block.
  size_t filled_ = 0;
  std::deque<Outgoing> unacked_;
  std::vector<PacketBuffer> spare_;
};

}  // namespace tusk::transfer
