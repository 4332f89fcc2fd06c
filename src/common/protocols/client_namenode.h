// The calls of file clients to the NameNode, over Hadoop IPC at dfs.namenode.rpc-address. Each is
// safe to resend under the same call id. Changes fail as kSafeMode while the NameNode is in safe
// mode.
#pragma once

#include <string_view>

#include "common/rpc/method.h"
#include "proto/client_namenode.pb.h"

namespace tusk::client_namenode {

inline constexpr std::string_view kName = "org.apache.hadoop.hdfs.protocol.ClientProtocol";

// A missing path is success, without a status.
inline constexpr rpc::Method<pb::PathRequest, pb::FileStatusResponse> kGetFileInfo{
    {kName, "getFileInfo"}};
// One page, in the order of signed bytes. A missing path is success, without a listing; a file
// lists as one entry with an empty name.
inline constexpr rpc::Method<pb::GetListingRequest, pb::GetListingResponse> kGetListing{
    {kName, "getListing"}};
// The blocks that overlap the range. kNotFound for a missing path or a folder.
inline constexpr rpc::Method<pb::GetBlockLocationsRequest, pb::GetBlockLocationsResponse>
    kGetBlockLocations{{kName, "getBlockLocations"}};
inline constexpr rpc::Method<pb::PathRequest, pb::GetContentSummaryResponse> kGetContentSummary{
    {kName, "getContentSummary"}};
inline constexpr rpc::Method<pb::PathRequest, pb::BoolResponse> kIsFileClosed{
    {kName, "isFileClosed"}};
inline constexpr rpc::Method<pb::NoFields, pb::GetServerDefaultsResponse> kGetServerDefaults{
    {kName, "getServerDefaults"}};
inline constexpr rpc::Method<pb::NoFields, pb::GetFsStatsResponse> kGetFsStats{
    {kName, "getFsStats"}};

// Opens a new, empty file under the client's lease.
inline constexpr rpc::Method<pb::CreateRequest, pb::FileStatusResponse> kCreate{{kName, "create"}};
// Fixes the length of `previous`, and gives a new block with its pipeline. The server waits a few
// seconds for the reports of earlier blocks before it says kNotReplicatedYet.
inline constexpr rpc::Method<pb::AddBlockRequest, pb::AddBlockResponse> kAddBlock{
    {kName, "addBlock"}};
// Drops the last block, whose pipeline could not be set up.
inline constexpr rpc::Method<pb::AbandonBlockRequest, pb::NoFields> kAbandonBlock{
    {kName, "abandonBlock"}};
// Closes the file. The server waits a few seconds for its replicas; false means to ask again.
inline constexpr rpc::Method<pb::CompleteRequest, pb::BoolResponse> kComplete{{kName, "complete"}};
inline constexpr rpc::Method<pb::FsyncRequest, pb::NoFields> kFsync{{kName, "fsync"}};
// Covers all of the client's open files. Due every 30 seconds while it has any.
inline constexpr rpc::Method<pb::RenewLeaseRequest, pb::NoFields> kRenewLease{
    {kName, "renewLease"}};

// An existing folder is success.
inline constexpr rpc::Method<pb::MkdirsRequest, pb::BoolResponse> kMkdirs{{kName, "mkdirs"}};
// Moves into `to` if that is a folder. Most refusals are a bare false.
inline constexpr rpc::Method<pb::RenameRequest, pb::BoolResponse> kRename{{kName, "rename"}};
// To exactly that name. `overwrite` replaces a file by a file, or an empty folder by a folder.
inline constexpr rpc::Method<pb::Rename2Request, pb::NoFields> kRename2{{kName, "rename2"}};
// False for a missing path and for the root.
inline constexpr rpc::Method<pb::DeleteRequest, pb::BoolResponse> kDelete{{kName, "delete"}};
inline constexpr rpc::Method<pb::SetPermissionRequest, pb::NoFields> kSetPermission{
    {kName, "setPermission"}};
inline constexpr rpc::Method<pb::SetOwnerRequest, pb::NoFields> kSetOwner{{kName, "setOwner"}};
// False for anything but a file.
inline constexpr rpc::Method<pb::SetReplicationRequest, pb::BoolResponse> kSetReplication{
    {kName, "setReplication"}};
inline constexpr rpc::Method<pb::SetTimesRequest, pb::NoFields> kSetTimes{{kName, "setTimes"}};
// For a superuser, on a folder.
inline constexpr rpc::Method<pb::SetQuotaRequest, pb::NoFields> kSetQuota{{kName, "setQuota"}};
inline constexpr rpc::Method<pb::PathRequest, pb::GetQuotaUsageResponse> kGetQuotaUsage{
    {kName, "getQuotaUsage"}};
// kAccessDenied unless the caller has that access.
inline constexpr rpc::Method<pb::CheckAccessRequest, pb::NoFields> kCheckAccess{
    {kName, "checkAccess"}};

inline constexpr rpc::Method<pb::ReportBadBlocksRequest, pb::NoFields> kReportBadBlocks{
    {kName, "reportBadBlocks"}};
// Returns whether the NameNode is in safe mode afterwards.
inline constexpr rpc::Method<pb::SetSafeModeRequest, pb::BoolResponse> kSetSafeMode{
    {kName, "setSafeMode"}};

}  // namespace tusk::client_namenode
