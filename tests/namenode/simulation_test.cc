// Random writes among random failures, from fixed seeds.

#include <random>

#include "tests/namenode/simulated_cluster.h"

namespace tusk::namenode {
namespace {

constexpr int kNodes = 6;

class SimulationTest : public SimulatedClusterTest, public testing::WithParamInterface<int> {
 protected:
  struct File {
    std::optional<Writer> writer;
    std::map<int64_t, int64_t> acknowledged;  // Each block's length, by id and so in order.
    int replication = 3;
  };

  int Below(int64_t bound) { return static_cast<int>(random_() % bound); }
  // How many nodes, up or down, have all that was acknowledged of the block, apart from `except`.
  int CountIntact(int64_t block, int64_t length, int except = 0) const;
  void CheckDeletion(int node, int64_t block);
  void UseAFile();
  void UseWriter(File& file);
  void ChangeClosedFile(const std::string& path, File& file);
  void CauseAFault();
  void CheckHealed(const std::string& path, const File& file);

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  std::map<std::string, File> files_;
};

int SimulationTest::CountIntact(int64_t block, int64_t length, int except) const {
  const BlockMap& blocks = namesystem_->metadata().blocks();
  const Index index = blocks.Find(block);
  return std::ranges::count_if(OnDisk(block), [&](int node) {
    const Replica& replica = nodes_.at(node).replicas.at(block);
    return node != except && !replica.corrupt && replica.length >= length && index != kNone &&
           replica.stamp >= blocks[index].generation_stamp;
  });
}

void SimulationTest::CheckDeletion(int node, int64_t block) {
  for (const auto& [path, file] : files_) {
    if (!file.acknowledged.contains(block)) continue;
    EXPECT_GT(CountIntact(block, file.acknowledged.at(block), node), 0)
        << "node " << node << " deletes the last copy of block " << block << " of " << path;
  }
}

void SimulationTest::UseAFile() {
  const std::string path = fmt::format("/{}", Below(8));
  if (!files_.contains(path)) {
    if (absl::StatusOr<Writer> writer = OpenNew(path); writer.ok()) files_[path].writer = *writer;
    return;
  }
  File& file = files_[path];
  if (Below(40) == 0) {
    if (Delete(path).ok()) files_.erase(path);
  } else if (file.writer) {
    UseWriter(file);
  } else if (IsClosed(path)) {
    ChangeClosedFile(path, file);
  } else {
    RecoverLease(path).IgnoreError();
  }
}

void SimulationTest::UseWriter(File& file) {
  Writer& writer = *file.writer;
  const int choice = Below(10);
  if (choice == 0 && !writer.pipeline.empty()) {
    // It dies with a packet that has reached only the first node.
    Node& first = nodes_[writer.pipeline.front()];
    const auto replica = first.replicas.find(writer.block->block_id());
    if (replica != first.replicas.end() && !replica->second.finalized) ++replica->second.length;
    return file.writer.reset();
  }
  if (choice <= 3) {
    Close(writer).IgnoreError();
    return file.writer.reset();
  }
  if ((choice == 4 && !FinishBlock(writer).ok()) || !Write(writer, 1 + Below(100)).ok()) {
    return file.writer.reset();
  }
  file.acknowledged[writer.block->block_id()] = writer.block->num_bytes();
}

void SimulationTest::ChangeClosedFile(const std::string& path, File& file) {
  const int choice = Below(6);
  if (choice == 0) {
    const int replication = 2 + Below(3);
    const std::string request = fmt::format("path: '{}' replication: {}", path, replication);
    if (Do(&Namesystem::SetReplication, request).ok()) file.replication = replication;
  } else if (choice == 1 && !InSafeMode()) {
    const pb::LocatedBlocks located = Locate(path);
    const int64_t length = Below(located.file_length() + 1);
    if (!Truncate(path, length).ok()) return;
    file.acknowledged.clear();
    for (const pb::LocatedBlock& block : located.blocks()) {
      const int64_t kept = std::min(block.block().num_bytes(), length - block.offset());
      if (kept > 0) file.acknowledged[block.block().block_id()] = kept;
    }
  } else if (const auto writer = OpenToAppend(path, /*takes_new_stamp=*/choice != 2); writer.ok()) {
    file.writer = *writer;
  }
}

void SimulationTest::CauseAFault() {
  const int number = 1 + Below(kNodes);
  Node& node = nodes_[number];
  const int choice = Below(12);
  if (!node.up || choice == 0) {
    Revive(number);
  } else if (choice <= 3) {
    Kill(number);
  } else if (choice == 4) {
    RestartNameNode();
  } else if (choice == 5) {
    Poll(number);  // The answer is lost.
    node.must_report_all = true;
  } else if (choice == 6) {
    Exclude(Below(2) == 0 ? std::vector<int>() : std::vector{number});
  } else if (choice == 7) {
    RunFor(Below(4) == 0 ? 160s : 40s, 20s);
  } else if (!node.replicas.empty()) {
    auto& [block, replica] = *std::next(node.replicas.begin(), Below(std::ssize(node.replicas)));
    // Damage that nobody has noticed cannot be allowed for, so it spares the blocks that change.
    const bool is_settled = std::ranges::any_of(files_, [&, id = block](const auto& entry) {
      const auto& blocks = entry.second.acknowledged;
      return blocks.contains(id) && id != blocks.rbegin()->first;
    });
    if (!is_settled || CountIntact(block, replica.length) < 3) return;
    replica.corrupt = true;
    Obey(number, Poll(number));
  }
}

void SimulationTest::CheckHealed(const std::string& path, const File& file) {
  ASSERT_TRUE(IsClosed(path)) << path;
  const pb::LocatedBlocks located = Locate(path);
  std::map<int64_t, int64_t> lengths;
  for (const pb::LocatedBlock& block : located.blocks()) {
    const int64_t id = block.block().block_id();
    lengths[id] = block.block().num_bytes();
    const std::vector<int> nodes = OnDisk(id);
    EXPECT_THAT(NodesOf(block), testing::UnorderedElementsAreArray(nodes)) << id;
    EXPECT_EQ(nodes.size(), file.replication) << id;
    EXPECT_EQ(CountIntact(id, lengths[id]), file.replication) << id;
    EXPECT_TRUE(std::ranges::any_of(nodes, [&](int node) { return node % 2 != nodes[0] % 2; }));
  }
  for (const auto& [block, length] : file.acknowledged) EXPECT_GE(lengths[block], length) << block;
}

TEST_P(SimulationTest, LosesNothingAcknowledgedAndHeals) {
  StartCluster(kNodes, {{"dfs.namenode.heartbeat.recheck-interval", "30000"}}, /*racks=*/true);
  before_deletion_ = [this](int node, int64_t block) { CheckDeletion(node, block); };
  for (int step = 0; step < 1500 && !HasFailure(); ++step) {
    const int choice = Below(20);
    const int node = 1 + Below(kNodes);
    if (choice == 0) {
      CauseAFault();
    } else if (choice == 1) {
      Advance(1s);
    } else if (choice < 9) {
      UseAFile();
    } else if (nodes_[node].up) {
      Obey(node, Poll(node));
    }
  }

  Exclude({});
  for (const auto& [number, node] : nodes_) {
    if (!node.up) Revive(number);
  }
  RunFor(22min, 20s);
  for (const auto& [path, file] : files_) CheckHealed(path, file);
  for (const auto& [number, node] : nodes_) {
    for (const auto& [block, replica] : node.replicas) {
      EXPECT_NE(namesystem_->metadata().blocks().Find(block), kNone) << "left over: " << block;
    }
  }
  const std::vector<std::string> live = ImageOf(namesystem_->metadata());
  RestartNameNode();
  EXPECT_EQ(ImageOf(namesystem_->metadata()), live);
}

INSTANTIATE_TEST_SUITE_P(Seeds, SimulationTest, testing::Range(0, 20));

}  // namespace
}  // namespace tusk::namenode
