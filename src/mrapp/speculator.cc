#include "mrapp/speculator.h"

#include <algorithm>

namespace tusk::mrapp {

void Speculator::OnSucceeded(const Attempt& attempt, MonoTime now) {
  ++finished_;
  total_size_ += static_cast<double>(attempt.task->size);
  total_time_ += now - attempt.working_since.value_or(now);
}

bool Speculator::IsLagging(const Attempt& attempt, MonoTime now) const {
  if (attempt.success) return false;
  // A live process reports every second, so silence needs no other task to compare with.
  if (attempt.last_heard && now - *attempt.last_heard >= delay_) return true;
  if (!attempt.working_since || finished_ == 0) return false;
  const Duration elapsed = now - *attempt.working_since;
  const double size = static_cast<double>(attempt.task->size);
  const auto expected = std::max(total_time_ / finished_, total_time_ * size / total_size_);
  if (elapsed < delay_ || elapsed < expected) return false;
  const Duration still = now - attempt.last_moved;
  const double progress = attempt.record->progress();
  return (still >= delay_ && still >= expected) || elapsed * (1 - progress) > expected * progress;
}

}  // namespace tusk::mrapp
