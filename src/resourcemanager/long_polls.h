#pragma once

#include <functional>
#include <map>

#include "common/clock.h"

namespace tusk::resourcemanager {

// Calls that wait for news about a Key.
template <typename Key>
class LongPolls {
 public:
  // Returns whether it answered the call, as it must when `is_last_chance`.
  using TryAnswer = std::function<bool(bool is_last_chance)>;

  void Add(const Key& key, MonoTime now, Duration patience, TryAnswer try_answer) {
    if (try_answer(patience <= 0s)) return;
    polls_.emplace(key, Poll{now + patience, std::move(try_answer)});
  }

  void Wake(const Key& key) {
    for (auto [poll, end] = polls_.equal_range(key); poll != end;) {
      poll = poll->second.try_answer(false) ? polls_.erase(poll) : std::next(poll);
    }
  }

  void Expire(MonoTime now) {
    std::erase_if(polls_, [&](const auto& poll) {
      return poll.second.deadline <= now && poll.second.try_answer(true);
    });
  }

 private:
  struct Poll {
    MonoTime deadline;
    TryAnswer try_answer;
  };
  std::multimap<Key, Poll> polls_;
};

}  // namespace tusk::resourcemanager
