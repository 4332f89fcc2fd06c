#include "journal/quorum/contender.h"

#include <algorithm>

#include "journal/quorum/timing.h"

namespace tusk::journal {

void Contender::Advance(MonoTime now) {
  if (replicator_) {
    replicator_->Advance(now);
    committed_ = std::max(committed_, replicator_->committed().value_or(committed_));
    last_failure_ = replicator_->failure();
    if (now >= vouched_until_) {
      last_failure_.Update(Error(ErrorKind::kStandby, "it failed its own health check"));
    }
    if (last_failure_.ok()) return;
    Withdraw(now);
  }
  for (int member = 0; member < std::ssize(views_); ++member) Poll(member, now);
  if (ballot_ == nullptr && now < vouched_until_ && now >= not_before_) StandIfVacant(now);
}

void Contender::Resign() {
  vouched_until_ = usurps_until_ = {};
  ballot_ = nullptr;
  replicator_.reset();
}

void Contender::Withdraw(MonoTime now) {
  ballot_ = nullptr;
  replicator_.reset();
  // Long enough to look at the members again, and different from a rival's.
  not_before_ = now + 2 * kHeartbeatEvery + (random_() % ToMillis(kCandidateLease)) * 1ms;
}

void Contender::Poll(int member, MonoTime now) {
  View& view = views_[member];
  if (view.is_busy || now < view.poll_due) return;
  view.is_busy = true;
  view.poll_due = now + kHeartbeatEvery;
  outbox_.Send(member, {}, alive_, [this, &view](QuorumAnswer answer, MonoTime) {
    view.is_busy = false;
    if (answer.ok()) committed_ = std::max(committed_, Position::From(answer->committed()));
    view.answer = std::move(answer);
  });
}

std::optional<pb::JournalWriter> Contender::Suspect() const {
  if (ballot_ != nullptr || replicator_) return std::nullopt;
  std::optional<pb::JournalWriter> latest;
  int quiet = 0;
  for (const View& view : views_) {
    if (!view.is_voter() || !view.answer->is_quiet()) continue;
    ++quiet;
    const pb::JournalWriter& writer = view.answer->state().promised();
    if (writer.epoch() > (latest ? latest->epoch() : 0)) latest = writer;
  }
  return quiet >= MajorityOf(views_.size()) ? latest : std::nullopt;
}

absl::Status Contender::FaultOf(int member) const {
  if (replicator_) return replicator_->FaultOf(member);
  const View& view = views_[member];
  if (!view.answer.ok() || view.is_voter()) return view.answer.status();
  return Error(ErrorKind::kRetriable, "it has yet to copy the log from a majority");
}

bool Contender::MayOverthrow(const pb::JournalWriter& writer, MonoTime now) const {
  return now < usurps_until_ || writer.nonce() == gone_ || writer.address() == address_;
}

void Contender::StandIfVacant(MonoTime now) {
  int willing = 0;
  Epoch highest = 0;
  for (const View& view : views_) {
    if (!view.answer.ok()) continue;
    const pb::JournalState& state = view.answer->state();
    highest =
        std::max({highest, state.promised().epoch(), Chronicle(state.chronicle()).end().epoch});
    if (state.is_voter() && (view.answer->is_vacant() || MayOverthrow(state.promised(), now))) {
      ++willing;
    }
  }
  if (willing < MajorityOf(views_.size())) return;
  pb::JournalWriter self;
  self.set_epoch(highest + 1);
  self.set_nonce(random_());
  self.set_address(address_);
  AskForPromises(std::move(self), /*is_second=*/false, now);
}

// It asks twice. A promise that counts is then one that a majority had stored beforehand, so the
// others can tell it to a member that has lost its disk.
void Contender::AskForPromises(pb::JournalWriter candidate, bool is_second, MonoTime now) {
  ballot_ = std::make_shared<Ballot>(Ballot{std::move(candidate), is_second});
  for (int member = 0; member < std::ssize(views_); ++member) {
    pb::JournalRequest request;
    *request.mutable_promise()->mutable_candidate() = ballot_->candidate;
    const QuorumAnswer& seen = views_[member].answer;
    if (seen.ok() && MayOverthrow(seen->state().promised(), now)) {
      request.mutable_promise()->set_overthrows(seen->state().promised().nonce());
    }
    outbox_.Send(member, std::move(request), ballot_, std::bind_front(&Contender::OnPromise, this));
  }
}

void Contender::OnPromise(const QuorumAnswer& answer, MonoTime now) {
  Ballot& ballot = *ballot_;
  ++ballot.answers;
  if (answer.ok() && answer->state().is_voter() &&
      answer->state().promised().nonce() == ballot.candidate.nonce()) {
    ++ballot.promises;
    Chronicle copy(answer->state().chronicle());
    if (copy.end() > ballot.best.end()) ballot.best = std::move(copy);
  }
  const int members = static_cast<int>(views_.size());
  if (ballot.promises < MajorityOf(members)) {
    if (ballot.answers - ballot.promises > members - MajorityOf(members)) Withdraw(now);
  } else if (!ballot.is_second) {
    AskForPromises(ballot.candidate, /*is_second=*/true, now);
  } else {
    replicator_.emplace(ballot.candidate, std::move(ballot.best), members, outbox_, now);
    ballot_ = nullptr;
    usurps_until_ = {};
  }
}

}  // namespace tusk::journal
