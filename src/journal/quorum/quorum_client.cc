#include "journal/quorum/quorum_client.h"

#include <algorithm>
#include <latch>

#include <absl/strings/ascii.h>

#include "common/masters.h"
#include "common/protocols/journal.h"
#include "common/text.h"
#include "journal/quorum/member_store.h"
#include "journal/quorum/timing.h"

namespace tusk::journal {
namespace {

constexpr uint16_t kUsualPort = 8485;
constexpr size_t kMaxNameBytes = 100;
constexpr Duration kUploadTimeout = 1min;  // The last piece waits for the whole file's sync.

}  // namespace

bool IsLogName(std::string_view name) {
  return !name.empty() && name.size() <= kMaxNameBytes && absl::ascii_isalnum(name[0]) &&
         std::ranges::all_of(name, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
         });
}

absl::StatusOr<QuorumAddress> QuorumAddress::Parse(std::string_view uri) {
  constexpr std::string_view kScheme = "qjournal://";
  const size_t slash = uri.find('/', kScheme.size());
  if (!uri.starts_with(kScheme) || slash == std::string_view::npos ||
      !IsLogName(uri.substr(slash + 1))) {
    return Error(ErrorKind::kInvalidArgument,
                 "'{}' does not name a quorum; write qjournal://HOST:PORT;HOST:PORT;HOST:PORT/NAME",
                 uri);
  }
  QuorumAddress address{.log = std::string(uri.substr(slash + 1))};
  for (std::string_view entry : Split(uri.substr(kScheme.size(), slash - kScheme.size()), ';')) {
    ASSIGN_OR_RETURN(Address member, ParseServer(Trim(entry), kUsualPort));
    if (std::ranges::count(address.members, member) > 0) {
      return Error(ErrorKind::kInvalidArgument, "{} names {} twice; list each JournalNode once",
                   uri, member);
    }
    address.members.push_back(std::move(member));
  }
  return address;
}

QuorumClient::QuorumClient(const QuorumAddress& address, std::string owner)
    : log_(address.log), owner_(std::move(owner)), is_silent_(address.members.size()) {
  for (const Address& member : address.members) members_.emplace_back(member);
}

void QuorumClient::Send(int member, pb::JournalRequest request,
                        std::function<void(QuorumAnswer)> done) {
  request.set_log(log_);
  request.set_owner(owner_);
  members_[member].CallAsync(journal_protocol::kCall, request, {.timeout = kQuorumCallTimeout},
                             [this, member, pass_on = std::move(done)](QuorumAnswer answer) {
                               is_silent_[member] = Is(answer.status(), ErrorKind::kTimedOut);
                               pass_on(std::move(answer));
                             });
}

QuorumAnswer QuorumClient::Call(int member, pb::JournalRequest request, Duration timeout) {
  request.set_log(log_);
  request.set_owner(owner_);
  return members_[member].Call(journal_protocol::kCall, request, {.timeout = timeout});
}

void QuorumClient::Cancel() {
  for (rpc::GrpcClient& member : members_) member.Cancel();
}

std::vector<QuorumAnswer> QuorumClient::AskAll(const pb::JournalRequest& request) {
  std::vector<QuorumAnswer> answers(members_.size());
  const auto pending = std::make_shared<std::latch>(size());
  for (int member = 0; member < size(); ++member) {
    if (is_silent_[member]) {
      answers[member] = Error(ErrorKind::kTimedOut, "{} does not answer", address_of(member));
      pending->count_down();
      continue;
    }
    Send(member, request, [pending, &slot = answers[member]](QuorumAnswer answer) {
      slot = std::move(answer);
      pending->count_down();
    });
  }
  pending->wait();
  return answers;
}

absl::Status QuorumClient::TryEach(
    const RecordSink& sink, const std::function<absl::Status(int, const RecordSink&)>& attempt) {
  absl::Status refusal;
  const RecordSink pass_on = [&](std::string_view record) { return refusal = sink(record); };
  absl::Status failure;
  std::vector<int> order;
  for (int i = 0, first = favourite_; i < size(); ++i) {
    const int member = (first + size() - 1 - i) % size();
    order.insert(is_silent_[member] ? order.end() : order.begin(), member);
  }
  for (const int member : order) {
    absl::Status status = attempt(member, pass_on);
    if (status.ok() || !refusal.ok()) return status;
    favourite_ = (member + 1) % size();
    if (!Is(failure, ErrorKind::kNotFound)) failure = std::move(status);
  }
  return failure;
}

absl::Status QuorumClient::Read(TxId& next, TxId last, Position committed, const RecordSink& sink) {
  return TryEach(sink, [&](int member, const RecordSink& pass_on) {
    while (next <= last) {
      pb::JournalRequest request;
      request.mutable_fetch()->set_after(next - 1);
      *request.mutable_fetch()->mutable_through() = committed.ToProto();
      ASSIGN_OR_RETURN(const auto response, Call(member, std::move(request), kQuorumCallTimeout));
      if (response.records().empty()) {
        return Error(ErrorKind::kNotFound, "{} has purged record {}", address_of(member), next);
      }
      for (int i = 0; i < response.records_size() && next <= last; ++i, ++next) {
        RETURN_IF_ERROR(pass_on(response.records(i)));
      }
    }
    return absl::OkStatus();
  });
}

absl::Status QuorumClient::ReadSnapshot(TxId id, const RecordSink& sink) {
  int64_t passed_on = 0;
  return TryEach(sink, [&](int member, const RecordSink& pass_on) {
    pb::JournalRequest request;
    pb::JournalRequest::FetchSnapshot& where = *request.mutable_fetch_snapshot();
    where.set_id(id);
    for (int64_t seen = 0;; where.set_preceding(seen)) {
      ASSIGN_OR_RETURN(const auto response, Call(member, request, kQuorumCallTimeout));
      for (const std::string& record : response.piece().records()) {
        if (++seen <= passed_on) continue;
        ++passed_on;
        RETURN_IF_ERROR(pass_on(record));
      }
      if (response.piece().is_last()) return absl::OkStatus();
      where.set_offset(response.piece().next_offset());
    }
  });
}

absl::Status QuorumClient::WriteSnapshot(const Chronicle& chronicle, const RecordSource& produce,
                                         std::vector<QuorumAnswer> states, bool founds) {
  pb::JournalRequest request;
  pb::JournalRequest::PutSnapshot& put = *request.mutable_put_snapshot();
  put.set_upload(RandomSeed());
  pb::JournalSnapshotPiece& piece = *put.mutable_piece();
  *piece.mutable_chronicle() = chronicle.ToProto();
  size_t bytes = 0;
  // One member at a time, so that their long syncs never hold up a majority.
  const auto send = [&] {
    absl::Status failure;
    int holders = 0;
    for (int member = 0; member < size(); ++member) {
      QuorumAnswer& state = states[member];
      if (state.ok()) {
        if (founds) put.set_founds(state->incarnation());
        state = Call(member, request, piece.is_last() ? kUploadTimeout : kMajorityPatience);
      }
      holders += state.ok() ? 1 : 0;
      failure.Update(state.status());
    }
    piece.set_preceding(piece.preceding() + piece.records_size());
    piece.clear_records();
    bytes = 0;
    return holders >= MajorityOf(members_.size()) ? absl::OkStatus() : failure;
  };
  RETURN_IF_ERROR(produce([&](std::string_view record) {
    piece.add_records(record.data(), record.size());
    bytes += record.size();
    return bytes < kQuorumPieceBytes ? absl::OkStatus() : send();
  }));
  piece.set_is_last(true);
  return send();
}

}  // namespace tusk::journal
