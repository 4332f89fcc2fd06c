#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <absl/container/btree_map.h>

#include "common/rpc/service.h"

namespace tusk::namenode {

// The calls that changed the namespace in the last ten minutes or more, at four bytes a call. No
// result is kept, since only successes are here. Times are those of edits, so replaying the log
// rebuilds it exactly. Not thread-safe.
class RetryCache {
 public:
  using ClientId = decltype(rpc::CallId::client);
  // Each client's call numbers, sorted.
  using Calls = absl::btree_map<ClientId, std::vector<int32_t>>;

  void Add(const rpc::CallId& call, int64_t now_millis);
  bool Contains(const rpc::CallId& call, int64_t now_millis) const;

  // By the start of the few minutes in which they came.
  const absl::btree_map<int64_t, Calls>& periods() const { return periods_; }

 private:
  absl::btree_map<int64_t, Calls> periods_;
};

}  // namespace tusk::namenode
