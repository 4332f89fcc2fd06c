#include "datanode/datanode.h"

#include <csignal>
#include <list>
#include <optional>

#include "common/executor.h"
#include "common/keys/datanode.h"
#include "common/keys/file_client.h"
#include "common/log.h"
#include "common/protocols/client_datanode.h"
#include "common/rpc/ipc_server.h"
#include "datanode/block_server.h"
#include "datanode/commands.h"
#include "datanode/namenode_link.h"
#include "datanode/scanner.h"

namespace tusk::datanode {
namespace {

absl::StatusOr<Listener> Bind(const Configuration& configuration, const AddressKey& key) {
  absl::StatusOr<Listener> listener = Listener::Bind(configuration.Get(key));
  RETURN_IF_ERROR(WithContext(listener.status(), "{}", key.name()));
  return listener;
}

rpc::Service MakeClientService(const ReplicaStore& store) {
  rpc::Service service;
  service.Handle(client_datanode::kGetReplicaVisibleLength,
                 [&store](const rpc::Caller&, const pb::GetReplicaVisibleLengthRequest& request,
                          const rpc::Reply<pb::GetReplicaVisibleLengthResponse>& reply) {
                   const absl::StatusOr<int64_t> length = store.VisibleLength(request.block());
                   if (!length.ok()) return reply(length.status());
                   pb::GetReplicaVisibleLengthResponse response;
                   response.set_length(*length);
                   reply(response);
                 });
  return service;
}

// Keeps an eye on one volume and its replicas, on a thread of its own.
class VolumeKeeper {
 public:
  VolumeKeeper(ReplicaStore& store, Volume& volume, const Clock& clock,
               const Configuration& configuration)
      : scanner_(store, volume, clock,
                 {.period = ScanPeriod(configuration),
                  .bytes_per_second = configuration.Get(keys::kScannerBytesPerSecond)}) {
    thread_.Every(configuration.Get(keys::kVolumeCheckInterval),
                  [&store, &volume] { store.Inspect(volume); });
    ScanAfter(0s);
  }

 private:
  static Duration ScanPeriod(const Configuration& configuration) {
    const Duration period = configuration.Get(keys::kScanPeriod);
    return period != 0s ? period : *keys::kScanPeriod.Parse(keys::kScanPeriod.spec().default_value);
  }

  void ScanAfter(Duration rest) {
    thread_.PostAfter(rest, [this] { ScanAfter(scanner_.Step()); });
  }

  VolumeScanner scanner_;
  Executor thread_;
};

class RunningDataNode : public DataNode {
 public:
  RunningDataNode(Configuration configuration, Disk& disk, const Clock& clock)
      : configuration_(std::move(configuration)),
        disk_(disk),
        clock_(clock),
        link_(configuration_, clock) {}

  // The link uses the store and the servers, and they tell it of changes until they stop.
  ~RunningDataNode() override { link_.Stop(); }

  absl::Status Begin() {
    ASSIGN_OR_RETURN(folders_,
                     CheckDataFolders(disk_, configuration_.Get(keys::kDataNodeDataDirs)));
    ASSIGN_OR_RETURN(transfer_listener_, Bind(configuration_, keys::kDataNodeAddress));
    ASSIGN_OR_RETURN(ipc_listener_, Bind(configuration_, keys::kDataNodeIpcAddress));
    transfer_address_ = transfer_listener_->address();
    ipc_address_ = ipc_listener_->address();

    const std::string hostname = configuration_.Get(keys::kDataNodeHostname);
    id_.set_host_name(hostname.empty() ? configuration_.Get(keys::kDataNodeAddress).host
                                       : hostname);
    id_.set_ip_address(transfer_address_.host);
    id_.set_transfer_port(transfer_address_.port);
    id_.set_ipc_port(ipc_address_.port);
    id_.set_info_port(0);
    return link_.Start([this](const pb::NamespaceInfo& info) { return Serve(info); });
  }

  const Address& transfer_address() const override { return transfer_address_; }
  const Address& ipc_address() const override { return ipc_address_; }

 private:
  absl::StatusOr<NameNodeLink::Node> Serve(const pb::NamespaceInfo& info) {
    ASSIGN_OR_RETURN(Storage storage,
                     OpenStorage(disk_, folders_, info.cluster_id(), info.block_pool(),
                                 configuration_.Get(keys::kDataNodeReservedBytes)));
    store_ = ReplicaStore::Load(
        std::move(storage), {.on_change = [this](int64_t block_id) { link_.NoteChange(block_id); },
                             .on_damage = [this](const Replica& replica) { NoteDamage(replica); }});
    commands_.emplace(
        *store_, transfer::ConnectOptions{.timeout = configuration_.Get(keys::kTransferTimeout)},
        [this](const pb::OutcomeReportRequest& outcomes) { link_.NoteOutcomes(outcomes); });
    for (const std::unique_ptr<Volume>& volume : store_->volumes()) {
      keepers_.emplace_back(*store_, *volume, clock_, configuration_);
    }
    id_.set_uuid(store_->identity().uuid);
    block_server_.emplace(*std::move(transfer_listener_), *store_, configuration_);
    ipc_server_.emplace(*std::move(ipc_listener_), MakeClientService(*store_),
                        rpc::IpcServerOptions{.max_frame_bytes = kMiB});
    LogInfo("serving {} replicas at {}", store_->BlockIds().size(), transfer_address_);
    return NameNodeLink::Node{
        .id = id_,
        .store = store_.get(),
        .active_transfers =
            [this] { return block_server_->active_transfers() + commands_->active_copies(); },
        .obey = [this](const pb::DataNodeHeartbeatResponse& orders) { commands_->Run(orders); },
        .cancel_deletions = [this] { commands_->CancelDeletions(); }};
  }

  void NoteDamage(const Replica& replica) {
    pb::OutcomeReportRequest report;
    *report.add_corrupt() = ToReported(replica);
    link_.NoteOutcomes(report);
  }

  const Configuration configuration_;
  Disk& disk_;
  const Clock& clock_;
  std::vector<Volume::Path> folders_;
  std::optional<Listener> transfer_listener_;
  std::optional<Listener> ipc_listener_;
  Address transfer_address_;
  Address ipc_address_;
  pb::DataNodeId id_;

  NameNodeLink link_;
  std::unique_ptr<ReplicaStore> store_;
  std::optional<CommandRunner> commands_;
  std::list<VolumeKeeper> keepers_;
  std::optional<BlockServer> block_server_;
  std::optional<rpc::IpcServer> ipc_server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DataNode>> DataNode::Start(const Configuration& configuration,
                                                          Disk& disk, const Clock& clock) {
  // sendfile has no flag to spare the process when a reader hangs up.
  std::signal(SIGPIPE, SIG_IGN);
  auto node = std::make_unique<RunningDataNode>(configuration, disk, clock);
  RETURN_IF_ERROR(node->Begin());
  return node;
}

}  // namespace tusk::datanode
