#pragma once

#include <filesystem>
#include <memory>
#include <random>

#include "common/clock.h"
#include "journal/quorum/chronicle.h"
#include "journal/quorum/member_store.h"

namespace tusk::journal {

// One JournalNode's part in one log. It only answers, and what it says is already durable. A store
// that is damaged is set aside; an empty one has no vote until a writer has filled it. Not
// thread-safe.
class Member {
 public:
  Member(Disk& disk, std::filesystem::path folder, uint64_t seed, int64_t segment_bytes = 32 * kMiB)
      : disk_(disk), folder_(std::move(folder)), segment_bytes_(segment_bytes), random_(seed) {}

  absl::StatusOr<pb::JournalResponse> Handle(const pb::JournalRequest& request, MonoTime now);

 private:
  struct Upload {
    uint64_t number = 0;
    int64_t records = 0;
    std::unique_ptr<SnapshotWriter> file;
  };

  absl::Status Open(MonoTime now);
  absl::Status Act(const pb::JournalRequest& request, MonoTime now, pb::JournalResponse& out);
  absl::Status Promise(const pb::JournalRequest::Promise& request, MonoTime now);
  absl::Status Append(const pb::JournalRequest::Append& request, MonoTime now,
                      pb::JournalResponse& out);
  absl::Status Fetch(const pb::JournalRequest::Fetch& request, pb::JournalResponse& out) const;
  absl::Status FetchSnapshot(const pb::JournalRequest::FetchSnapshot& request,
                             pb::JournalResponse& out) const;
  absl::Status PutSnapshot(const pb::JournalRequest::PutSnapshot& request,
                           const std::string& owner);
  absl::Status PurgeBefore(TxId id);

  const pb::JournalState& state() const { return store_->state(); }
  bool HasSnapshot(TxId id) const;
  // A change that keeps all the records, with the state for the caller to alter.
  pb::JournalChange Amendment() const;
  absl::Status Save(pb::JournalChange change);

  Disk& disk_;
  const std::filesystem::path folder_;
  const int64_t segment_bytes_;
  std::mt19937_64 random_;

  std::unique_ptr<MemberStore> store_;  // Null until opened, and after a failed write.
  Chronicle chronicle_;
  uint64_t incarnation_ = 0;
  TxId committed_ = 0;
  MonoTime writer_heard_;
  MonoTime lease_end_;
  Upload upload_;
};

}  // namespace tusk::journal
