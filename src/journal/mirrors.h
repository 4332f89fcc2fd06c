#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "journal/local_journal.h"
#include "journal/log_folder.h"

namespace tusk::journal {

class CatchUp;

// One log, kept whole in each of some folders. Thread-safe.
//
// A batch is written to all the folders in service at once. One that fails or hangs is dropped,
// unless it is the last, and is brought level and taken back when it works again. Whenever the
// folders in service change, they start a new epoch before anything more is committed. So every
// copy that has the newest epoch has every committed record.
class Mirrors {
 public:
  Mirrors(Disk& disk, const std::vector<std::filesystem::path>& parents, std::string_view name,
          LocalJournalOptions options);
  ~Mirrors();

  // Locks the folders, finds the newest copy and repairs the others from it. Comes first.
  absl::Status Open(bool may_format);

  // Starts a writer's epoch. After a failed write, it first finds out where the log ends.
  absl::StatusOr<Epoch> StartWriting();
  // After a failure, fails until StartWriting.
  absl::Status WriteAndSync(BatchBuilder& batch);
  TxId last() const;

  // Calls `read` on one folder after another until it succeeds, and then drops those where it
  // failed. It is given `sink` in a wrapper: an error from there ends the attempts.
  absl::Status Read(const RecordSink& sink,
                    absl::FunctionRef<absl::Status(const LogFolder&, const RecordSink&)> read);

  // As in Log.
  absl::Status WriteSnapshot(TxId id, const RecordSource& produce);
  absl::StatusOr<TxId> Roll();
  absl::Status PurgeBefore(TxId id);
  std::vector<std::string> Faults() const;

 private:
  struct Mirror;
  using Failures = std::vector<std::pair<Mirror*, absl::Status>>;

  std::vector<Mirror*> InService() const;
  // False, and nothing changes, if it is the last in service.
  bool Drop(Mirror& mirror, const absl::Status& cause);
  // Drops those that failed if `another_worked`, and otherwise returns their error.
  absl::Status Resolve(const Failures& failures, bool another_worked);

  // Readies a folder that is out of service to be filled from the log whose lineage is given.
  absl::Status Prepare(Mirror& mirror, const Lineage& lineage, TxId newest_segment);
  void Tend(Mirror& mirror);
  absl::Status Rejoin(Mirror& mirror);
  // False if `catch_up` has too much left to do while commits wait.
  absl::StatusOr<bool> TryToJoin(Mirror& mirror, const Mirror& source, CatchUp& catch_up);

  // These need `writing_`.
  absl::Status InParallel(absl::FunctionRef<absl::Status(Mirror&)> step);
  absl::Status StartSegment();
  absl::Status StartEpoch();
  // Starts an epoch without the folders that have been dropped, if there are any.
  absl::Status Regroup();

  const LocalJournalOptions options_;
  std::vector<std::unique_ptr<Mirror>> mirrors_;

  std::mutex snapshots_;  // Held while snapshots are added or files purged. Taken first.

  mutable std::mutex writing_;  // Guards those below, and the mirrors' segments.
  Lineage lineage_;
  FileHeader segment_;  // Its id is 0 until StartWriting.
  int64_t segment_bytes_ = 0;
  TxId last_ = 0;
  absl::Status failure_;

  mutable std::mutex service_;  // Guards the mirrors' faults. Never held while waiting for a disk.
};

}  // namespace tusk::journal
