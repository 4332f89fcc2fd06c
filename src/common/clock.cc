#include "common/clock.h"

namespace tusk {
namespace {

class SystemClock : public Clock {
 public:
  MonoTime Now() const override { return std::chrono::steady_clock::now(); }
  int64_t WallMillis() const override {
    return ToMillis(std::chrono::system_clock::now().time_since_epoch());
  }
};

}  // namespace

const Clock& RealClock() {
  static const auto* const clock = new SystemClock;
  return *clock;
}

}  // namespace tusk
