#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include "common/clock.h"
#include "common/rpc/service.h"
#include "namenode/blocks/block_manager.h"
#include "namenode/metadata.h"
#include "namenode/namespace/permissions.h"
#include "namenode/namespace/summary.h"
#include "namenode/settings.h"
#include "proto/client_namenode.pb.h"
#include "proto/datanode_namenode.pb.h"

namespace tusk::namenode {

// The circumstances of one event.
struct Call {
  const rpc::Caller& caller;
  const User& user;
  MonoTime now;
  int64_t wall_millis = 0;
  // The call may fail as kRetriable, without effect, to be made again after a block report.
  bool may_wait = false;
};

// All that the NameNode decides. It reads no clock and does no I/O. After each call its owner
// appends TakeEdits() to the log, and lets no result out until all edits so far are committed.
// Not thread-safe. The headers in common/protocols/ state the contract of each call.
class Namesystem {
 public:
  template <typename T>
  using Result = absl::StatusOr<T>;

  struct Identity {
    pb::NamespaceInfo namespace_info;
    int64_t epoch = 0;
  };

  Namesystem(std::unique_ptr<Metadata> metadata, NamesystemSettings settings, Identity identity,
             MonoTime now, uint64_t seed);

  // Reading: client_reads.cc.
  Result<pb::FileStatusResponse> GetFileInfo(const Call&, const pb::PathRequest&);
  Result<pb::GetListingResponse> GetListing(const Call&, const pb::GetListingRequest&);
  Result<pb::GetBlockLocationsResponse> GetBlockLocations(const Call&,
                                                          const pb::GetBlockLocationsRequest&);
  Result<pb::BoolResponse> IsFileClosed(const Call&, const pb::PathRequest&);
  Result<pb::GetServerDefaultsResponse> GetServerDefaults(const Call&, const pb::NoFields&);
  Result<pb::GetFsStatsResponse> GetFsStats(const Call&, const pb::NoFields&);
  Result<pb::NoFields> CheckAccess(const Call&, const pb::CheckAccessRequest&);
  // Advancing the walk counts as a call.
  Result<SummaryWalk> StartSummary(const User& user, const pb::PathRequest&) const;

  // Changing names and attributes: client_changes.cc.
  Result<pb::BoolResponse> Mkdirs(const Call&, const pb::MkdirsRequest&);
  Result<pb::BoolResponse> Rename(const Call&, const pb::RenameRequest&);
  Result<pb::NoFields> Rename2(const Call&, const pb::Rename2Request&);
  Result<pb::BoolResponse> Delete(const Call&, const pb::DeleteRequest&);
  Result<pb::NoFields> SetPermission(const Call&, const pb::SetPermissionRequest&);
  Result<pb::NoFields> SetOwner(const Call&, const pb::SetOwnerRequest&);
  Result<pb::BoolResponse> SetReplication(const Call&, const pb::SetReplicationRequest&);
  Result<pb::NoFields> SetTimes(const Call&, const pb::SetTimesRequest&);
  Result<pb::NoFields> SetQuota(const Call&, const pb::SetQuotaRequest&);

  // Writing files: client_writes.cc.
  Result<pb::FileStatusResponse> Create(const Call&, const pb::CreateRequest&);
  Result<pb::AddBlockResponse> AddBlock(const Call&, const pb::AddBlockRequest&);
  Result<pb::NoFields> AbandonBlock(const Call&, const pb::AbandonBlockRequest&);
  Result<pb::BoolResponse> Complete(const Call&, const pb::CompleteRequest&);
  Result<pb::NoFields> Fsync(const Call&, const pb::FsyncRequest&);
  Result<pb::NoFields> RenewLease(const Call&, const pb::RenewLeaseRequest&);

  // DataNodes, replicas and safe mode: namesystem.cc.
  Result<pb::NamespaceInfo> GetNamespaceInfo(const Call&, const pb::NamespaceInfoRequest&);
  Result<pb::RegisterDataNodeResponse> Register(const Call&, const pb::RegisterDataNodeRequest&);
  Result<pb::BlockReportResponse> BlockReport(const Call&, const pb::BlockReportRequest&);
  Result<pb::NoFields> ReportBadBlocks(const Call&, const pb::ReportBadBlocksRequest&);
  Result<pb::BoolResponse> SetSafeMode(const Call&, const pb::SetSafeModeRequest&);
  Result<pb::AwaitNameNodeResponse> AwaitReady(const Call&, const pb::AwaitNameNodeRequest&);
  void Heartbeat(MonoTime now, const pb::DataNodeHeartbeatRequest&);
  // The answer to a heartbeat, which need not be sent at once if it has no command.
  pb::DataNodeHeartbeatResponse TakeCommands(const pb::DataNodeSession& session);
  // The UUIDs of the nodes for which TakeCommands has come to have something.
  absl::btree_set<std::string> TakeNodesWithCommands();

