#pragma once

#include <memory>

#include "common/executor.h"
#include "common/rpc/service.h"
#include "common/users.h"
#include "journal/log_server.h"
#include "namenode/checkpointer.h"
#include "namenode/storage.h"

namespace tusk::namenode {

// Serves common/protocols/admin.h. It works on the log alone, and never takes the namespace's lock.
class AdminService {
 public:
  // `storage` and `checkpointer` must outlive it.
  AdminService(const Storage& storage, journal::Epoch epoch, Checkpointer& checkpointer,
               std::shared_ptr<Users> users);

  // Its server must stop before this object does.
  void AddTo(rpc::Service& service);

 private:
  // `handler(Request, Reply)` is called for superusers only.
  template <typename Request, typename Response, typename Handler>
  void Handle(rpc::Service& service, const rpc::Method<Request, Response>& method, Handler handler);
  absl::StatusOr<pb::LogStatus> Status() const;
  absl::StatusOr<pb::RollEditsResponse> Roll() const;

  const Storage& storage_;
  const journal::Epoch epoch_;
  Checkpointer& checkpointer_;
  const std::shared_ptr<Users> users_;
  journal::LogServer transfers_;
  Executor executor_;  // For calls that wait for the disk.
};

}  // namespace tusk::namenode
