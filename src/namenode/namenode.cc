#include "namenode/namenode.h"

#include <optional>

#include "common/keys/core.h"
#include "common/keys/namenode.h"
#include "common/log.h"
#include "common/rpc/grpc_server.h"
#include "common/rpc/ipc_server.h"
#include "common/system.h"
#include "namenode/audit_log.h"
#include "namenode/checkpointer.h"
#include "namenode/loading.h"
#include "namenode/shell.h"
#include "namenode/storage.h"

namespace tusk::namenode {
namespace {

constexpr uint16_t kDefaultRpcPort = 8020;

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

absl::StatusOr<std::filesystem::path> StorageFolder(const Configuration& configuration) {
  const std::vector<std::string> folders = configuration.Get(keys::kNameNodeDirs);
  if (folders.size() != 1) {
    return Error(ErrorKind::kInvalidArgument,
                 "{} names {} folders; set it to the one folder for the NameNode's metadata",
                 keys::kNameNodeDirs.name(), folders.size());
  }
  return ParseStorageFolder(folders.front());
}

class RunningNameNode : public NameNode {
 public:
  absl::Status Start(const Configuration& configuration, Disk& disk, const Clock& clock,
                     NameNodeOptions options) {
    // A wrong setting or a taken port is refused before the folder is touched.
    ASSIGN_OR_RETURN(const std::filesystem::path folder, StorageFolder(configuration));
    ASSIGN_OR_RETURN(NamesystemSettings settings, NamesystemSettings::From(configuration));
    ASSIGN_OR_RETURN(const Address rpc_address, RpcAddress(configuration));
    ASSIGN_OR_RETURN(Listener listener, Listener::Bind(rpc_address));
    const Address service_address = configuration.Get(keys::kNameNodeServiceAddress);
    RETURN_IF_ERROR(Listener::Bind(service_address).status());
    ASSIGN_OR_RETURN(LogFile audit_log, OpenAuditLog(configuration));

    const MonoTime start = clock.Now();
    const Metadata empty(CurrentUser(), configuration.Get(keys::kSuperuserGroup),
                         clock.WallMillis());
    ASSIGN_OR_RETURN(storage_, OpenStorage(disk, folder, empty));
    journal::Log& log = *storage_.log;
    ASSIGN_OR_RETURN(std::unique_ptr<journal::Writer> writer, log.BecomeWriter());
    ASSIGN_OR_RETURN(LoadedMetadata loaded, LoadMetadata(log, log.committed()));
    LogInfo("loaded {} inodes from image {} and {} edits in {} ms", loaded.metadata->tree().size(),
            loaded.image_id, log.committed() - loaded.image_id, ToMillis(clock.Now() - start));

    Namesystem::Identity identity{.epoch = writer->epoch()};
    identity.namespace_info.set_cluster_id(storage_.identity.cluster_id);
    identity.namespace_info.set_block_pool(storage_.identity.block_pool);
    shell_.emplace(std::make_unique<Namesystem>(std::move(loaded.metadata), std::move(settings),
                                                std::move(identity), clock.Now(), RandomSeed()),
                   std::move(writer), clock,
                   Shell::Options{.heartbeat_interval = configuration.Get(keys::kHeartbeatInterval),
                                  .patience = options.patience,
                                  .on_log_failure = std::move(options.on_log_failure),
                                  .users = std::make_shared<Users>(configuration, clock),
                                  .audit_log = std::move(audit_log)});
    checkpointer_.emplace(
        log, loaded.image_id,
        Checkpointer::Schedule{.edits = configuration.Get(keys::kCheckpointEdits),
                               .period = configuration.Get(keys::kCheckpointPeriod)},
        clock);

    ASSIGN_OR_RETURN(service_, rpc::GrpcServer::Start(service_address, shell_->DataNodeService()));
    rpc_.emplace(std::move(listener), shell_->ClientService(),
                 rpc::IpcServerOptions{.max_frame_bytes = configuration.Get(keys::kIpcMaxFrame)});
    LogInfo("serving clients at {} and DataNodes at {}", rpc_->address(), service_->address());
    return absl::OkStatus();
  }

  const Address& rpc_address() const override { return rpc_->address(); }
  const Address& service_address() const override { return service_->address(); }

 private:
  Storage storage_;
  std::optional<Shell> shell_;
  std::optional<Checkpointer> checkpointer_;
  std::unique_ptr<rpc::GrpcServer> service_;
  std::optional<rpc::IpcServer> rpc_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<NameNode>> NameNode::Start(const Configuration& configuration,
                                                          Disk& disk, const Clock& clock,
                                                          NameNodeOptions options) {
  auto namenode = std::make_unique<RunningNameNode>();
  RETURN_IF_ERROR(namenode->Start(configuration, disk, clock, std::move(options)));
  return namenode;
}

}  // namespace tusk::namenode
