#pragma once

#include <memory>
#include <vector>

#include "common/protocols/admin.h"
#include "common/rpc/ipc_client.h"
#include "journal/journal.h"

namespace tusk::journal {

// A running daemon's log, as of one status. Records move in pieces, so that neither end holds a
// whole snapshot. Every call fails once the daemon has restarted. Not thread-safe.
class RemoteLog : public History {
 public:
  // `client` must outlive it.
  RemoteLog(rpc::IpcClient& client, pb::LogStatus status)
      : client_(client), status_(std::move(status)) {}

  std::unique_ptr<Reader> ReadFrom(TxId first) override;
  absl::StatusOr<std::vector<TxId>> Snapshots() override;
  absl::Status ReadSnapshot(TxId id, const RecordSink& sink) override;
  // The daemon may then purge what came before the snapshot `built_from`.
  absl::Status WriteSnapshot(TxId id, TxId built_from, const RecordSource& produce);

 private:
  class RemoteReader;

  pb::LogPiece FirstRequest() const;
  absl::Status Download(pb::LogPiece request, const RecordSink& sink);

  rpc::IpcClient& client_;
  const pb::LogStatus status_;
};

}  // namespace tusk::journal
