// The quorum's times. Safety rests on none of them.
#pragma once

#include "common/clock.h"

namespace tusk::journal {

inline constexpr Duration kHeartbeatEvery = 100ms;
// After this much silence, a standby checks whether the writer's process still listens.
inline constexpr Duration kQuietAfter = 300ms;
// After this much, members give their promise to another.
inline constexpr Duration kLease = 3s;
// A candidate has this long to begin writing before members listen to its rival.
inline constexpr Duration kCandidateLease = 500ms;
inline constexpr Duration kQuorumCallTimeout = 2s;
// A writer that has not heard from a majority for this long gives up.
inline constexpr Duration kMajorityPatience = 10s;

}  // namespace tusk::journal
