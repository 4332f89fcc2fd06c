#pragma once

#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "journal/quorum/replicator.h"

namespace tusk::journal {

// One daemon's part in a quorum log: it watches the members, stands for election when they have no
// writer, and writes if it wins. Reads no clock and does no I/O. Not thread-safe.
class Contender {
 public:
  // `address` is where this daemon listens. `outbox` must outlive it.
  Contender(std::string address, int members, Outbox& outbox, uint64_t seed)
      : address_(std::move(address)), outbox_(outbox), random_(seed), views_(members) {}

  // Sends what is due. Call it after any event, and many times a second.
  void Advance(MonoTime now);

  // It stands for election, and stays the writer, only until then.
  void Vouch(MonoTime until) { vouched_until_ = until; }
  // Until then it does not wait for another's lease.
  void Usurp(MonoTime until) { usurps_until_ = until; }
  // Ends its epoch, if it has one. It does not stand again until it is vouched for.
  void Resign();
  // A writer that has fallen quiet. If nothing listens at its address, say so with NoteGone.
  std::optional<pb::JournalWriter> Suspect() const;
  void NoteGone(const pb::JournalWriter& writer) { gone_ = writer.nonce(); }

  // Null unless it has won, and has recovered the log. Valid until the next call.
  Replicator* writer() { return replicator_ && replicator_->committed() ? &*replicator_ : nullptr; }
  // As far as it knows.
  Position committed() const { return committed_; }
  // Why the member does not count towards a majority, or OK.
  absl::Status FaultOf(int member) const;
  // Why its last epoch ended.
  const absl::Status& last_failure() const { return last_failure_; }

 private:
  struct View {
    QuorumAnswer answer = Error(ErrorKind::kTimedOut, "it has not answered yet");
    bool is_busy = false;
    MonoTime poll_due;

    bool is_voter() const { return answer.ok() && answer->state().is_voter(); }
  };
  // One round of asking for promises.
  struct Ballot {
    pb::JournalWriter candidate;
    bool is_second = false;
    int answers = 0;
    int promises = 0;
    Chronicle best;
  };

  void Poll(int member, MonoTime now);
  bool MayOverthrow(const pb::JournalWriter& writer, MonoTime now) const;
  void StandIfVacant(MonoTime now);
  void AskForPromises(pb::JournalWriter candidate, bool is_second, MonoTime now);
  void OnPromise(const QuorumAnswer& answer, MonoTime now);
  void Withdraw(MonoTime now);

  const std::string address_;
  Outbox& outbox_;
  std::mt19937_64 random_;
  std::vector<View> views_;
  Position committed_;
  MonoTime vouched_until_;
  MonoTime usurps_until_;
  MonoTime not_before_;
  uint64_t gone_ = 0;
  absl::Status last_failure_;

  std::shared_ptr<Ballot> ballot_;
  std::optional<Replicator> replicator_;
  const std::shared_ptr<const void> alive_ = std::make_shared<int>();
};

}  // namespace tusk::journal
