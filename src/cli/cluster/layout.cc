#include "cli/cluster/layout.h"

#include <algorithm>
#include <random>
#include <set>

#include "common/disk.h"
#include "common/keys/cluster.h"
#include "common/keys/core.h"
#include "common/keys/datanode.h"
#include "common/keys/history.h"
#include "common/keys/metadata.h"
#include "common/keys/namenode.h"
#include "common/keys/scheduler.h"
#include "common/keys/topology.h"
#include "common/keys/yarn.h"
#include "common/net/socket.h"
#include "common/system.h"
#include "common/text.h"
#include "fs/paths.h"
#include "yarn/records.h"

namespace tusk::cli {
namespace {

using Path = std::filesystem::path;

constexpr char kConfFolder[] = "conf";
constexpr char kUnfinishedConfFolder[] = "conf.tmp";
constexpr char kExcludeFile[] = "dfs.exclude";
constexpr char kYarnExcludeFile[] = "yarn.exclude";
constexpr char kShufflePortKey[] = "mapreduce.shuffle.port";

std::string HostOf(int worker) { return fmt::format("127.0.0.{}", worker); }

// Gives Hadoop's usual ports, or ones that are unused on every worker's address.
class PortChooser {
 public:
  explicit PortChooser(const ClusterShape& shape) : shape_(shape), random_(RandomSeed()) {}

  uint16_t Instead(uint16_t usual) {
    // Below the kernel's range for outgoing connections, which could otherwise take the port of a
    // daemon that is restarting.
    std::uniform_int_distribution<uint16_t> candidates(14'000, 32'000);
    for (int tries = 0; shape_.free_ports && tries < 1000; ++tries) {
      const uint16_t port = candidates(random_);
      if (tried_.insert(port).second && IsFree(port)) return port;
    }
    return usual;
  }

 private:
  bool IsFree(uint16_t port) const {
    for (int worker = 1; worker <= shape_.workers; ++worker) {
      if (!Listener::Bind({HostOf(worker), port}).ok()) return false;
    }
    return true;
  }

