#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fs/hdfs/client.h"
#include "transfer/block_writer.h"

namespace tusk::fs::hdfs {

// A writer's dealings with the NameNode over one file under its lease: it gets the blocks, and
// opens and mends their pipelines. Not thread-safe.
class OpenFile {
 public:
  OpenFile(Client& client, std::string path, const pb::HdfsFileStatus& status,
           transfer::ChunkChecksum checksum);

  // Each gives an open pipeline for what then is the last block, without the nodes that fail.
  absl::StatusOr<transfer::Pipeline> AddBlock();
  absl::StatusOr<transfer::Pipeline> ReopenBlock(const pb::LocatedBlock& block);
  // Puts another node in the failed one's place if there is one to be had.
  absl::StatusOr<transfer::Pipeline> Mend(const transfer::PipelineFault& fault,
                                          const transfer::WriteProgress& progress);

  // Makes sure that the NameNode would remember the last block, which holds flushed data.
  absl::Status NoteFlush(int64_t block_length);
  void EndBlock(int64_t length) { last_->mutable_block()->set_num_bytes(length); }
  absl::Status Complete();

  const std::string& path() const { return path_; }
  int64_t block_size() const { return block_size_; }
  const transfer::ChunkChecksum& checksum() const { return checksum_; }

 private:
  using Stage = pb::WriteBlockRequest::Stage;

  struct Exclusion {
    pb::DataNodeInfo node;
    MonoTime until;
  };

  absl::StatusOr<pb::LocatedBlock> AllocateBlock();
  // Takes the nodes of `block` for those of the pipeline.
  void Adopt(const pb::LocatedBlock& block);
  void Exclude(const pb::DataNodeInfo& node);
  void ListExcluded(google::protobuf::RepeatedPtrField<pb::DataNodeInfo>& nodes);
  pb::WriteBlockRequest MakeWriteRequest(const pb::LocatedBlock& block, Stage stage) const;

  // Opens the last block under a new generation stamp, dropping `fault`'s node and any that fail.
  absl::StatusOr<transfer::Pipeline> Reopen(Stage stage, const transfer::WriteProgress& progress,
                                            std::optional<transfer::PipelineFault> fault);
  void AddReplacement();
  absl::StatusOr<pb::LocatedBlock> TakeNewStamp();
  absl::Status RecordPipeline(const pb::LocatedBlock& stamped);

  template <typename Request>
  Request RequestOnFile() const;
  // Repeats `call` while the NameNode is waiting for reports, as it is after a restart.
  absl::Status Persist(const std::function<absl::Status()>& call) const;
  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(const rpc::Method<Request, Response>& method,
                                const Request& request) const;

  Client& client_;
  const std::string path_;
  const int64_t file_id_;
  const int64_t block_size_;
  const transfer::ChunkChecksum checksum_;

  std::optional<pb::LocatedBlock> last_;  // Its locations are out of date: see `nodes_`.
  bool flush_noted_ = false;
  std::vector<pb::DataNodeInfo> nodes_;
  std::map<std::string, std::string> storage_ids_;  // By the node's UUID.
  std::vector<Exclusion> excluded_;
};

}  // namespace tusk::fs::hdfs
