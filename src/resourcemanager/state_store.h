#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "common/disk.h"
#include "common/executor.h"
#include "journal/journal.h"
#include "proto/resourcemanager_storage.pb.h"
#include "yarn/records.h"

namespace tusk::resourcemanager {

// What a series of edits adds up to.
struct StoredState {
  void Apply(const pb::ResourceManagerEdit& edit);
  // The edits that build it.
  absl::Status Write(const journal::RecordSink& sink) const;

  std::map<yarn::ApplicationId, pb::StoredApplication> applications;
  std::map<std::string, pb::RegisterNodeManagerRequest> nodes;  // By UUID.
};

// The ResourceManager's log. Not thread-safe, but for the callbacks.
class StateStore {
 public:
  using Edits = std::vector<pb::ResourceManagerEdit>;

  static constexpr char kRole[] = "resourcemanager";
  static constexpr char kLogName[] = "applications";
  static constexpr int64_t kSnapshotBytes = 16 << 20;

  // Formats a folder that is missing or empty, and refuses one that holds anything else. The log is
  // cut short by a snapshot each time that it has grown by `snapshot_bytes`.
  static absl::StatusOr<std::unique_ptr<StateStore>> Open(Disk& disk,
                                                          const std::filesystem::path& folder,
                                                          StoredState& state,
                                                          int64_t snapshot_bytes = kSnapshotBytes);
  // Likewise, on a log whose writer this daemon has become.
  static absl::StatusOr<std::unique_ptr<StateStore>> Take(std::shared_ptr<journal::Log> log,
                                                          std::unique_ptr<journal::Writer> writer,
                                                          StoredState& state,
                                                          int64_t snapshot_bytes = kSnapshotBytes);

  // It rises with each opening.
  int64_t epoch() const { return writer_->epoch(); }
  journal::TxId last() const { return last_; }
  journal::Writer& writer() { return *writer_; }
  // `snapshot` gives the whole state after these edits, and is called only when one is due.
  void Append(const Edits& edits, const std::function<Edits()>& snapshot);
  // `done` hears once all edits so far would survive power loss. It must not block.
  void WhenCommitted(journal::Writer::Done done) { writer_->WhenCommitted(last_, std::move(done)); }

 private:
  absl::Status Load(StoredState& state);
  absl::Status Compact(journal::TxId id, const Edits& edits);

  int64_t snapshot_bytes_ = 0;
  int64_t bytes_ = 0;  // Since the last snapshot.
  journal::TxId last_ = 0;
  std::shared_ptr<journal::Log> log_;
  std::unique_ptr<journal::Writer> writer_;
  Executor compactor_;
};

}  // namespace tusk::resourcemanager
