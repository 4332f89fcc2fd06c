#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "datanode/datanode.h"
#include "fs/file_system.h"
#include "namenode/namenode.h"
#include "tests/support/power_loss_disk.h"
#include "tests/support/testing.h"

namespace tusk::test {

// A NameNode and DataNodes inside the test's process, on one disk that can lose power. DataNode i,
// from 0, is the host 127.0.0.(i + 1). Blocks are 64 KB. A failure throws.
class SmallHdfs {
 public:
  static constexpr int64_t kBlockBytes = 64 * 1024;

  // Starts on what `root` holds, and returns once every daemon is ready.
  SmallHdfs(const std::filesystem::path& root, int datanodes, const Settings& settings = {});

  // The path as a client with these further settings sees it.
  fs::Location At(const std::string& path, const Settings& settings = {}) const;

  // These keep the NameNode's ports.
  void StartNameNode();
  void StopNameNode() { namenode_.reset(); }
  void StartDataNode(int index);
  void StopDataNode(int index) { datanodes_.at(index).reset(); }
  void AwaitReady(int datanodes) const;

  // The data files of one DataNode, in the order of their block ids.
  std::vector<std::filesystem::path> Replicas(int index) const;
  PowerLossDisk& disk() { return disk_; }

 private:
  std::filesystem::path FolderOf(int index) const;

  const std::filesystem::path root_;
  PowerLossDisk disk_;
  Configuration configuration_;
  std::unique_ptr<namenode::NameNode> namenode_;
  std::vector<std::unique_ptr<datanode::DataNode>> datanodes_;
};

}  // namespace tusk::test
