#include "namenode/namenode.h"

#include <optional>

#include "common/keys/core.h"
#include "common/keys/namenode.h"
#include "common/log.h"
#include "common/rpc/grpc_server.h"
#include "common/rpc/ipc_server.h"
#include "common/system.h"
#include "namenode/admin/admin_service.h"
#include "namenode/admin/trash_emptier.h"
#include "namenode/audit_log.h"
#include "namenode/checkpointer.h"
#include "namenode/loading.h"
#include "namenode/shell.h"
#include "namenode/storage.h"

namespace tusk::namenode {
namespace {

constexpr uint16_t kDefaultRpcPort = 8020;

class RunningNameNode : public NameNode {
 public:
  absl::Status Start(const Configuration& configuration, Disk& disk, const Clock& clock,
                     NameNodeOptions options) {
    // A wrong setting or a taken port is refused before any folder is touched.
    ASSIGN_OR_RETURN(const NameFolders folders, NameFolders::From(configuration, disk));
    ASSIGN_OR_RETURN(NamesystemSettings settings, NamesystemSettings::From(configuration));
    ASSIGN_OR_RETURN(const Address rpc_address, RpcAddress(configuration));
    ASSIGN_OR_RETURN(Listener listener, Listener::Bind(rpc_address));
    const Address service_address = configuration.Get(keys::kNameNodeServiceAddress);
    RETURN_IF_ERROR(Listener::Bind(service_address).status());
    ASSIGN_OR_RETURN(LogFile audit_log, OpenAuditLog(configuration));

    const MonoTime start = clock.Now();
    ASSIGN_OR_RETURN(storage_, OpenStorage(folders, *EmptyMetadata(configuration, clock)));
    journal::Log& log = *storage_.log;
    ASSIGN_OR_RETURN(LoadedMetadata loaded, LoadStorage(storage_));
    ASSIGN_OR_RETURN(std::unique_ptr<journal::Writer> writer, log.BecomeWriter());
    const journal::Epoch epoch = writer->epoch();
    const auto users = std::make_shared<Users>(configuration, clock);
    LogInfo("loaded {} inodes from image {} and {} edits in {} ms", loaded.metadata->tree().size(),
            loaded.image_id, log.committed() - loaded.image_id, ToMillis(clock.Now() - start));

    Namesystem::Identity identity{.epoch = epoch};
    identity.namespace_info.set_cluster_id(storage_.identity.cluster_id);
    identity.namespace_info.set_block_pool(storage_.identity.block_pool);
    shell_.emplace(std::make_unique<Namesystem>(std::move(loaded.metadata), std::move(settings),
                                                std::move(identity), clock.Now(), RandomSeed()),
                   std::move(writer), clock,
                   Shell::Options{.heartbeat_interval = configuration.Get(keys::kHeartbeatInterval),
                                  .patience = options.patience,
                                  .on_log_failure = std::move(options.on_log_failure),
                                  .users = users,
                                  .audit_log = std::move(audit_log)});
    checkpointer_.emplace(log, loaded.image_id, CheckpointSchedule::From(configuration), clock);
    admin_.emplace(storage_, epoch, *checkpointer_, users);
    rpc::Service client_service = shell_->ClientService();
    admin_->AddTo(client_service);

    ASSIGN_OR_RETURN(service_, rpc::GrpcServer::Start(service_address, shell_->DataNodeService()));
    rpc_.emplace(std::move(listener), std::move(client_service),
                 rpc::IpcServerOptions{.max_frame_bytes = configuration.Get(keys::kIpcMaxFrame)});
    trash_emptier_.emplace(configuration, rpc_->address(), clock);
    LogInfo("serving clients at {} and DataNodes at {}", rpc_->address(), service_->address());
    return absl::OkStatus();
  }

  const Address& rpc_address() const override { return rpc_->address(); }
  const Address& service_address() const override { return service_->address(); }

 private:
  Storage storage_;
  std::optional<Shell> shell_;
  std::optional<Checkpointer> checkpointer_;
  std::optional<AdminService> admin_;
  std::unique_ptr<rpc::GrpcServer> service_;
  std::optional<rpc::IpcServer> rpc_;
  std::optional<TrashEmptier> trash_emptier_;
};

}  // namespace

absl::StatusOr<Address> RpcAddress(const Configuration& configuration) {
  std::string authority = configuration.Get(keys::kNameNodeRpcAddress);
  if (authority.empty()) {
    constexpr std::string_view kScheme = "hdfs://";
    const std::string uri = configuration.Get(keys::kDefaultFs);
    if (!uri.starts_with(kScheme)) {
      return Error(ErrorKind::kInvalidArgument,
                   "the NameNode has no address, since {} is {}; set it to hdfs://host:{}",
                   keys::kDefaultFs.name(), uri, kDefaultRpcPort);
    }
    authority = uri.substr(kScheme.size(), uri.find('/', kScheme.size()) - kScheme.size());
  }
  const bool has_port = authority.find(':') != std::string::npos && !authority.ends_with(']');
  return Address::Parse(has_port ? authority : fmt::format("{}:{}", authority, kDefaultRpcPort));
}

absl::StatusOr<std::unique_ptr<NameNode>> NameNode::Start(const Configuration& configuration,
                                                          Disk& disk, const Clock& clock,
                                                          NameNodeOptions options) {
  auto namenode = std::make_unique<RunningNameNode>();
  RETURN_IF_ERROR(namenode->Start(configuration, disk, clock, std::move(options)));
  return namenode;
}

}  // namespace tusk::namenode