  const ClusterShape& shape_;
  std::mt19937_64 random_;
  std::set<uint16_t> tried_;
};

// All daemons share these. What differs between workers follows from the worker's number.
std::map<std::string, std::string> GeneratedSettings(const Path& folder,
                                                     const ClusterShape& shape) {
  const std::string root = "${" + keys::kClusterFolder.name() + "}";
  const std::string worker = "${" + keys::kClusterWorker.name() + "}";
  const std::string master_host = HostOf(1);
  const std::string worker_host = "127.0.0." + worker;
  PortChooser ports(shape);
  const auto address = [&](const std::string& host, uint16_t usual_port) {
    return fmt::format("{}:{}", host, ports.Instead(usual_port));
  };
  return {
      {keys::kClusterFolder.name(), folder},
      {keys::kClusterWorkers.name(), std::to_string(shape.workers)},
      {keys::kClusterWorker.name(), "1"},
      {keys::kTopologyTable.name(), root + "/conf/topology.table"},
      {keys::kDefaultFs.name(), "hdfs://" + address(master_host, 8020)},
      {keys::kNameNodeServiceAddress.name(), address(master_host, 8022)},
      {keys::kNameNodeDirs.name(), root + "/data/namenode"},
      {keys::kCheckpointDirs.name(), root + "/data/secondarynamenode"},
      {keys::kExcludedHosts.name(), root + "/conf/" + kExcludeFile},
      {keys::kReplication.name(), std::to_string(std::min(3, shape.workers))},
      {keys::kDataNodeAddress.name(), address(worker_host, 9866)},
      {keys::kDataNodeIpcAddress.name(), address(worker_host, 9867)},
      {keys::kDataNodeDataDirs.name(), root + "/data/datanode-" + worker},
      // So that the NameNode sees a container as being on its worker's host.
      {"dfs.client.local.interfaces", "${env.NM_HOST:-" + master_host + "}"},
      {"dfs.client.block.write.replace-datanode-on-failure.best-effort", "true"},
      {keys::kResourceManagerAddress.name(), address(master_host, 8032)},
      {keys::kResourceManagerFolder.name(), root + "/data/resourcemanager"},
      {keys::kExcludedNodes.name(), root + "/conf/" + kYarnExcludeFile},
      {keys::kNodeManagerHost.name(), worker_host},
      {keys::kNodeManagerLocalDirs.name(), root + "/data/nodemanager-" + worker},
      {keys::kNodeManagerLogDirs.name(), root + "/logs/nodemanager-" + worker},
      {keys::kNodeManagerMemoryMb.name(),
       std::to_string(yarn::MachineCapacity().memory_mb / shape.workers)},
      {keys::kNodeManagerVcores.name(),
       std::to_string(std::max<int64_t>(1, yarn::MachineCapacity().vcores / shape.workers))},
      {keys::kHistoryAddress.name(), address(master_host, 10020)},
      {keys::kHistoryFolder.name(), root + "/data/historyserver"},
      {"mapreduce.framework.name", "yarn"},
      {kShufflePortKey, std::to_string(ports.Instead(13562))},
  };
}

std::string SiteFileOf(std::string_view key) {
  if (key.starts_with("dfs.")) return "hdfs-site.xml";
  if (key.starts_with("yarn.")) return "yarn-site.xml";
  return key.starts_with("mapred") ? "mapred-site.xml" : "core-site.xml";
}

std::string TopologyTable(const ClusterShape& shape) {
  std::string table;
  for (int worker = 1; worker <= shape.workers; ++worker) {
    table += fmt::format("{} /rack-{}\n", HostOf(worker), (worker - 1) % shape.racks + 1);
  }
  return table;
}

absl::StatusOr<Address> NameNodeAddress(const Configuration& configuration) {
  const std::string given = configuration.Get(keys::kNameNodeRpcAddress);
  const std::string default_fs = configuration.Get(keys::kDefaultFs);
  auto address = Address::Parse(given.empty() ? fs::SplitUri(default_fs).authority : given);
  RETURN_IF_ERROR(WithContext(address.status(), "{} must be hdfs://host:port in a cluster",
                              keys::kDefaultFs.name()));
  return address;
}

ClusterDaemon DaemonIn(const Path& folder, Role role, int worker) {
  const std::string name =
      worker > 0 ? fmt::format("{}-{}", NameOf(role), worker) : std::string(NameOf(role));
  return {.role = role,
          .name = name,
          .worker = worker,
          .log_file = folder / "logs" / (name + ".log"),
          .pid_file = folder / "run" / (name + ".pid")};
}

absl::Status NoCluster(const Path& folder) {
  return Error(ErrorKind::kNotFound,
               "there is no cluster in {}; name its folder with --dir, or make one with `tusk "
               "cluster start`",
               folder.string());
}

absl::StatusOr<ClusterDaemon> DescribeDaemon(const Path& folder, const Configuration& shared,
                                             Role role, int worker) {
  ClusterDaemon daemon = DaemonIn(folder, role, worker);
  ASSIGN_OR_RETURN(
      const Configuration own,
      shared.With({{keys::kClusterWorker.name(), std::to_string(std::max(worker, 1))}}));
  switch (role) {
    case Role::kNameNode: {
      ASSIGN_OR_RETURN(const Address clients, NameNodeAddress(own));
      daemon.listens_on = {clients, own.Get(keys::kNameNodeServiceAddress)};
      daemon.data_dirs = own.Get(keys::kNameNodeDirs);
      break;
    }
    case Role::kSecondaryNameNode:
      daemon.data_dirs = own.Get(keys::kCheckpointDirs);
      break;
    case Role::kResourceManager:
      daemon.listens_on = {own.Get(keys::kResourceManagerAddress)};
      daemon.data_dirs = {own.Get(keys::kResourceManagerFolder)};
      break;
    case Role::kHistoryServer: {
      ASSIGN_OR_RETURN(daemon.listens_on.emplace_back(),
                       Address::Parse(own.Get(keys::kHistoryAddress)));
      daemon.data_dirs = {own.Get(keys::kHistoryFolder)};
      break;
    }
    case Role::kDataNode:
      daemon.listens_on = {own.Get(keys::kDataNodeAddress), own.Get(keys::kDataNodeIpcAddress)};
      daemon.data_dirs = own.Get(keys::kDataNodeDataDirs);
      break;
    case Role::kNodeManager: {
      const Address address = own.Get(keys::kNodeManagerAddress);
      const int64_t shuffle_port = ParseInt(own.Find(kShufflePortKey).value_or("")).value_or(0);
      daemon.listens_on = {address, {address.host, static_cast<uint16_t>(shuffle_port)}};
      daemon.data_dirs = own.Get(keys::kNodeManagerLocalDirs);
      break;
    }
  }
  return daemon;
}

}  // namespace

std::string_view NameOf(Role role) {
  constexpr std::array kNames = {"namenode",    "resourcemanager",   "datanode",
                                 "nodemanager", "secondarynamenode", "historyserver"};
  return kNames.at(static_cast<size_t>(role));
}

std::optional<ProcessHandle> ClusterDaemon::Process() const {
  std::optional<ProcessHandle> process =
      ProcessHandle::Find(ReadWholeFile(RealDisk(), pid_file).value_or(""));
  if (!process) return std::nullopt;
  // A daemon works in its cluster's folder. If this is a copy of that, the daemon is not ours.
  std::error_code unknown;
  const bool is_ours = std::filesystem::equivalent(fmt::format("/proc/{}/cwd", process->pid()),
                                                   pid_file.parent_path().parent_path(), unknown);
  if (!is_ours && !unknown) return std::nullopt;
  return process;
}

absl::StatusOr<std::vector<ClusterDaemon>> StartedDaemons(const Path& folder) {
  if (!ClusterLayout::ExistsIn(folder)) return NoCluster(folder);
  std::vector<ClusterDaemon> daemons;
  for (const Role role : {Role::kNameNode, Role::kResourceManager, Role::kDataNode,
                          Role::kNodeManager, Role::kSecondaryNameNode, Role::kHistoryServer}) {
    for (int worker = 0; worker <= keys::kClusterWorkers.spec().max; ++worker) {
      ClusterDaemon daemon = DaemonIn(folder, role, worker);
      if (RealDisk().Exists(daemon.pid_file)) daemons.push_back(std::move(daemon));
    }
  }
  return daemons;
}

bool ClusterLayout::ExistsIn(const Path& folder) {
  // A folder that cannot be read counts, so that opening it gives the real cause.
  const absl::Status found = RealDisk().Stat(folder / kConfFolder / "core-site.xml").status();
  return found.ok() || Is(found, ErrorKind::kAccessDenied);
}

absl::StatusOr<ClusterLayout> ClusterLayout::Open(const Path& folder) {
  Configuration configuration;
  if (ExistsIn(folder)) {
    ASSIGN_OR_RETURN(configuration, Configuration::FromFolder(folder / kConfFolder));
  }
  if (!configuration.IsSet(keys::kClusterFolder)) return NoCluster(folder);
  // A copy's settings would still point at the original.
  const std::string home = configuration.Get(keys::kClusterFolder);
  if (std::error_code error; !std::filesystem::equivalent(home, folder, error)) {
    return Error(ErrorKind::kInvalidArgument,
                 "the cluster in {} was made in {}; if it has moved, correct {} in "
                 "conf/core-site.xml",
                 folder.string(), home, keys::kClusterFolder.name());
  }
  return Describe(folder, std::move(configuration));
}

absl::StatusOr<ClusterLayout> ClusterLayout::Plan(const Path& folder, const ClusterShape& shape) {
  if (folder.string().find_first_of(",$") != std::string::npos) {
    return Error(ErrorKind::kInvalidPath,
                 "{} has ',' or '$' in its path, which settings cannot hold; choose another --dir",
                 folder.string());
  }
  for (const DirectoryEntry& entry :
       RealDisk().List(folder).value_or(std::vector<DirectoryEntry>())) {
    if (entry.name == kUnfinishedConfFolder || entry.name == "lost+found") continue;
    return Error(ErrorKind::kDirectoryNotEmpty,
                 "{} holds other files and no cluster; give --dir a new or empty folder",
                 folder.string());
  }

  std::map<std::string, std::string> settings = GeneratedSettings(folder, shape);
  for (const auto& [key, value] : shape.settings) settings[key] = value;
  ASSIGN_OR_RETURN(Configuration configuration,
                   Configuration().With({settings.begin(), settings.end()}));
  ASSIGN_OR_RETURN(ClusterLayout layout, Describe(folder, std::move(configuration)));

  std::map<std::string, Settings> by_file;
  for (const auto& setting : settings) by_file[SiteFileOf(setting.first)].emplace_back(setting);
  for (const auto& [file, own] : by_file) layout.unsaved_files_[file] = SettingsToXml(own);
  layout.unsaved_files_["topology.table"] = TopologyTable(shape);
  layout.unsaved_files_[kExcludeFile] = layout.unsaved_files_[kYarnExcludeFile] = "";
  return layout;
}

absl::StatusOr<ClusterLayout> ClusterLayout::Describe(const Path& folder,
                                                      Configuration configuration) {
  ClusterLayout layout;
  const auto add = [&](Role role, int worker) -> absl::Status {
    ASSIGN_OR_RETURN(ClusterDaemon daemon, DescribeDaemon(folder, configuration, role, worker));
    layout.daemons_.push_back(std::move(daemon));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(add(Role::kNameNode, 0));
  RETURN_IF_ERROR(add(Role::kResourceManager, 0));
  if (configuration.Get(keys::kClusterHasSecondary))
    RETURN_IF_ERROR(add(Role::kSecondaryNameNode, 0));
  if (!configuration.Get(keys::kHistoryAddress).empty())
    RETURN_IF_ERROR(add(Role::kHistoryServer, 0));
  for (const Role role : {Role::kDataNode, Role::kNodeManager}) {
    for (int worker = 1; worker <= configuration.Get(keys::kClusterWorkers); ++worker) {
      RETURN_IF_ERROR(add(role, worker));
    }
  }
  layout.folder_ = folder;
  layout.configuration_ = std::move(configuration);
  return layout;
}

absl::Status ClusterLayout::Save() const {
  Disk& disk = RealDisk();
  const Path unfinished = folder_ / kUnfinishedConfFolder;
  RETURN_IF_ERROR(disk.MakeDirectories(unfinished));
  for (const auto& [name, contents] : unsaved_files_) {
    RETURN_IF_ERROR(WriteFileAtomically(disk, unfinished / name, contents));
  }
  RETURN_IF_ERROR(disk.Rename(unfinished, folder_ / kConfFolder));
  return disk.SyncDirectory(folder_);
}

void ClusterLayout::Erase() const {
  for (const char* name : {"data", "logs", "run", kUnfinishedConfFolder, kConfFolder}) {
    RealDisk().RemoveTree(folder_ / name).IgnoreError();
  }
}

Environment ClusterLayout::ClientEnvironment() const {
  return {{"TUSK_CONF_DIR", folder_ / kConfFolder}, {"HADOOP_CONF_DIR", folder_ / kConfFolder}};
}

}  // namespace tusk::cli
