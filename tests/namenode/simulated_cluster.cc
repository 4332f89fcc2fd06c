#include "tests/namenode/simulated_cluster.h"

#include <algorithm>

namespace tusk::namenode {

using test::Must;

namespace {

template <typename Replica>
pb::ReportedReplica Reported(int64_t block, const Replica& replica) {
  pb::ReportedReplica reported;
  reported.set_block_id(block);
  reported.set_generation_stamp(replica.stamp);
  reported.set_length(replica.length);
  reported.set_finalized(replica.finalized);
  return reported;
}

}  // namespace

void SimulatedClusterTest::StartCluster(int nodes, Settings settings, bool racks) {
  std::string table;
  for (int node = 1; racks && node < 20; ++node) {
    table += fmt::format("10.0.0.{} /r{}\n", node, node % 2);
  }
  test::WriteFile(dir_ / "racks", table);
  test::WriteFile(dir_ / "excluded", "");
  settings_ = std::move(settings);
  settings_.emplace_back("net.topology.table.file.name", dir_ / "racks");
  settings_.emplace_back("dfs.hosts.exclude", dir_ / "excluded");
  RestartNameNode();
  for (int node = 1; node <= nodes; ++node) Revive(node);
  Settle();
}

void SimulatedClusterTest::Revive(int node) {
  nodes_[node].up = true;
  for (auto& [block, replica] : nodes_[node].replicas) {
    replica.interrupted = !replica.finalized;
    replica.frozen_at = 0;
  }
  sessions_.erase(node);
}

void SimulatedClusterTest::Exclude(const std::vector<int>& nodes) {
  std::string text = "# Departing\n";
  for (const int node : nodes) text += fmt::format("10.0.0.{}\n", node);
  test::WriteFile(dir_ / "excluded", text);
  namesystem_->SetHostLists(Must(HostLists::Load(namesystem_->settings().host_files)),
                            clock_.Now());
  FinishWork();
}

void SimulatedClusterTest::SendReports(int number) {
  Node& node = nodes_.at(number);
  pb::BlockReportRequest report;
  *report.mutable_session() = sessions_[number];
  if (Must(Do(&Namesystem::BlockReport, report)).must_register()) {
    Register(number);
    *report.mutable_session() = sessions_[number];
    node.must_report_all = true;
  }
  pb::OutcomeReportRequest outcomes;
  for (const auto& [block, replica] : node.replicas) {
    if (node.must_report_all) node.changed.insert(block);
    if (replica.corrupt && node.scans) {
      *outcomes.add_corrupt() = Reported(block, replica);
    }
  }
  report.set_begins_full_report(node.must_report_all);
  report.set_ends_full_report(std::exchange(node.must_report_all, false));
  for (const int64_t block : std::exchange(node.changed, {})) {
    if (node.replicas.contains(block)) {
      *report.add_replicas() = Reported(block, node.replicas[block]);
    } else {
      report.add_deleted_block_ids(block);
    }
  }
  Must(Do(&Namesystem::BlockReport, report));
  SendOutcomes(number, outcomes);
}

void SimulatedClusterTest::SendOutcomes(int node, pb::OutcomeReportRequest outcomes) {
  *outcomes.mutable_session() = sessions_[node];
  Must(Do(&Namesystem::OutcomeReport, outcomes));
}

pb::DataNodeHeartbeatResponse SimulatedClusterTest::Poll(int number) {
  SendReports(number);
  const Node& node = nodes_.at(number);
  int64_t used = 0;
  for (const auto& [block, replica] : node.replicas) used += replica.length;
  pb::DataNodeHeartbeatRequest request;
  *request.mutable_session() = sessions_[number];
  request.mutable_usage()->set_capacity(node.capacity);
  request.mutable_usage()->set_used(used);
  request.mutable_usage()->set_remaining(node.capacity - used);
  namesystem_->Heartbeat(clock_.Now(), request);
  FinishWork();
  return namesystem_->TakeCommands(request.session(), clock_.Now());
}

void SimulatedClusterTest::Obey(int number, const pb::DataNodeHeartbeatResponse& commands) {
  Node& node = nodes_.at(number);
  const auto erase = [&](int64_t block, int64_t highest_stamp) {
    node.changed.insert(block);
    if (!node.replicas.contains(block) || node.replicas[block].stamp > highest_stamp) return;
    before_deletion_(number, block);
    node.replicas.erase(block);
  };
  for (const int64_t block : commands.delete_block_ids()) erase(block, INT64_MAX);
  for (const auto& command : commands.delete_replicas()) {
    erase(command.block_id(), command.generation_stamp());
  }
  for (const auto& command : commands.copies()) Copy(number, command);
  for (const auto& command : commands.verifications()) Verify(number, command);
  for (const auto& command : commands.freezes()) {
    pb::OutcomeReportRequest outcomes;
    pb::FreezeOutcome& outcome = *outcomes.add_freezes();
    outcome.set_block_id(command.block_id());
    outcome.set_recovery_stamp(command.recovery_stamp());
    if (const auto found = node.replicas.find(command.block_id()); found != node.replicas.end()) {
      found->second.frozen_at = std::max(found->second.frozen_at, command.recovery_stamp());
      *outcome.mutable_replica() = Reported(found->first, found->second);
      outcome.set_interrupted(found->second.interrupted);
    }
    SendOutcomes(number, outcomes);
  }
  for (const auto& command : commands.seals()) {
    const auto found = node.replicas.find(command.block_id());
    if (found == node.replicas.end() || found->second.frozen_at != command.recovery_stamp())
      continue;
    ASSERT_GE(found->second.length, command.length());
    found->second = {.stamp = command.recovery_stamp(),
                     .length = command.length(),
                     .finalized = true,
                     .corrupt = found->second.corrupt};
    node.changed.insert(command.block_id());
  }
}

void SimulatedClusterTest::Copy(int number, const pb::CopyBlockCommand& command) {
  const pb::ExtendedBlock& block = command.block();
  const std::map<int64_t, Replica>& replicas = nodes_.at(number).replicas;
  Node& target = nodes_.at(std::stoi(command.target().id().uuid()));
  const auto source = replicas.find(block.block_id());
  const auto old = target.replicas.find(block.block_id());

  pb::OutcomeReportRequest outcomes;
  pb::CopyOutcome& outcome = *outcomes.add_copies();
  outcome.set_block_id(block.block_id());
  outcome.set_target_uuid(command.target().id().uuid());
  if (source == replicas.end() || !source->second.finalized ||
      source->second.stamp != block.generation_stamp() ||
      source->second.length != block.num_bytes()) {
    outcome.set_error("no such replica");
  } else if (!target.up || target.refuses_copies ||
             (old != target.replicas.end() && (old->second.stamp > block.generation_stamp() ||
                                               old->second.frozen_at > block.generation_stamp()))) {
    outcome.set_error("refused");
  } else if (source->second.corrupt) {
    outcome.set_error("checksum");
    *outcomes.add_corrupt() = Reported(source->first, source->second);
  } else {
    target.replicas[block.block_id()] = {
        .stamp = block.generation_stamp(), .length = block.num_bytes(), .finalized = true};
    target.changed.insert(block.block_id());
    ++copies_made_;
  }
  SendOutcomes(number, outcomes);
}

void SimulatedClusterTest::Verify(int number, const pb::VerifyReplicaCommand& command) {
  const Node& node = nodes_.at(number);
  const pb::ReportedReplica& wanted = command.replica();
  pb::OutcomeReportRequest outcomes;
  pb::VerifyOutcome& outcome = *outcomes.add_verifications();
  outcome.set_block_id(wanted.block_id());
  outcome.set_number(command.number());
  const auto found = node.replicas.find(wanted.block_id());
  if (node.gives_verdicts && found != node.replicas.end() && found->second.finalized &&
      found->second.stamp == wanted.generation_stamp() && found->second.length == wanted.length()) {
    const bool corrupt = found->second.corrupt;
    outcome.set_verdict(corrupt ? pb::VerifyOutcome::DAMAGED : pb::VerifyOutcome::SOUND);
    if (corrupt) *outcomes.add_corrupt() = wanted;
  }
  ++verifications_made_;
  SendOutcomes(number, outcomes);
}

void SimulatedClusterTest::Settle() {
  for (int round = 0, quiet_rounds = 0; quiet_rounds < 2; ++round) {
    ASSERT_LT(round, 1000) << "the commands never end";
    ++quiet_rounds;
    for (const auto& [number, node] : nodes_) {
      if (!node.up) continue;
      pb::DataNodeHeartbeatResponse commands = Poll(number);
      Obey(number, commands);
      commands.clear_epoch();
      if (commands.ByteSizeLong() > 0) quiet_rounds = 0;
    }
  }
}

void SimulatedClusterTest::RunFor(Duration duration, Duration step) {
  for (; duration > 0s; duration -= step) {
    Advance(step);
    Settle();
  }
}

auto SimulatedClusterTest::OpenNew(const std::string& path, int replication)
    -> absl::StatusOr<Writer> {
  Writer writer{.client = fmt::format("writer{}", ++writers_)};
  ASSIGN_OR_RETURN(writer.file, Create(path, fmt::format("client_name: '{}' replication: {}",
                                                         writer.client, replication)));
  return writer;
}

auto SimulatedClusterTest::OpenToAppend(const std::string& path, bool takes_new_stamp)
    -> absl::StatusOr<Writer> {
  Writer writer{.client = fmt::format("writer{}", ++writers_)};
  ASSIGN_OR_RETURN(
      const pb::AppendResponse response,
      Do(&Namesystem::Append, fmt::format("path: '{}' client_name: '{}'", path, writer.client)));
  writer.file = response.status().file_id();
  if (!response.has_block()) return writer;
  writer.block = response.block().block();
  writer.pipeline = NodesOf(response.block());
  if (takes_new_stamp) RETURN_IF_ERROR(MendPipeline(writer));
  return writer;
}

bool SimulatedClusterTest::Accepts(int number, const Writer& writer) const {
  const Node& node = nodes_.at(number);
  const auto replica = node.replicas.find(writer.block->block_id());
  return node.up && replica != node.replicas.end() && !replica->second.interrupted &&
         replica->second.frozen_at == 0 &&
         replica->second.stamp == writer.block->generation_stamp();
}

absl::Status SimulatedClusterTest::Write(Writer& writer, int64_t bytes) {
  if (writer.pipeline.empty()) {
    auto request = Parse<pb::AddBlockRequest>(
        fmt::format("client_name: '{}' file_id: {}", writer.client, writer.file));
    if (writer.block) *request.mutable_previous() = *writer.block;
    ASSIGN_OR_RETURN(const pb::AddBlockResponse added, Do(&Namesystem::AddBlock, request));
    writer.block = added.block().block();
    writer.pipeline = NodesOf(added.block());
    for (const int node : writer.pipeline) {
      if (!nodes_[node].up) continue;
      nodes_[node].replicas[writer.block->block_id()] = {.stamp = writer.block->generation_stamp()};
    }
  }
  if (!std::ranges::all_of(writer.pipeline, [&](int node) { return Accepts(node, writer); })) {
    RETURN_IF_ERROR(MendPipeline(writer));
  }
  writer.block->set_num_bytes(writer.block->num_bytes() + bytes);
  for (const int node : writer.pipeline) {
    Replica& replica = nodes_[node].replicas[writer.block->block_id()];
    replica.length = writer.block->num_bytes();
    replica.finalized = false;
  }
  return Do(&Namesystem::Fsync,
            fmt::format("client_name: '{}' file_id: {}", writer.client, writer.file))
      .status();
}

absl::Status SimulatedClusterTest::MendPipeline(Writer& writer) {
  const int64_t id = writer.block->block_id();
  const size_t lost = std::erase_if(writer.pipeline, [&](int n) { return !Accepts(n, writer); });
  if (writer.pipeline.empty()) return Error(ErrorKind::kIo, "all nodes have failed");
  const std::string client = fmt::format("client_name: '{}' ", writer.client);
  const std::string block = fmt::format("block {{{}}} ", writer.block->DebugString());

  std::string request = fmt::format("{}{} count: {}", client, block, lost);
  for (const int n : writer.pipeline) request += fmt::format(" existing {{id {{uuid: '{}'}}}}", n);
  ASSIGN_OR_RETURN(const auto extended, Do(&Namesystem::GetAdditionalDataNode, request));
  for (const int node : NodesOf(extended.block())) {
    if (!nodes_[node].up || nodes_[node].replicas.contains(id)) continue;
    nodes_[node].replicas[id] = nodes_[writer.pipeline.front()].replicas[id];
    writer.pipeline.push_back(node);
  }

  ASSIGN_OR_RETURN(const auto stamped, Do(&Namesystem::UpdateBlockForPipeline, client + block));
  writer.block = stamped.block().block();
  request = fmt::format("{}old_{} new_block {{{}}}", client, block, writer.block->DebugString());
  for (const int node : writer.pipeline) {
    nodes_[node].replicas[id].stamp = writer.block->generation_stamp();
    nodes_[node].replicas[id].finalized = false;
    request += fmt::format(" nodes {{uuid: '{}'}}", node);
  }
  return Do(&Namesystem::UpdatePipeline, request).status();
}

absl::Status SimulatedClusterTest::FinishBlock(Writer& writer) {
  if (writer.pipeline.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(Write(writer, 0));
  for (const int node : std::exchange(writer.pipeline, {})) {
    nodes_[node].replicas[writer.block->block_id()].finalized = true;
    nodes_[node].changed.insert(writer.block->block_id());
    SendReports(node);
  }
  return absl::OkStatus();
}

absl::Status SimulatedClusterTest::Close(Writer& writer) {
  RETURN_IF_ERROR(FinishBlock(writer));
  auto request = Parse<pb::CompleteRequest>(
      fmt::format("client_name: '{}' file_id: {}", writer.client, writer.file));
  if (writer.block) *request.mutable_last() = *writer.block;
  ASSIGN_OR_RETURN(const pb::BoolResponse closed, Do(&Namesystem::Complete, request));
  return closed.result() ? absl::OkStatus() : Error(ErrorKind::kIo, "too few replicas");
}

int64_t SimulatedClusterTest::Put(const std::string& path, int64_t bytes, int replication) {
  Writer writer = Must(OpenNew(path, replication));
  Must(Write(writer, bytes));
  Must(Close(writer));
  return writer.block->block_id();
}

absl::StatusOr<bool> SimulatedClusterTest::RecoverLease(const std::string& path) {
  ASSIGN_OR_RETURN(const auto closed,
                   Do(&Namesystem::RecoverLease, fmt::format("path: '{}'", path)));
  return closed.result();
}

absl::StatusOr<bool> SimulatedClusterTest::Truncate(const std::string& path, int64_t length) {
  ASSIGN_OR_RETURN(const auto done,
                   Do(&Namesystem::Truncate, fmt::format("path: '{}' length: {}", path, length)));
  return done.result();
}

std::vector<int> SimulatedClusterTest::OnDisk(int64_t block) const {
  std::vector<int> holders;
  for (const auto& [number, node] : nodes_) {
    if (node.replicas.contains(block)) holders.push_back(number);
  }
  return holders;
}

pb::DataNodeInfo SimulatedClusterTest::InfoOf(int node) {
  const pb::GetDataNodeReportResponse report =
      Must(Do(&Namesystem::GetDataNodeReport, "type: ALL"));
  for (const pb::DataNodeInfo& info : report.nodes()) {
    if (info.id().uuid() == std::to_string(node)) return info;
  }
  return {};
}

}  // namespace tusk::namenode
