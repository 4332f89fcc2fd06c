#include "tests/hdfs/small_hdfs.h"

#include <algorithm>

#include "common/protocols/datanode_namenode.h"
#include "common/rpc/grpc_client.h"

namespace tusk::test {

SmallHdfs::SmallHdfs(const std::filesystem::path& root, int datanodes, const Settings& settings)
    : root_(root),
      disk_(root),
      configuration_(Must(MakeConfiguration({
                                                {"dfs.namenode.name.dir", root / "namenode"},
                                                {"dfs.namenode.rpc-address", "127.0.0.1:0"},
                                                {"dfs.namenode.servicerpc-address", "127.0.0.1:0"},
                                                {"dfs.namenode.fs-limits.min-block-size", "512"},
                                                {"dfs.blocksize", std::to_string(kBlockBytes)},
                                                {"dfs.client-write-packet-size", "16k"},
                                                {"dfs.client.retry.window.base", "0"},
                                            })
                              .With(settings))),
      datanodes_(datanodes) {
  StartNameNode();
  for (int i = 0; i < datanodes; ++i) StartDataNode(i);
  AwaitReady(datanodes);
}

fs::Location SmallHdfs::At(const std::string& path, const Settings& settings) const {
  return Must(fs::FileSystems(Must(configuration_.With(settings))).Resolve(path));
}

void SmallHdfs::StartNameNode() {
  namenode_ = Must(namenode::NameNode::Start(configuration_, disk_, RealClock()));
  configuration_ = Must(configuration_.With({
      {"fs.defaultFS", "hdfs://" + namenode_->rpc_address().ToString()},
      {"dfs.namenode.rpc-address", namenode_->rpc_address().ToString()},
      {"dfs.namenode.servicerpc-address", namenode_->service_address().ToString()},
  }));
}

void SmallHdfs::StartDataNode(int index) {
  const std::string address = fmt::format("127.0.0.{}:0", index + 1);
  const Configuration configuration = Must(configuration_.With({
      {"dfs.datanode.address", address},
      {"dfs.datanode.ipc.address", address},
      {"dfs.datanode.data.dir", fmt::format("{0}/a,{0}/b", FolderOf(index).native())},
  }));
  datanodes_.at(index) = Must(datanode::DataNode::Start(configuration, disk_, RealClock()));
}

void SmallHdfs::AwaitReady(int datanodes) const {
  pb::AwaitNameNodeRequest request;
  request.set_datanodes(datanodes);
  request.set_wait_millis(20'000);
  const pb::AwaitNameNodeResponse response = Must(
      rpc::GrpcClient(namenode_->service_address()).Call(datanode_namenode::kAwaitReady, request));
  if (!response.ready()) Must(MakeError(ErrorKind::kTimedOut, response.reason()));
}

std::vector<std::filesystem::path> SmallHdfs::Replicas(int index) const {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(FolderOf(index))) {
    const std::filesystem::path name = entry.path().filename();
    if (name.native().starts_with("blk_") && !name.has_extension()) files.push_back(entry.path());
  }
  std::ranges::sort(files, {}, &std::filesystem::path::filename);
  return files;
}

std::filesystem::path SmallHdfs::FolderOf(int index) const {
  return root_ / fmt::format("datanode-{}", index);
}

}  // namespace tusk::test
