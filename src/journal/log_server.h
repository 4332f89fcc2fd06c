#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "common/protocols/admin.h"
#include "common/rpc/service.h"
#include "journal/journal.h"

namespace tusk::journal {

// The other end of a RemoteLog. Each transfer has a thread, which holds one piece. Thread-safe.
class LogServer {
 public:
  // Told, on a transfer's thread, of each snapshot that a client has stored.
  using OnSnapshot = std::function<void(TxId id, TxId built_from)>;

  // `log` must outlive it.
  LogServer(Log& log, Epoch epoch, OnSnapshot on_snapshot);
  ~LogServer();

  // Handles admin::kTransfer. Never waits for the disk.
  void Serve(pb::LogPiece request, const rpc::Reply<pb::LogPiece>& reply);

 private:
  class Transfer;

  absl::Status CheckNewTransfer(const pb::LogPiece& request) const;

  Log& log_;
  const Epoch epoch_;
  const OnSnapshot on_snapshot_;
  std::mutex mutex_;
  std::map<uint64_t, std::unique_ptr<Transfer>> transfers_;
};

}  // namespace tusk::journal
