#include <algorithm>
#include <optional>
#include <thread>

#include "common/keys/file_client.h"
#include "common/keys/namenode.h"
#include "fs/hdfs/streams.h"
#include "transfer/block_writer.h"

namespace tusk::fs::hdfs {
namespace {

// After this, a node that failed may be back.
constexpr Duration kExclusionTime = 10min;

class HdfsWriter : public Writer {
 public:
  HdfsWriter(Client& client, std::string path, const pb::HdfsFileStatus& file,
             transfer::ChunkChecksum checksum)
      : client_(client),
        path_(std::move(path)),
        file_id_(file.file_id()),
        block_size_(file.block_size()),
        checksum_(checksum),
        registration_(client.AddWriter([this] { KeepAlive(); })) {}

  ~HdfsWriter() override { client_.RemoveWriter(registration_); }

  absl::Status Write(std::string_view data) override {
    const std::lock_guard lock(mutex_);
    if (closed_) return Error(ErrorKind::kIo, "cannot write {}: it has been closed", path_);
    if (status_.ok()) Record(WriteBlocks(data));
    return status_;
  }

  absl::Status Flush() override {
    return Error(ErrorKind::kUnsupported, "cannot flush {}; close it", path_);
  }
  absl::Status Sync() override { return Flush(); }

  absl::Status Close() override {
    const std::lock_guard lock(mutex_);
    if (std::exchange(closed_, true)) return status_;
    if (status_.ok() && block_writer_) Record(FinishBlock());
    if (status_.ok()) Record(Complete());
    return status_;
  }

 private:
  struct Exclusion {
    pb::DataNodeInfo node;
    MonoTime until;
  };

  absl::Status WriteBlocks(std::string_view data) {
    while (!data.empty()) {
      if (!block_writer_) RETURN_IF_ERROR(BeginBlock());
      const std::string_view piece = data.substr(0, block_size_ - block_writer_->length());
      RETURN_IF_ERROR(CheckPipeline(block_writer_->Write(piece)));
      data.remove_prefix(piece.size());
      if (block_writer_->length() == block_size_) RETURN_IF_ERROR(FinishBlock());
    }
    return absl::OkStatus();
  }

  absl::Status BeginBlock() {
    const Configuration& configuration = client_.configuration();
    std::vector<absl::Status> failures;
    while (std::ssize(failures) <= configuration.Get(keys::kBlockWriteRetries)) {
      const absl::StatusOr<pb::LocatedBlock> block = AddBlock();
      if (!block.ok() && failures.empty()) return block.status();
      if (!block.ok()) {
        return Error(KindOf(block.status()), "{}; {}", fmt::join(failures, "; "), block.status());
      }
      transfer::Pipeline pipeline({block->locations().begin(), block->locations().end()},
                                  client_.connect_options());
      const absl::Status opened = pipeline.Open(NewBlockRequest(*block));
      if (opened.ok()) {
        last_block_ = block->block();
        block_writer_.emplace(std::move(pipeline), checksum_,
                              configuration.Get(keys::kWritePacketSize));
        return absl::OkStatus();
      }
      failures.push_back(Blame(pipeline, opened));
      excluded_.push_back({.node = pipeline.nodes()[pipeline.failed_node()],
                           .until = RealClock().Now() + kExclusionTime});
      auto abandon = RequestOnFile<pb::AbandonBlockRequest>();
      *abandon.mutable_block() = block->block();
      RETURN_IF_ERROR(client_.Call(client_namenode::kAbandonBlock, abandon).status());
    }
    return Error(ErrorKind::kIo, "{}; start those DataNodes, or see their logs",
                 fmt::join(failures, "; "));
  }

  absl::StatusOr<pb::LocatedBlock> AddBlock() {
    auto request = RequestOnFile<pb::AddBlockRequest>();
    if (last_block_) *request.mutable_previous() = *last_block_;
    std::erase_if(excluded_, [](const Exclusion& e) { return e.until < RealClock().Now(); });
    for (const Exclusion& exclusion : excluded_) *request.add_excluded() = exclusion.node;
    pb::LocatedBlock block;
    RETURN_IF_ERROR(Persist([&]() -> absl::Status {
      ASSIGN_OR_RETURN(const pb::AddBlockResponse response,
                       client_.Call(client_namenode::kAddBlock, request));
      block = response.block();
      return absl::OkStatus();
    }));
    if (block.locations().empty()) return Error(ErrorKind::kIo, "the NameNode named no DataNode");
    return block;
  }

  pb::WriteBlockRequest NewBlockRequest(const pb::LocatedBlock& block) const {
    pb::WriteBlockRequest request;
    *request.mutable_header() = transfer::MakeHeader(block, client_.name());
    request.mutable_header()->mutable_base()->mutable_block()->set_num_bytes(block_size_);
    request.set_stage(pb::WriteBlockRequest::CREATE);
    request.set_min_bytes_received(0);
    request.set_max_bytes_received(0);
    request.set_latest_generation_stamp(0);
    *request.mutable_checksum() = checksum_.ToSpec();
    return request;
  }