  // Expires DataNodes and leases. Due about once a second.
  void Tick(MonoTime now, int64_t wall_millis);
  // Does a short slice of what large deletes and lost replicas have left to do.
  void Work();
  bool has_work() const { return metadata_->has_garbage() || blocks_.must_sweep(); }

  // The serialized edits since the last call.
  std::vector<std::string> TakeEdits() { return std::exchange(edits_, {}); }
  // Whether any edit since the last call must be committed before results go out. An access time
  // need not, so that reading never waits for the disk.
  bool TakeMustCommit() { return std::exchange(must_commit_, false); }
  const Metadata& metadata() const { return *metadata_; }

 private:
  // An open file whose lease the caller holds.
  struct Writing {
    int64_t id;
    Index inode;
    Index last_block;
  };

  static constexpr uint32_t kModeMask = 01777;

  static pb::BoolResponse Answer(bool result);
  static absl::Status CheckReplication(uint32_t replication);
  static absl::Status CheckName(std::string_view what, std::string_view name);

  Permissions PermissionsOf(const Call& call) const { return {metadata_->tree(), call.user}; }
  // Applies and logs `edit`, if the user may make it. If the call has made its edit before, it
  // succeeds without.
  absl::Status Commit(const Call& call, pb::NamespaceEdit& edit);
  absl::Status ApplyAndLog(pb::NamespaceEdit& edit, int64_t wall_millis);
  bool IsRetry(const Call& call) const;
  absl::Status ChangeAttributes(const Call& call, std::string_view path,
                                pb::NamespaceEdit::SetAttributes change);

  // Why the NameNode is in safe mode and how it leaves, or nothing if it is not.
  std::optional<std::string> SafeModeReason() const;
  bool in_safe_mode() const { return starting_ || held_in_safe_mode_ || blocks_.future_blocks(); }
  absl::Status CheckNotInSafeMode(const Call& call) const;
  int64_t BlocksAwaited() const;
  void LeaveStartupIfReady();
  // Null if the session has ended.
  DataNode* FindNode(const pb::DataNodeSession& session) const;

  void NoteAccess(const Call& call, std::string_view path, Index file);
  void DescribeInode(Index inode, pb::HdfsFileStatus& out) const;
  void DescribeBlocks(const Call& call, Index file, int64_t offset, int64_t length,
                      pb::LocatedBlocks& out);
  void DescribeBlock(Index block, int64_t offset, const BlockLocations& locations,
                     pb::LocatedBlock& out) const;

  // Whether the file is already closed with the last block that `request` gives.
  bool IsClosedAs(const pb::CompleteRequest& request) const;
  Result<Writing> CheckLease(const Call& call, const std::string& path, int64_t file_id,
                             const std::string& client);
  absl::Status CheckBlockLength(const Writing& file, const std::string& path, int64_t length) const;
  // Whether `claimed`, which may be null, is the last block and can be made complete.
  absl::Status CheckLastBlock(const Call& call, const Writing& file, const std::string& path,
                              const pb::ExtendedBlock* claimed) const;
  Result<std::vector<DataNode*>> ChooseTargets(const Call& call, const Writing& file,
                                               const pb::AddBlockRequest& request);
  Duration SinceRenewal(const std::string& client, MonoTime now) const;
  void ExpireLeases(MonoTime now, int64_t wall_millis);

  const std::unique_ptr<Metadata> metadata_;
  const NamesystemSettings settings_;
  const Identity identity_;
  const MonoTime started_;
  BlockManager blocks_;
  absl::flat_hash_map<std::string, MonoTime> lease_renewals_;  // By client. Else `started_`.
  bool starting_ = true;  // Awaiting the first reports of the blocks.
  bool held_in_safe_mode_ = false;
  std::vector<std::string> edits_;
  bool must_commit_ = false;
};

}  // namespace tusk::namenode
