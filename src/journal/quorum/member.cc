#include "journal/quorum/member.h"

#include <algorithm>

#include "common/log.h"
#include "journal/quorum/timing.h"

namespace tusk::journal {

absl::StatusOr<pb::JournalResponse> Member::Handle(const pb::JournalRequest& request,
                                                   MonoTime now) {
  if (store_ == nullptr) RETURN_IF_ERROR(Open(now));
  const bool only_asks = request.action_case() == pb::JournalRequest::ACTION_NOT_SET;
  if (!only_asks && state().has_owner() && request.owner() != state().owner()) {
    return Error(ErrorKind::kInvalidArgument, "{} holds the log of {}, not of {}", folder_.native(),
                 state().owner(), request.owner());
  }
  pb::JournalResponse response;
  RETURN_IF_ERROR(Act(request, now, response));
  response.set_incarnation(incarnation_);
  if (response.has_matched()) {
    response.mutable_state()->set_is_voter(state().is_voter());
    *response.mutable_state()->mutable_promised() = state().promised();
    return response;
  }
  *response.mutable_state() = state();
  *response.mutable_committed() = chronicle_.PositionOf(committed_).ToProto();
  response.set_is_quiet(now - writer_heard_ >= kQuietAfter);
  response.set_is_vacant(now >= lease_end_);
  return response;
}

absl::Status Member::Open(MonoTime now) {
  upload_ = {};
  auto store = MemberStore::Open(disk_, folder_, segment_bytes_);
  if (Is(store.status(), ErrorKind::kCorrupt)) {
    ASSIGN_OR_RETURN(const std::filesystem::path aside,
                     LogFolder(disk_, folder_).SetAside("damaged"));
    LogError("{}; it is now {}, and the log will be copied from the other JournalNodes",
             store.status(), aside.native());
    store = MemberStore::Open(disk_, folder_, segment_bytes_);
  }
  ASSIGN_OR_RETURN(store_, std::move(store));
  chronicle_ = Chronicle(state().chronicle());
  incarnation_ = random_();
  committed_ = state().snapshots().empty() ? 0 : *state().snapshots().rbegin();
  writer_heard_ = now;
  lease_end_ = now + (state().has_promised() ? kLease : 0s);
  return absl::OkStatus();
}

absl::Status Member::Act(const pb::JournalRequest& request, MonoTime now,
                         pb::JournalResponse& out) {
  if (request.has_put_snapshot()) return PutSnapshot(request.put_snapshot(), request.owner());
  if (request.has_fetch()) return Fetch(request.fetch(), out);
  if (request.has_fetch_snapshot()) return FetchSnapshot(request.fetch_snapshot(), out);
  if (!state().has_owner()) return absl::OkStatus();
  if (request.has_promise()) return Promise(request.promise(), now);
  if (request.has_append()) return Append(request.append(), now, out);
  return request.has_purge_before() ? PurgeBefore(request.purge_before()) : absl::OkStatus();
}

absl::Status Member::Promise(const pb::JournalRequest::Promise& request, MonoTime now) {
  const pb::JournalWriter& promised = state().promised();
  const bool is_free = now >= lease_end_ || request.overthrows() == promised.nonce();
  if (!state().is_voter() || !is_free || request.candidate().epoch() <= promised.epoch()) {
    return absl::OkStatus();
  }
  writer_heard_ = now;
  lease_end_ = now + kCandidateLease;
  pb::JournalChange change = Amendment();
  *change.mutable_state()->mutable_promised() = request.candidate();
  return Save(std::move(change));
}

absl::Status Member::Append(const pb::JournalRequest::Append& request, MonoTime now,
                            pb::JournalResponse& out) {
  const pb::JournalWriter& writer = request.writer();
  if (writer.epoch() < state().promised().epoch()) return absl::OkStatus();
  writer_heard_ = now;
  lease_end_ = now + kLease;
  const bool is_admitted = !state().is_voter() && request.admits() == incarnation_;
  // It won a majority, if not this member's vote.
  if (is_admitted || writer.nonce() != state().promised().nonce()) {
    pb::JournalChange change = Amendment();
    *change.mutable_state()->mutable_promised() = writer;
    if (is_admitted) change.mutable_state()->set_is_voter(true);
    RETURN_IF_ERROR(Save(std::move(change)));
  }
  const Position after = Position::From(request.after());
  if (!request.has_after() || !chronicle_.Contains(after)) return absl::OkStatus();

  const Position end{request.epoch(), after.id + request.records_size()};
  // A late copy of a request must not cut off what followed it.
  if (!chronicle_.Contains(end)) {
    const Position kept = chronicle_.EndOf(end.epoch).value_or(after);
    if (kept.id < std::max(committed_, after.id) || kept.id > end.id) {
      return Error(ErrorKind::kCorrupt, "epoch {} would replace committed records of {}",
                   writer.epoch(), folder_.native());
    }
    pb::JournalChange change;
    change.set_after(kept.id);
    change.mutable_records()->Assign(request.records().begin() + (kept.id - after.id),
                                     request.records().end());
    if (kept != chronicle_.end() || kept.epoch != end.epoch) {
      Chronicle next = chronicle_.Through(kept);
      next.Extend(end.epoch, 0);
      *change.mutable_state() = state();
      *change.mutable_state()->mutable_chronicle() = next.ToProto();
    }
    RETURN_IF_ERROR(Save(std::move(change)));
  }
  committed_ = std::max(committed_, std::min(request.committed(), end.id));
  *out.mutable_matched() = end.ToProto();
  return absl::OkStatus();
}

absl::Status Member::Fetch(const pb::JournalRequest::Fetch& request,
                           pb::JournalResponse& out) const {
  const Position through = Position::From(request.through());
  if (!chronicle_.Contains(through) || request.after() >= through.id) {
    return Error(ErrorKind::kRetriable, "{} lacks record {} of epoch {}", folder_.native(),
                 through.id, through.epoch);
  }
  if (request.after() < state().purged()) return absl::OkStatus();
  return store_->Read(request.after(), through.id, out);
}

absl::Status Member::FetchSnapshot(const pb::JournalRequest::FetchSnapshot& request,
                                   pb::JournalResponse& out) const {
  const TxId id = request.has_id() || state().snapshots().empty() ? request.id()
                                                                  : *state().snapshots().rbegin();
  if (!HasSnapshot(id)) {
    return Error(ErrorKind::kNotFound, "{} has no snapshot {}", folder_.native(), id);
  }
  ASSIGN_OR_RETURN(*out.mutable_piece(), store_->ReadSnapshot(id, request));
  *out.mutable_piece()->mutable_chronicle() =
      chronicle_.Through(chronicle_.PositionOf(id)).ToProto();
  return absl::OkStatus();
}

// A snapshot is of committed records, so it needs no writer's authority.
absl::Status Member::PutSnapshot(const pb::JournalRequest::PutSnapshot& request,
                                 const std::string& owner) {
  const pb::JournalSnapshotPiece& piece = request.piece();
  const Position position = Chronicle(piece.chronicle()).end();
  if (HasSnapshot(position.id) || position.id < state().purged()) return absl::OkStatus();
  if (piece.preceding() == 0) {
    upload_ = {.number = request.upload()};
    ASSIGN_OR_RETURN(upload_.file, store_->StartSnapshot(position.id));
  }
  if (upload_.file == nullptr || upload_.number != request.upload() ||
      upload_.records != piece.preceding()) {
    return Error(ErrorKind::kCancelled, "the upload of snapshot {} has lost a piece", position.id);
  }
  Upload upload = std::move(upload_);
  for (const std::string& record : piece.records()) RETURN_IF_ERROR(upload.file->Add(record));
  upload.records += piece.records_size();
  if (!piece.is_last()) {
    upload_ = std::move(upload);
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(upload.file->Commit());

  pb::JournalChange change = Amendment();
  pb::JournalState& next = *change.mutable_state();
  if (!next.has_owner()) next.set_is_voter(request.founds() == incarnation_);
  next.set_owner(owner);
  if (!chronicle_.Contains(position)) {
    *next.mutable_chronicle() = piece.chronicle();
    next.set_purged(position.id);
    next.clear_snapshots();
    change.set_after(position.id);
  }
  next.add_snapshots(position.id);
  std::ranges::sort(*next.mutable_snapshots());
  committed_ = std::max(committed_, position.id);
  return Save(std::move(change));
}

absl::Status Member::PurgeBefore(TxId id) {
  if (!HasSnapshot(id) || id <= state().purged()) return absl::OkStatus();
  pb::JournalChange change = Amendment();
  change.mutable_state()->set_purged(id);
  auto& snapshots = *change.mutable_state()->mutable_snapshots();
  snapshots.erase(snapshots.begin(), std::ranges::find(snapshots, id));
  return Save(std::move(change));
}

bool Member::HasSnapshot(TxId id) const { return std::ranges::count(state().snapshots(), id) > 0; }

pb::JournalChange Member::Amendment() const {
  pb::JournalChange change;
  *change.mutable_state() = state();
  change.set_after(chronicle_.end().id);
  return change;
}

absl::Status Member::Save(pb::JournalChange change) {
  const bool only_extends = !change.has_state();
  const int records = change.records_size();
  absl::Status saved = store_->Save(std::move(change));
  if (!saved.ok()) {
    store_ = nullptr;
  } else if (only_extends) {
    chronicle_.Extend(chronicle_.end().epoch, records);
  } else {
    chronicle_ = Chronicle(state().chronicle());
  }
  return saved;
}

}  // namespace tusk::journal