  absl::Status FinishBlock() {
    RETURN_IF_ERROR(CheckPipeline(block_writer_->Finish()));
    last_block_->set_num_bytes(block_writer_->length());
    block_writer_.reset();
    return absl::OkStatus();
  }

  absl::Status Complete() {
    auto request = RequestOnFile<pb::CompleteRequest>();
    if (last_block_) *request.mutable_last() = *last_block_;
    return Persist([&]() -> absl::Status {
      ASSIGN_OR_RETURN(const pb::BoolResponse closed,
                       client_.Call(client_namenode::kComplete, request));
      if (closed.result()) return absl::OkStatus();
      return Error(ErrorKind::kNotReplicatedYet,
                   "too few DataNodes have reported its blocks; check that they are running and "
                   "can reach the NameNode");
    });
  }

  // Repeats a call while the NameNode is waiting for reports, as it is after a restart.
  absl::Status Persist(const std::function<absl::Status()>& call) const {
    const MonoTime give_up =
        RealClock().Now() + client_.configuration().Get(keys::kNameNodeRetryWindow);
    for (Duration pause = 1ms;; pause = std::min<Duration>(2 * pause, 1s)) {
      absl::Status status = call();
      const bool may_pass =
          Is(status, ErrorKind::kNotReplicatedYet) || Is(status, ErrorKind::kSafeMode);
      if (!may_pass || RealClock().Now() >= give_up) return status;
      std::this_thread::sleep_for(pause);
    }
  }

  template <typename Request>
  Request RequestOnFile() const {
    Request request;
    request.set_path(path_);
    request.set_client_name(client_.name());
    request.set_file_id(file_id_);
    return request;
  }

  // The outcome of every use of an open pipeline passes through here.
  absl::Status CheckPipeline(const absl::Status& status) const {
    if (status.ok()) return status;
    return Error(ErrorKind::kIo, "{}; write the file again",
                 Blame(block_writer_->pipeline(), status));
  }

  static absl::Status Blame(const transfer::Pipeline& pipeline, const absl::Status& failure) {
    return WithContext(failure, "DataNode {} failed",
                       transfer::TransferAddress(pipeline.nodes()[pipeline.failed_node()]));
  }

  void KeepAlive() {
    // A writer that is busy needs no help.
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (lock && block_writer_) Record(CheckPipeline(block_writer_->KeepAlive()));
  }

  void Record(const absl::Status& status) {
    if (status.ok()) return;
    status_ = WithContext(status, "cannot write {}", path_);
    block_writer_.reset();
  }

  Client& client_;
  const std::string path_;
  const int64_t file_id_;
  const int64_t block_size_;
  const transfer::ChunkChecksum checksum_;

  std::mutex mutex_;  // Against KeepAlive.
  absl::Status status_;
  bool closed_ = false;
  std::optional<pb::ExtendedBlock> last_block_;
  std::optional<transfer::BlockWriter> block_writer_;  // Of `last_block_`, until that is finished.
  std::vector<Exclusion> excluded_;
  const Client::WriterHandle registration_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Writer>> CreateWriter(Client& client, const std::string& path,
                                                     const CreateOptions& options) {
  const Configuration& configuration = client.configuration();
  const transfer::ChunkChecksum checksum(pb::CHECKSUM_CRC32C,
                                         configuration.Get(keys::kBytesPerChecksum));
  pb::CreateRequest request;
  request.set_path(path);
  request.mutable_permission()->set_mode(options.mode & ~configuration.Get(keys::kUmask));
  request.set_client_name(client.name());
  request.set_flags(pb::CreateRequest::CREATE |
                    (options.overwrite ? pb::CreateRequest::OVERWRITE : 0));
  request.set_create_parent(options.make_parents);
  request.set_replication(options.replication > 0 ? options.replication
                                                  : configuration.Get(keys::kReplication));
  request.set_block_size(options.block_size > 0 ? options.block_size
                                                : configuration.Get(keys::kBlockSize));
  if (request.block_size() % checksum.chunk_bytes() != 0) {
    return Error(ErrorKind::kInvalidArgument,
                 "cannot create {} with blocks of {} bytes; make dfs.blocksize a multiple of "
                 "dfs.bytes-per-checksum, {}",
                 path, request.block_size(), checksum.chunk_bytes());
  }
  ASSIGN_OR_RETURN(const pb::FileStatusResponse created,
                   client.Call(client_namenode::kCreate, request));
  if (created.status().block_size() <= 0) {
    return Error(ErrorKind::kCorrupt, "the NameNode gave {} no block size", path);
  }
  return std::make_unique<HdfsWriter>(client, path, created.status(), checksum);
}

}  // namespace tusk::fs::hdfs
