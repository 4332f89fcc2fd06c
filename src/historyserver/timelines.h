#pragma once

#include <string>

#include "historyserver/record_store.h"
#include "proto/yarn_admin.pb.h"

namespace tusk::historyserver {

// The attempts and containers of finished applications of any kind. Only the administrator, as
// whom the ResourceManager runs, adds them. Anyone may list their reports; the rest is for the
// owner and the administrator. Not thread-safe.
class Timelines {
 public:
  Timelines(RecordStore& store, std::string administrator)
      : store_(store), administrator_(std::move(administrator)) {}

  absl::Status Put(const std::string& user, pb::ApplicationTimeline timeline, int64_t now_millis);
  absl::StatusOr<pb::ApplicationTimeline> Get(const std::string& user,
                                              const yarn::ApplicationId& id) const;
  pb::ApplicationTimelines List() const;

 private:
  RecordStore& store_;
  const std::string administrator_;
};

}  // namespace tusk::historyserver
