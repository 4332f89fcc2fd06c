#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "common/clock.h"
#include "common/errors.h"
#include "proto/journal.pb.h"

namespace tusk::journal {

using QuorumAnswer = absl::StatusOr<pb::JournalResponse>;

// What a contender wants done outside its lock.
struct Outbox {
  using OnAnswer = std::function<void(QuorumAnswer, MonoTime now)>;
  struct Call {
    int member;
    pb::JournalRequest request;  // Without the log's name and owner.
    // An event of the contender, due exactly once, within about kQuorumCallTimeout.
    OnAnswer on_answer;
  };

  // `on_answer` is dropped if `sender` has gone by then.
  void Send(int member, pb::JournalRequest request, std::weak_ptr<const void> sender,
            OnAnswer on_answer) {
    calls.push_back({member, std::move(request),
                     [alive = std::move(sender), pass_on = std::move(on_answer)](
                         QuorumAnswer answer, MonoTime now) {
                       if (!alive.expired()) pass_on(std::move(answer), now);
                     }});
  }

  std::vector<Call> calls;
  std::vector<std::function<void()>> completions;
};

inline int MajorityOf(size_t members) { return static_cast<int>(members / 2 + 1); }

}  // namespace tusk::journal
