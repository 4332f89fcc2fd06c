#include "common/executor.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace tusk {

struct Executor::State {
  void Work() {
    while (const Task task = Next()) task();
  }

  // Waits for a task. Empty once stopping.
  Task Next() {
    std::unique_lock lock(mutex);
    while (!stopping) {
      if (!delayed.empty() && delayed.begin()->first <= RealClock().Now()) {
        ready.push_back(std::move(delayed.extract(delayed.begin()).mapped()));
        changed.notify_one();  // Another thread may have to watch the next timer.
      }
      if (!ready.empty()) {
        Task task = std::move(ready.front());
        ready.pop_front();
        return task;
      }
      if (delayed.empty()) {
        changed.wait(lock);
      } else {
        changed.wait_until(lock, MonoTime(delayed.begin()->first));
      }
    }
    return nullptr;
  }

  std::mutex mutex;
  std::condition_variable changed;
  bool stopping = false;
  std::deque<Task> ready;
  std::multimap<MonoTime, Task> delayed;
  std::vector<std::thread> threads;
};

Executor::Executor(int threads) : state_(std::make_unique<State>()) {
  for (int i = 0; i < threads; ++i) state_->threads.emplace_back(&State::Work, state_.get());
}

Executor::~Executor() { Stop(); }

void Executor::Post(Task task) {
  const std::lock_guard lock(state_->mutex);
  if (state_->stopping) return;
  state_->ready.push_back(std::move(task));
  state_->changed.notify_one();
}

void Executor::PostAfter(Duration delay, Task task) {
  const std::lock_guard lock(state_->mutex);
  if (state_->stopping) return;
  const auto added = state_->delayed.emplace(RealClock().Now() + delay, std::move(task));
  if (added == state_->delayed.begin()) state_->changed.notify_all();
}

void Executor::Every(Duration interval, Task task) {
  PostAfter(interval, [this, interval, task = std::move(task)]() mutable {
    task();
    Every(interval, std::move(task));
  });
}

void Executor::Stop() {
  // Destroyed outside the lock, since a task's captures may post as they go.
  std::deque<Task> ready;
  std::multimap<MonoTime, Task> delayed;
  std::vector<std::thread> threads;
  {
    const std::lock_guard lock(state_->mutex);
    state_->stopping = true;
    ready.swap(state_->ready);
    delayed.swap(state_->delayed);
    threads.swap(state_->threads);
  }
  state_->changed.notify_all();
  for (std::thread& thread : threads) thread.join();
}

}  // namespace tusk
