#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "common/rpc/grpc_client.h"
#include "journal/quorum/chronicle.h"
#include "journal/quorum/outbox.h"

namespace tusk::journal {

struct QuorumAddress {
  // Of "qjournal://host:port;host:port;host:port/name".
  static absl::StatusOr<QuorumAddress> Parse(std::string_view uri);

  std::vector<Address> members;
  std::string log;
};

// Whether it is safe as the name of a folder.
bool IsLogName(std::string_view name);

// Calls the members of one log, and moves committed records and snapshots. Thread-safe.
class QuorumClient {
 public:
  QuorumClient(const QuorumAddress& address, std::string owner);

  int size() const { return static_cast<int>(members_.size()); }
  const Address& address_of(int member) const { return members_[member].server(); }

  // `done` is as in GrpcClient.
  void Send(int member, pb::JournalRequest request, std::function<void(QuorumAnswer)> done);
  // Fails the calls in flight, and all later ones.
  void Cancel();

  // The rest block.
  std::vector<QuorumAnswer> AskAll(const pb::JournalRequest& request = {});
  // Passes on the records from `next` through `last`, of the log that contains `committed`, and
  // advances `next`.
  absl::Status Read(TxId& next, TxId last, Position committed, const RecordSink& sink);
  absl::Status ReadSnapshot(TxId id, const RecordSink& sink);
  // Gives the snapshot at the end of `chronicle` to each member that answered in `states`, and
  // succeeds if a majority has it. If it `founds` the log, the empty ones become voters.
  absl::Status WriteSnapshot(const Chronicle& chronicle, const RecordSource& produce,
                             std::vector<QuorumAnswer> states, bool founds = false);

 private:
  QuorumAnswer Call(int member, pb::JournalRequest request, Duration timeout);
  // Tries each member until one gets `attempt` done, or `sink` fails.
  absl::Status TryEach(const RecordSink& sink,
                       const std::function<absl::Status(int, const RecordSink&)>& attempt);

  const std::string log_;
  const std::string owner_;
  std::atomic<int> favourite_ = 0;
  // Their last Send timed out, so blocking calls do not wait for them first.
  std::deque<std::atomic<bool>> is_silent_;
  std::deque<rpc::GrpcClient> members_;
};

}  // namespace tusk::journal
