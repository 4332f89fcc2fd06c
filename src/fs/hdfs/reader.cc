#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <thread>

#include "common/keys/file_client.h"
#include "common/keys/namenode.h"
#include "common/log.h"
#include "common/protocols/client_datanode.h"
#include "fs/hdfs/streams.h"
#include "transfer/block_reader.h"

namespace tusk::fs::hdfs {
namespace {

using transfer::BlockName;

constexpr int64_t kBlocksPerLookup = 16;
// Reading past a gap this small costs less than a new connection.
constexpr int64_t kMaxSkipBytes = 128 * kKiB;

class HdfsReader : public Reader {
 public:
  HdfsReader(Client& client, std::string path, bool verify_checksums)
      : client_(client), path_(std::move(path)), verify_checksums_(verify_checksums) {}

  absl::Status Open() {
    ASSIGN_OR_RETURN(const pb::LocatedBlocks located, LookUp());
    length_ = located.file_length();
    if (!located.has_last_block()) return absl::OkStatus();
    last_block_ = located.last_block();
    if (!located.is_last_block_complete()) {
      ASSIGN_OR_RETURN(const int64_t visible, VisibleLength(last_block_));
      length_ = last_block_.offset() + visible;
    }
    Remember(located);
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> Read(std::span<char> buffer) override {
    size_t filled = 0;
    while (filled < buffer.size() && position_ < length_) {
      const absl::StatusOr<size_t> count = ReadSome(buffer.subspan(filled));
      if (!count.ok()) {
        position_ -= static_cast<int64_t>(filled);
        return count.status();
      }
      filled += *count;
    }
    return filled;
  }

  absl::Status Seek(int64_t position) override {
    if (position < 0 || position > length_) {
      return Error(ErrorKind::kEndOfFile, "cannot seek to byte {} of {}, which has {}", position,
                   path_, length_);
    }
    if (const int64_t gap = position - position_; gap > 0 && gap <= kMaxSkipBytes) {
      std::array<char, 16 * kKiB> discarded;
      while (replica_ && position_ < position) {
        const size_t size = std::min(std::ssize(discarded), position - position_);
        if (!ReadFromReplica(std::span(discarded).first(size)).ok()) break;
      }
    }
    if (position != position_) replica_.reset();
    position_ = position;
    return absl::OkStatus();
  }

  int64_t position() const override { return position_; }
  int64_t length() const override { return length_; }

 private:
  // Why each node has failed at the current position, by UUID.
  using Failures = std::map<std::string, absl::Status>;

  absl::StatusOr<size_t> ReadSome(std::span<char> buffer) {
    Failures failures;
    int retries = 0;
    while (true) {
      if (!replica_) {
        ASSIGN_OR_RETURN(const pb::LocatedBlock* block, CurrentBlock());
        if (!Connect(*block, failures)) {
          RETURN_IF_ERROR(PrepareRetry(*block, std::exchange(failures, {}), retries++));
          continue;
        }
      }
      const absl::StatusOr<size_t> count = ReadFromReplica(buffer);
      if (count.ok()) {
        WarnOfDamage(failures);
        return count;
      }
      NoteFailure(count.status(), failures);
    }
  }

  absl::StatusOr<size_t> ReadFromReplica(std::span<char> buffer) {
    absl::StatusOr<size_t> count = replica_->ReadSome(buffer);
    position_ += static_cast<int64_t>(count.value_or(0));
    if (!count.ok() || replica_->remaining() == 0) replica_.reset();
    return count;
  }

  // Opens the nearest replica that is not among `failures`, leaving till last the nodes that failed
  // earlier in the file.
  bool Connect(const pb::LocatedBlock& block, Failures& failures) {
    pb::ReadBlockRequest request;
    *request.mutable_header() = transfer::MakeHeader(block, client_.name());
    request.set_offset(position_ - block.offset());
    request.set_length(EndOf(block) - position_);
    request.set_send_checksums(verify_checksums_);
    for (const bool suspect : {false, true}) {
      for (const pb::DataNodeInfo& node : block.locations()) {
        const std::string& uuid = node.id().uuid();
        if (failures.contains(uuid) || suspects_.contains(uuid) != suspect) continue;
        node_ = node;
        auto opened = transfer::BlockReader::Open(node, request, client_.connect_options());
        if (opened.ok()) {
          replica_.emplace(*std::move(opened));
          return true;
        }
        NoteFailure(opened.status(), failures);
      }
    }
    return false;
  }

  void NoteFailure(const absl::Status& failure, Failures& failures) {
    suspects_.insert(node_.id().uuid());
    failures[node_.id().uuid()] =
        WithContext(failure, "DataNode {}", transfer::TransferAddress(node_));
  }

  void WarnOfDamage(const Failures& failures) const {
    for (const auto& [uuid, failure] : failures) {
      if (!Is(failure, ErrorKind::kChecksum)) continue;
      LogWarning("a replica of a block of {} is damaged, so another was read: {}", path_, failure);
    }
  }

  // Every replica has failed. Gives up, or forgets the locations so that they are asked for again.
  absl::Status PrepareRetry(const pb::LocatedBlock& block, const Failures& failures, int retries) {
    std::vector<absl::Status> causes;
    for (const auto& [uuid, failure] : failures) causes.push_back(failure);
    const bool all_damaged = !causes.empty() && std::ranges::all_of(causes, [](const auto& cause) {
      return Is(cause, ErrorKind::kChecksum);
    });
    const Configuration& configuration = client_.configuration();
    if (retries >= (all_damaged ? 1 : configuration.Get(keys::kBlockReadRetries))) {
      if (causes.empty()) causes.push_back(Error(ErrorKind::kIo, "no live DataNode has it"));
      return Error(all_damaged ? ErrorKind::kChecksum : ErrorKind::kBlockMissing,
                   "cannot read {} of {} ({}); {}", BlockName(block.block().block_id()), path_,
                   fmt::join(causes, "; "),
                   all_damaged ? "restore the file, or salvage it with `tusk fs -get -ignoreCrc`"
                               : "start the DataNodes that hold it");
    }
    std::this_thread::sleep_for(retries * configuration.Get(keys::kBlockReadRetryPause));
    blocks_.clear();
    return absl::OkStatus();
  }

  absl::StatusOr<const pb::LocatedBlock*> CurrentBlock() {
    if (const pb::LocatedBlock* known = FindBlock()) return known;
    ASSIGN_OR_RETURN(const pb::LocatedBlocks located, LookUp());
    ASSIGN_OR_RETURN(const bool same_file, IsSameFile(located));
    if (same_file) Remember(located);
    if (const pb::LocatedBlock* found = FindBlock()) return found;
    return Error(ErrorKind::kIo, "{} was replaced or cut short while it was being read", path_);
  }

  const pb::LocatedBlock* FindBlock() const {
    const auto found = std::ranges::find_if(blocks_, [&](const pb::LocatedBlock& block) {
      return block.offset() <= position_ && position_ < EndOf(block);
    });
    return found == blocks_.end() ? nullptr : &*found;
  }

  absl::StatusOr<pb::LocatedBlocks> LookUp() {
    const int64_t block_size = std::min(client_.configuration().Get(keys::kBlockSize), 64 * kGiB);
    return LocateBlocks(client_, path_, position_, kBlocksPerLookup * block_size);
  }

  void Remember(const pb::LocatedBlocks& located) {
    blocks_.assign(located.blocks().begin(), located.blocks().end());
    blocks_.push_back(located.last_block());
  }

  // Locations go by path, which may have come to name another file. No two files share a block.
  absl::StatusOr<bool> IsSameFile(const pb::LocatedBlocks& located) {
    if (IsLastBlock(located.last_block())) return true;
    ASSIGN_OR_RETURN(const pb::LocatedBlocks grown,
                     LocateBlocks(client_, path_, last_block_.offset(), 1));
    return !grown.blocks().empty() && IsLastBlock(grown.blocks(0));
  }

  bool IsLastBlock(const pb::LocatedBlock& block) const {
    return block.block().block_id() == last_block_.block().block_id();
  }

  int64_t EndOf(const pb::LocatedBlock& block) const {
    return IsLastBlock(block) ? length_ : block.offset() + block.block().num_bytes();
  }

  absl::StatusOr<int64_t> VisibleLength(const pb::LocatedBlock& block) const {
    const transfer::ConnectOptions& options = client_.connect_options();
    pb::GetReplicaVisibleLengthRequest request;
    *request.mutable_block() = block.block();
    absl::Status failure;
    for (const pb::DataNodeInfo& node : block.locations()) {
      Address address = transfer::TransferAddress(node, options.use_hostname);
      address.port = node.id().ipc_port();
      rpc::IpcClient datanode(address, {.user = client_.user(), .timeout = options.timeout});
      const auto response = datanode.Call(client_datanode::kGetReplicaVisibleLength, request);
      if (response.ok()) return response->length();
      if (!Is(response.status(), ErrorKind::kReplicaNotFound)) failure = response.status();
    }
    if (failure.ok()) return 0;  // The writer has not begun the block.
    return Error(ErrorKind::kBlockMissing,
                 "cannot find the length of {}, which is still open ({}); start its DataNodes",
                 path_, failure);
  }

  Client& client_;
  const std::string path_;
  const bool verify_checksums_;
  int64_t length_ = 0;
  int64_t position_ = 0;
  pb::LocatedBlock last_block_;  // As of opening.
  std::vector<pb::LocatedBlock> blocks_;
  std::set<std::string> suspects_;
  pb::DataNodeInfo node_;
  std::optional<transfer::BlockReader> replica_;  // At `position_`, on `node_`.
};

}  // namespace

absl::StatusOr<pb::LocatedBlocks> LocateBlocks(Client& client, const std::string& path,
                                               int64_t offset, int64_t length) {
  pb::GetBlockLocationsRequest request;
  request.set_path(path);
  request.set_offset(offset);
  request.set_length(length);
  ASSIGN_OR_RETURN(pb::GetBlockLocationsResponse response,
                   client.Call(client_namenode::kGetBlockLocations, request));
  return std::move(*response.mutable_locations());
}

absl::StatusOr<std::unique_ptr<Reader>> OpenReader(Client& client, const std::string& path,
                                                   bool verify_checksums) {
  auto reader = std::make_unique<HdfsReader>(client, path, verify_checksums);
  RETURN_IF_ERROR(reader->Open());
  return reader;
}

}  // namespace tusk::fs::hdfs
