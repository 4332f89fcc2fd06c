#pragma once

#include <cstdint>

#include "mrapp/task_state.h"

namespace tusk::mrapp {

// Judges, for one kind of task, whether a new attempt would end before a running one.
class Speculator {
 public:
  explicit Speculator(Duration delay) : delay_(delay) {}

  void OnSucceeded(const Attempt& attempt, MonoTime now);
  bool IsLagging(const Attempt& attempt, MonoTime now) const;

 private:
  const Duration delay_;
  int64_t finished_ = 0;
  double total_size_ = 0;
  std::chrono::duration<double> total_time_{};
};

}  // namespace tusk::mrapp
