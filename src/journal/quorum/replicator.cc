#include "journal/quorum/replicator.h"

#include <algorithm>

#include "journal/quorum/member_store.h"
#include "journal/quorum/timing.h"

namespace tusk::journal {
namespace {

// A member that lags by more copies from another.
constexpr size_t kMaxRecentBytes = 4 * kMiB;

}  // namespace

Replicator::Replicator(pb::JournalWriter self, Chronicle recovered, int members, Outbox& outbox,
                       MonoTime now)
    : self_(std::move(self)),
      outbox_(outbox),
      started_(now),
      chronicle_(std::move(recovered)),
      peers_(members) {
  chronicle_.Extend(epoch(), 0);
}

Replicator::~Replicator() {
  failure_.Update(Error(ErrorKind::kStandby, "the writer of epoch {} has resigned", epoch()));
  for (Waiter& waiter : waiters_) {
    outbox_.completions.emplace_back(std::bind_front(std::move(waiter.done), failure_));
  }
}

TxId Replicator::Append(std::string_view record) {
  recent_.emplace_back(record);
  recent_bytes_ += record.size();
  chronicle_.Extend(epoch(), 1);
  return chronicle_.end().id;
}

void Replicator::WhenCommitted(TxId id, Writer::Done done) {
  waiters_.push_back({id, ++round_, std::move(done)});
}

absl::Status Replicator::FaultOf(int member) const {
  const Peer& peer = peers_[member];
  if (!peer.fault.ok() || !peer.admission) return peer.fault;
  return Error(ErrorKind::kRetriable, "it is copying the log");
}

template <typename T, typename Projection>
T Replicator::ReachedByMajority(T least, Projection projection) const {
  std::vector<T> values;
  values.reserve(peers_.size());
  for (const Peer& peer : peers_) {
    values.push_back(peer.is_voter ? std::max(least, std::invoke(projection, peer)) : least);
  }
  std::ranges::sort(values, std::greater());
  return values[MajorityOf(peers_.size()) - 1];
}

void Replicator::Advance(MonoTime now) {
  if (now - ReachedByMajority(started_, &Peer::heard) >= kMajorityPatience) {
    failure_.Update(Error(ErrorKind::kStandby, "no majority of the JournalNodes answers"));
  }
  for (int member = 0; failure_.ok() && member < std::ssize(peers_); ++member) Step(member, now);
}

void Replicator::Step(int member, MonoTime now) {
  Peer& peer = peers_[member];
  const bool is_due = now >= peer.heartbeat_due;
  if (peer.is_busy || (!peer.fault.ok() && !is_due)) return;
  pb::JournalRequest request = AppendAfter(peer);
  if (peer.must_probe) return SendAppend(member, std::move(request), now);

  const Position end = chronicle_.end();
  if (peer.matched == end) {
    if (is_due || peer.round < round_) SendAppend(member, std::move(request), now);
    return;
  }
  if (peer.matched) {
    const Position through = chronicle_.StretchAfter(*peer.matched);
    const int64_t missing = end.id - peer.matched->id;
    if (through.id == peer.matched->id || missing <= std::ssize(recent_)) {
      request.mutable_append()->set_epoch(through.epoch);
      size_t bytes = 0;
      for (TxId id = peer.matched->id; id < through.id && bytes < kQuorumPieceBytes; ++id) {
        const std::string& record = recent_.end()[id - end.id];
        request.mutable_append()->add_records(record);
        bytes += record.size() + 1;
      }
      return SendAppend(member, std::move(request), now);
    }
  }
  if (!ChooseSource(peer)) {
    if (is_due) SendAppend(member, std::move(request), now);
  } else if (peer.matched) {
    CopyRecords(member, std::min(chronicle_.StretchAfter(*peer.matched),
                                 peers_[peer.source].matched.value_or(Position())));
  } else {
    CopySnapshot(member, {});
  }
}

pb::JournalRequest Replicator::AppendAfter(const Peer& peer) const {
  pb::JournalRequest request;
  pb::JournalRequest::Append& append = *request.mutable_append();
  *append.mutable_writer() = self_;
  if (peer.must_probe || !peer.matched) return request;
  *append.mutable_after() = peer.matched->ToProto();
  append.set_epoch(peer.matched->epoch);
  if (committed_) append.set_committed(committed_->id);
  if (peer.admission && confirmed_round_ >= peer.admission->round &&
      *peer.matched >= peer.admission->end) {
    append.set_admits(peer.incarnation);
  }
  return request;
}

void Replicator::SendAppend(int member, pb::JournalRequest request, MonoTime now) {
  peers_[member].heartbeat_due = now + kHeartbeatEvery;
  CallFor(member, member, std::move(request),
          [this, member, round = round_](const pb::JournalResponse& response, MonoTime then) {
            OnAppended(peers_[member], response, round, then);
          });
}

void Replicator::OnAppended(Peer& peer, const pb::JournalResponse& response, int64_t round,
                            MonoTime now) {
  const pb::JournalState& state = response.state();
  if (state.promised().epoch() > epoch()) {
    return failure_.Update(Error(ErrorKind::kStandby, "{} has taken over, in epoch {}",
                                 state.promised().address(), state.promised().epoch()));
  }
  if (std::exchange(peer.incarnation, response.incarnation()) != response.incarnation() ||
      state.is_voter()) {
    peer.admission.reset();
  }
  peer.is_voter = state.is_voter();
  if (!peer.is_voter && !peer.admission) peer.admission = Admission{++round_, chronicle_.end()};
  peer.matched = response.has_matched() ? Position::From(response.matched())
                                        : chronicle_.Agreement(Chronicle(state.chronicle()));
  peer.must_probe = false;
  peer.round = round;
  // One that waits in vain for records does not keep this writer in office.
  const bool is_moving = peer.matched >= Position{epoch(), 0} || committed_ ||
                         std::ranges::any_of(peers_, [&](const Peer& other) {
                           return other.fault.ok() && other.matched > peer.matched;
                         });
  if (is_moving) peer.heard = now;
  Commit();
}

void Replicator::Commit() {
  confirmed_round_ = std::max(confirmed_round_, ReachedByMajority<int64_t>(0, &Peer::round));
  const auto held = ReachedByMajority(std::optional<Position>(), &Peer::matched);
  // A majority that holds an earlier epoch's records could still be overruled by a later epoch's.
  if (!failure_.ok() || !held || held->epoch != epoch()) return;
  const Position committed = std::max(committed_.value_or(*held), *held);
  committed_ = committed;
  std::erase_if(waiters_, [&](Waiter& waiter) {
    if (waiter.id > committed.id || waiter.round > confirmed_round_) return false;
    outbox_.completions.emplace_back(std::bind_front(std::move(waiter.done), absl::OkStatus()));
    return true;
  });

  TxId wanted_after = committed.id;
  for (const Peer& peer : peers_) {
    if (peer.fault.ok() && peer.matched) wanted_after = std::min(wanted_after, peer.matched->id);
  }
  for (TxId first = chronicle_.end().id - std::ssize(recent_) + 1;
       first <= (recent_bytes_ > kMaxRecentBytes ? committed.id : wanted_after); ++first) {
    recent_bytes_ -= recent_.front().size();
    recent_.pop_front();
  }
}

bool Replicator::ChooseSource(Peer& peer) const {
  for (size_t tried = 0; tried < peers_.size(); ++tried) {
    peer.source = (peer.source + 1) % static_cast<int>(peers_.size());
    const Peer& source = peers_[peer.source];
    if (source.fault.ok() && source.matched &&
        (!peer.matched || source.matched->id > peer.matched->id)) {
      return true;
    }
  }
  return false;
}

void Replicator::CopyRecords(int member, Position through) {
  const Peer& peer = peers_[member];
  pb::JournalRequest fetch;
  fetch.mutable_fetch()->set_after(peer.matched.value_or(Position()).id);
  *fetch.mutable_fetch()->mutable_through() = through.ToProto();
  CallFor(member, peer.source, std::move(fetch),
          [this, member, through](pb::JournalResponse& response, MonoTime now) {
            if (response.records().empty()) return CopySnapshot(member, {});
            pb::JournalRequest request = AppendAfter(peers_[member]);
            request.mutable_append()->set_epoch(through.epoch);
            request.mutable_append()->mutable_records()->Swap(response.mutable_records());
            SendAppend(member, std::move(request), now);
          });
}

void Replicator::CopySnapshot(int member, const pb::JournalRequest::FetchSnapshot& where) {
  pb::JournalRequest fetch;
  *fetch.mutable_fetch_snapshot() = where;
  const auto pass_on = [this, member](pb::JournalResponse& response, MonoTime) {
    const pb::JournalSnapshotPiece& piece = response.piece();
    pb::JournalRequest::FetchSnapshot next;
    next.set_id(piece.chronicle().last());
    next.set_preceding(piece.preceding() + piece.records_size());
    next.set_offset(piece.next_offset());
    const bool is_last = piece.is_last();
    pb::JournalRequest put;
    put.mutable_put_snapshot()->set_upload(self_.nonce() + next.id());
    put.mutable_put_snapshot()->mutable_piece()->Swap(response.mutable_piece());
    CallFor(member, member, std::move(put), [=, this](const pb::JournalResponse&, MonoTime now) {
      peers_[member].heard = now;
      peers_[member].must_probe = true;
      if (!is_last) CopySnapshot(member, next);
    });
  };
  CallFor(member, peers_[member].source, std::move(fetch), pass_on);
}

void Replicator::CallFor(int member, int to, pb::JournalRequest request,
                         std::function<void(pb::JournalResponse&, MonoTime)> on_success) {
  peers_[member].is_busy = true;
  outbox_.Send(to, std::move(request), alive_,
               [this, member, pass_on = std::move(on_success)](QuorumAnswer answer, MonoTime now) {
                 Peer& peer = peers_[member];
                 peer.is_busy = false;
                 peer.fault = answer.status();
                 if (answer.ok()) return pass_on(*answer, now);
                 peer.must_probe = true;
                 peer.heartbeat_due = now + kHeartbeatEvery;
               });
}

}  // namespace tusk::journal
