#include "datanode/scanner.h"

#include <algorithm>
#include <cstdlib>

namespace tusk::datanode {
namespace {

constexpr Duration kIdleRest = 1s;
constexpr Duration kPlanInterval = 10min;
constexpr int64_t kPieceBytes = kMiB;
// A small replica costs seeks, whatever its size.
constexpr int64_t kMinChargedBytes = 64 * kKiB;

}  // namespace

Duration VolumeScanner::Step() {
  if (!volume_.in_service()) {
    // Open files would keep the disk from being unmounted.
    routine_.reset();
    suspect_.reset();
    rest_of_pass_.clear();
    return kIdleRest;
  }
  const int64_t rate = options_.bytes_per_second;
  const int64_t piece_bytes = rate > 0 ? std::min(rate, kPieceBytes) : kPieceBytes;
  const auto rest_after = [&](int64_t bytes) {
    const int64_t charged = std::max(bytes, std::min(piece_bytes, kMinChargedBytes));
    return rate > 0 ? Duration(1s) * charged / rate : Duration();
  };

  if (suspect_) return rest_after(Advance(suspect_, piece_bytes));
  if (const std::optional<int64_t> block_id = volume_.TakeSuspect()) {
    Begin(*block_id, suspect_);
    return rest_after(Advance(suspect_, piece_bytes));
  }
  if (!routine_) {
    if (rest_of_pass_.empty()) PlanPassIfDue();
    if (rest_of_pass_.empty()) return kIdleRest;
    Begin(rest_of_pass_.back().block_id, routine_);
    rest_of_pass_.pop_back();
  }
  return rest_after(Advance(routine_, piece_bytes));
}

void VolumeScanner::PlanPassIfDue() {
  if (options_.period < 0s || options_.bytes_per_second == 0) return;
  if (last_plan_ && clock_.Now() - *last_plan_ < std::min(options_.period, kPlanInterval)) return;
  last_plan_ = clock_.Now();
  rest_of_pass_ = log_.Load(store_.BlockIds(&volume_));
  // A time far ahead is that of a clock that was wrong.
  std::erase_if(rest_of_pass_, [&, now = clock_.WallMillis()](const ScanLog::Entry& entry) {
    return std::abs(now - entry.verified_millis) < ToMillis(options_.period);
  });
  std::ranges::sort(rest_of_pass_, std::greater(), [](const ScanLog::Entry& entry) {
    return std::pair(entry.verified_millis, entry.block_id);
  });
}

void VolumeScanner::Begin(int64_t block_id, std::optional<Scan>& scan) {
  const std::optional<Replica> replica = store_.Find(block_id);
  if (!replica || !replica->finalized() || replica->volume != &volume_) return;
  absl::StatusOr<OpenReplica> open = store_.Open(block_id);
  if (!open.ok()) return Conclude(*replica, open.status());
  if (open->replica.owner == replica->owner) scan = Scan{.open = *std::move(open)};
}

int64_t VolumeScanner::Advance(std::optional<Scan>& scan, int64_t piece_bytes) {
  if (!scan) return 0;
  const absl::StatusOr<transfer::Packet> piece =
      scan->open.ReadVerified(scan->offset, piece_bytes, buffer_);
  const int64_t bytes = piece.ok() ? std::ssize(piece->data) : piece_bytes;
  scan->offset += bytes;
  if (!piece.ok() || scan->offset == scan->open.replica.length) {
    Conclude(scan->open.replica, piece.status());
    scan.reset();
  }
  return bytes;
}

void VolumeScanner::Conclude(const Replica& replica, const absl::Status& result) {
  if (!result.ok() && !store_.ConfirmDamage(replica, result)) return;
  // A damaged replica stays due, so that a NameNode that has restarted hears of it again.
  const int64_t millis = result.ok() ? clock_.WallMillis() : 0;
  volume_.Watch(log_.Append({replica.block_id, millis})).IgnoreError();
}

}  // namespace tusk::datanode
