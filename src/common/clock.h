#pragma once

#include <chrono>
#include <cstdint>

namespace tusk {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""min;
using std::chrono_literals::operator""h;

using Duration = std::chrono::nanoseconds;
using MonoTime = std::chrono::steady_clock::time_point;

constexpr int64_t ToMillis(Duration duration) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(duration).count();
}

// The source of time for a daemon's shell, which hands it to the logic as `now`.
class Clock {
 public:
  virtual ~Clock() = default;

  // For timeouts and intervals. Never goes back.
  virtual MonoTime Now() const = 0;
  // Milliseconds since 1970, for timestamps that people see. May jump.
  virtual int64_t WallMillis() const = 0;
};

// Thread-safe, and never destroyed.
const Clock& RealClock();

}  // namespace tusk
