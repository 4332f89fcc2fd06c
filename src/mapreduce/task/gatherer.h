#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "common/rpc/grpc_client.h"
#include "proto/mapreduce.pb.h"
#include "shuffle/fetcher.h"

namespace tusk::mapreduce {

// Fetches a reduce's input as the maps finish. Output that it cannot fetch is reported to the
// master, and awaited again.
class Gatherer {
 public:
  Gatherer(rpc::GrpcClient& master, const pb::GetTaskRequest& identity, int maps,
           shuffle::Fetcher::Options options);

  // The runs of every map, in the maps' order.
  absl::StatusOr<std::vector<shuffle::Run>> Gather();

  // From 0 to 1. It may be called from another thread.
  float progress() const;
  // For the master, about output that Gather returned.
  pb::UnreadableOutput Unreadable(int map, const absl::Status& error) const;

 private:
  // Returns the output that stopped it, if one did.
  absl::StatusOr<std::optional<pb::UnreadableOutput>> Fetch(const pb::MapOutputs& outputs);

  rpc::GrpcClient& master_;
  const std::string host_;
  pb::GetMapOutputsRequest request_;
  shuffle::Fetcher fetcher_;
  std::vector<std::optional<std::string>> sources_;  // By map, the attempt that was fetched.
  std::atomic<size_t> fetched_ = 0;
  std::vector<shuffle::Run> runs_;
};

}  // namespace tusk::mapreduce
