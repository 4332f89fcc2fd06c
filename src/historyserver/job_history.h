#pragma once

#include <string>

#include "historyserver/record_store.h"
#include "proto/job_history.pb.h"

namespace tusk::historyserver {

// The records of finished MapReduce jobs. Anyone may list them; only a job's owner and the
// administrator may read or replace one. Not thread-safe.
class JobHistory {
 public:
  JobHistory(RecordStore& store, std::string administrator)
      : store_(store), administrator_(std::move(administrator)) {}

  absl::Status Put(const std::string& user, pb::JobRecord record, int64_t now_millis);
  absl::StatusOr<pb::JobRecord> Get(const std::string& user,
                                    const pb::GetJobRequest& request) const;
  // Without counters, tasks or settings. The oldest first.
  pb::JobRecords List() const;

 private:
  absl::Status CheckOwner(const std::string& user, const pb::JobRecord& record) const;

  RecordStore& store_;
  const std::string administrator_;
};

}  // namespace tusk::historyserver
