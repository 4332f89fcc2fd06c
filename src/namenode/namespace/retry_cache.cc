#include "namenode/namespace/retry_cache.h"

#include <algorithm>

#include "common/clock.h"

namespace tusk::namenode {
namespace {

constexpr int64_t kPeriodMillis = ToMillis(5min);
constexpr int64_t kKeepMillis = ToMillis(10min);

bool HasExpired(int64_t period_start, int64_t now_millis) {
  return now_millis - period_start > kPeriodMillis + kKeepMillis;
}

}  // namespace

void RetryCache::Add(const rpc::CallId& call, int64_t now_millis) {
  while (!periods_.empty() && HasExpired(periods_.begin()->first, now_millis)) {
    periods_.erase(periods_.begin());
  }
  std::vector<int32_t>& numbers = periods_[now_millis - now_millis % kPeriodMillis][call.client];
  const bool is_newest = numbers.empty() || numbers.back() < call.number;
  numbers.insert(is_newest ? numbers.end() : std::ranges::upper_bound(numbers, call.number),
                 call.number);
}

bool RetryCache::Contains(const rpc::CallId& call, int64_t now_millis) const {
  return std::ranges::any_of(periods_, [&](const auto& period) {
    const auto& [start, calls] = period;
    const auto client = calls.find(call.client);
    return client != calls.end() && !HasExpired(start, now_millis) &&
           std::ranges::binary_search(client->second, call.number);
  });
}

}  // namespace tusk::namenode
