#pragma once

#include <algorithm>
#include <utility>

#include "common/clock.h"

namespace tusk {

// Skips the time for which its owner was frozen or busy. It heard nobody then, and must not
// conclude that they all fell silent. Not thread-safe.
class AwakeClock {
 public:
  // It must be read more often than `longest_step`.
  explicit AwakeClock(Duration longest_step) : longest_step_(longest_step) {}

  MonoTime Read() {
    const MonoTime real = RealClock().Now();
    return awake_ += std::min<Duration>(real - std::exchange(last_read_, real), longest_step_);
  }

 private:
  const Duration longest_step_;
  MonoTime last_read_ = RealClock().Now();
  MonoTime awake_;
};

}  // namespace tusk
