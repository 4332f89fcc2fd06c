#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/namenode/namesystem_fixture.h"

namespace tusk::namenode {

// Adds DataNodes that keep replicas and obey commands, and writers that mend their pipelines.
// Replicas have a length but no bytes. Odd and even nodes are on different racks, if racks are on.
class SimulatedClusterTest : public NamesystemTest {
 protected:
  struct Replica {
    int64_t stamp = 0;
    int64_t length = 0;
    bool finalized = false;
    bool interrupted = false;
    bool corrupt = false;
    int64_t frozen_at = 0;
  };
  struct Node {
    bool up = true;
    bool scans = true;  // Reports its corrupt replicas.
    bool refuses_copies = false;
    bool gives_verdicts = true;
    bool must_report_all = true;
    int64_t capacity = 1000 * kBlockSize;
    std::map<int64_t, Replica> replicas;  // By block id.
    std::set<int64_t> changed;
  };
  struct Writer {
    std::string client;
    int64_t file = 0;
    std::optional<pb::ExtendedBlock> block;  // With the acknowledged length.
    std::vector<int> pipeline;               // Empty if the block is finished.
  };

  // Restarts the NameNode with these settings, which later restarts keep, and adds nodes.
  void StartCluster(int nodes, Settings settings = {}, bool racks = false);
  void RestartNameNode() { Restart(settings_); }
  void Kill(int node) { nodes_.at(node).up = false; }
  // Adds a node, or restarts it.
  void Revive(int node);
  void Exclude(const std::vector<int>& nodes);

  // The node reports, and makes a heartbeat. Returns its commands.
  pb::DataNodeHeartbeatResponse Poll(int node);
  void Obey(int node, const pb::DataNodeHeartbeatResponse& commands);
  // Lets all nodes poll and obey until nothing is left to do without time passing.
  void Settle();
  void RunFor(Duration duration, Duration step = 1s);

  absl::StatusOr<Writer> OpenNew(const std::string& path, int replication = 3);
  absl::StatusOr<Writer> OpenToAppend(const std::string& path, bool takes_new_stamp = true);
  // Adds to the last block, or to a new one, and flushes.
  absl::Status Write(Writer& writer, int64_t bytes);
  // Goes on under a new stamp, without the nodes that are down and with any spare ones.
  absl::Status MendPipeline(Writer& writer);
  absl::Status FinishBlock(Writer& writer);
  absl::Status Close(Writer& writer);
  // A closed file of one block, whose id it returns.
  int64_t Put(const std::string& path, int64_t bytes = 100, int replication = 3);
  absl::StatusOr<bool> RecoverLease(const std::string& path);
  absl::StatusOr<bool> Truncate(const std::string& path, int64_t length);

  // The nodes, up or down, that have any replica of the block.
  std::vector<int> OnDisk(int64_t block) const;
  pb::DataNodeInfo InfoOf(int node);

  std::map<int, Node> nodes_;
  std::function<void(int node, int64_t block)> before_deletion_ = [](int, int64_t) {};
  int copies_made_ = 0;
  int verifications_made_ = 0;

 private:
  void SendReports(int node);
  void Copy(int node, const pb::CopyBlockCommand& command);
  void Verify(int node, const pb::VerifyReplicaCommand& command);
  void SendOutcomes(int node, pb::OutcomeReportRequest outcomes);
  // Whether the node is up, and would take more of the writer's block.
  bool Accepts(int node, const Writer& writer) const;

  test::TempDir dir_;
  Settings settings_;
  int writers_ = 0;
};

}  // namespace tusk::namenode
