#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "journal/quorum/chronicle.h"
#include "journal/quorum/outbox.h"

namespace tusk::journal {

// The writer of one epoch. It makes every member's copy the same as its own: recent records from
// memory, and older ones or a snapshot from a member that has them. Not thread-safe.
class Replicator {
 public:
  // `recovered` is the best copy among a majority that has promised `self`.
  Replicator(pb::JournalWriter self, Chronicle recovered, int members, Outbox& outbox,
             MonoTime now);
  // Fails the commits that wait.
  ~Replicator();

  // Sends what is due. Call it after any event, and many times a second.
  void Advance(MonoTime now);

  // As in Writer.
  TxId Append(std::string_view record);
  void WhenCommitted(TxId id, Writer::Done done);

  Epoch epoch() const { return self_.epoch(); }
  // Nothing until a majority has accepted the recovered log.
  std::optional<Position> committed() const { return committed_; }
  // Once it is an error, nothing more commits.
  const absl::Status& failure() const { return failure_; }
  // Why the member does not count towards a majority, or OK.
  absl::Status FaultOf(int member) const;

 private:
  // What an empty member must wait for before it votes. It may have forgotten a promise or an
  // acknowledgement; a majority of the others, asked since, and the log so far make up for both.
  struct Admission {
    int64_t round = 0;
    Position end;
  };
  struct Peer {
    uint64_t incarnation = 0;
    std::optional<Admission> admission;
    bool is_voter = false;
    std::optional<Position> matched;
    int64_t round = 0;  // The last that it has confirmed.
    MonoTime heard;

    bool is_busy = false;  // With a call to it, or to another on its behalf.
    bool must_probe = true;
    MonoTime heartbeat_due;
    absl::Status fault;
    int source = 0;  // Where it last copied from.
  };
  struct Waiter {
    TxId id;
    int64_t round;
    Writer::Done done;
  };

  void Step(int member, MonoTime now);
  // An append of nothing.
  pb::JournalRequest AppendAfter(const Peer& peer) const;
  void SendAppend(int member, pb::JournalRequest request, MonoTime now);
  void OnAppended(Peer& peer, const pb::JournalResponse& response, int64_t round, MonoTime now);
  // The next member in turn that has more than `peer`. False if there is none.
  bool ChooseSource(Peer& peer) const;
  void CopyRecords(int member, Position through);
  void CopySnapshot(int member, const pb::JournalRequest::FetchSnapshot& where);
  // Calls `to` for the sake of `member`, which is busy until then. An error makes it pause.
  void CallFor(int member, int to, pb::JournalRequest request,
               std::function<void(pb::JournalResponse&, MonoTime)> on_success);

  // The greatest value that a majority of voters has reached, or `least`.
  template <typename T, typename Projection>
  T ReachedByMajority(T least, Projection projection) const;
  void Commit();

  const pb::JournalWriter self_;
  Outbox& outbox_;
  const MonoTime started_;
  Chronicle chronicle_;
  std::deque<std::string> recent_;  // The last records of this epoch.
  size_t recent_bytes_ = 0;
  std::vector<Peer> peers_;
  // Each append confirms the epoch for the round in which it was sent.
  int64_t round_ = 0;
  int64_t confirmed_round_ = 0;
  std::optional<Position> committed_;
  std::vector<Waiter> waiters_;
  absl::Status failure_;
  const std::shared_ptr<const void> alive_ = std::make_shared<int>();
};

}  // namespace tusk::journal
