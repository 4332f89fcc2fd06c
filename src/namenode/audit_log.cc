#include "namenode/audit_log.h"

#include <map>

#include <absl/strings/str_replace.h>

#include "common/bytes.h"
#include "common/keys/users.h"
#include "common/text.h"

namespace tusk::namenode {
namespace {

std::string_view CommandOf(std::string_view method) {
  static const std::map<std::string_view, std::string_view> kCommands = {
      {"getBlockLocations", "open"},   {"getContentSummary", "contentSummary"},
      {"getFileInfo", "getfileinfo"},  {"getListing", "listStatus"},
      {"getQuotaUsage", "quotaUsage"}, {"rename2", "rename"}};
  const auto found = kCommands.find(method);
  return found == kCommands.end() ? method : found->second;
}

// A tab would start another field.
std::string Field(std::string_view text) {
  return absl::StrReplaceAll(ToAbsl(text), {{"\t", "\\t"}});
}

}  // namespace

absl::StatusOr<LogFile> OpenAuditLog(const Configuration& configuration) {
  const std::string path = configuration.Get(keys::kAuditLogFile);
  if (path.empty()) return LogFile();
  return OpenLogFile(path, 256 * kMiB, /*older_files=*/20);
}

std::string FormatAuditLine(bool allowed, const rpc::Caller& caller, std::string_view method,
                            std::string_view source, std::string_view destination) {
  return fmt::format(
      "INFO FSNamesystem.audit: allowed={}\tugi={} (auth:SIMPLE)\tip=/{}\tcmd={}\tsrc={}\tdst={}\t"
      "perm=null\tproto=rpc",
      allowed, Field(caller.user), caller.host, CommandOf(method), Field(source),
      Field(destination));
}

}  // namespace tusk::namenode
