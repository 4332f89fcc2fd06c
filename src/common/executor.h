#pragma once

#include <functional>
#include <memory>

#include "common/clock.h"

namespace tusk {

// Threads that run tasks, now or later. With one thread, tasks posted by Post run in order.
// Thread-safe. Declare it after the members that its tasks use, so that it stops first.
class Executor {
 public:
  using Task = std::function<void()>;

  explicit Executor(int threads = 1);
  ~Executor();

  void Post(Task task);
  void PostAfter(Duration delay, Task task);
  // Runs `task` again and again, `interval` after each run ends.
  void Every(Duration interval, Task task);

  // Waits for the running tasks. The others, and any posted later, never run.
  void Stop();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tusk
