#pragma once

#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "common/executor.h"
#include "common/protocols/client_namenode.h"
#include "common/rpc/ipc_client.h"
#include "transfer/block_reader.h"

namespace tusk::fs::hdfs {

// What a file system shares with its readers and writers: one user's way to one namespace, the
// lease on the files that are open, and what is known of DataNodes. Thread-safe. It starts no
// thread until a file is written.
class Client {
 public:
  using WriterHandle = std::list<std::function<void()>>::iterator;

  Client(const std::vector<Address>& namenodes, Configuration configuration,
         const std::string& user);

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(const rpc::Method<Request, Response>& method,
                                const Request& request) {
    absl::StatusOr<Response> response = namenode_.Call(method, request);
    if (!response.ok()) return Explain(response.status());
    return response;
  }

  // Until RemoveWriter returns, keeps the lease and calls `keep_alive` often enough for a pipeline
  // not to time out. `keep_alive` runs on another thread, and must not block.
  WriterHandle AddWriter(std::function<void()> keep_alive);
  void RemoveWriter(WriterHandle writer);

  // For a while after a node has failed to answer, readers of any file try it last.
  void Suspect(const pb::DataNodeInfo& node);
  bool IsSuspect(const pb::DataNodeInfo& node);
  // Opens a range of one replica, on a kept connection if there is one.
  absl::StatusOr<transfer::BlockReader> ReadReplica(const pb::DataNodeInfo& node,
                                                    const pb::LocatedBlock& block, int64_t offset,
                                                    int64_t length, bool verify_checksums);

  const std::string& name() const { return name_; }
  const std::string& user() const { return user_; }
  const Configuration& configuration() const { return configuration_; }
  const transfer::ConnectOptions& connect_options() const { return connect_options_; }

 private:
  absl::Status Explain(const absl::Status& failure) const;
  void KeepWritersAlive();

  const Configuration configuration_;
  const std::string user_;
  const std::string name_;
  const transfer::ConnectOptions connect_options_;
  rpc::IpcClient namenode_;
  rpc::IpcClient lease_renewals_;  // Gives up soon, so that pipelines are not kept waiting.
  transfer::IdleConnections idle_connections_;

  std::mutex suspects_mutex_;
  std::map<std::string, MonoTime> suspect_until_;  // By UUID.

  std::mutex mutex_;
  std::list<std::function<void()>> writers_;
  std::unique_ptr<Executor> keeper_;
};

}  // namespace tusk::fs::hdfs
