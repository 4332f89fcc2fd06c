#pragma once

#include <optional>
#include <vector>

#include "common/clock.h"
#include "datanode/replica_store.h"
#include "datanode/scan_log.h"

namespace tusk::datanode {

struct ScannerOptions {
  Duration period{};             // Negative to verify only suspects.
  int64_t bytes_per_second = 0;  // Likewise if 0.
};

// Verifies one volume's finalized replicas, so that damage to data that nobody reads is found while
// other replicas are still good. It works in passes over those that are due, the longest unverified
// first, and breaks off for suspects. It has no thread. Not thread-safe.
class VolumeScanner {
 public:
  VolumeScanner(ReplicaStore& store, Volume& volume, const Clock& clock, ScannerOptions options)
      : store_(store), volume_(volume), clock_(clock), options_(options), log_(volume) {}

  // Verifies a piece of one replica, if any is due. Returns how long to rest before the next step.
  Duration Step();

 private:
  struct Scan {
    OpenReplica open;
    int64_t offset = 0;
  };

  void PlanPassIfDue();
  // Leaves `scan` empty if there is nothing to read.
  void Begin(int64_t block_id, std::optional<Scan>& scan);
  // Returns the bytes read. Empties `scan` when it ends.
  int64_t Advance(std::optional<Scan>& scan, int64_t piece_bytes);
  void Conclude(const Replica& replica, const absl::Status& result);

  ReplicaStore& store_;
  Volume& volume_;
  const Clock& clock_;
  const ScannerOptions options_;
  ScanLog log_;

  std::optional<MonoTime> last_plan_;
  std::vector<ScanLog::Entry> rest_of_pass_;  // Taken from the back.
  std::optional<Scan> routine_;
  std::optional<Scan> suspect_;
  transfer::PacketBuffer buffer_;
};

}  // namespace tusk::datanode
