#pragma once

#include <string>
#include <string_view>

#include "common/config/configuration.h"
#include "common/log_file.h"
#include "common/rpc/service.h"

namespace tusk::namenode {

// Empty if none is configured.
absl::StatusOr<LogFile> OpenAuditLog(const Configuration& configuration);

std::string FormatAuditLine(bool allowed, const rpc::Caller& caller, std::string_view method,
                            std::string_view source, std::string_view destination);

// The line for a call that succeeded or was denied, in Hadoop's format. Empty for other failures,
// and for the steps of a write, which its opening stands for.
template <typename Request>
std::string AuditLine(const rpc::Caller& caller, std::string_view method, const Request& request,
                      const absl::Status& outcome) {
  if (!outcome.ok() && !Is(outcome, ErrorKind::kAccessDenied)) return "";
  if constexpr (requires { request.file_id(); }) {
    return "";
  } else if constexpr (requires { request.path(); }) {
    return FormatAuditLine(outcome.ok(), caller, method, request.path(), "null");
  } else if constexpr (requires { request.from(); }) {
    return FormatAuditLine(outcome.ok(), caller, method, request.from(), request.to());
  } else if constexpr (requires { request.sources(); }) {
    return FormatAuditLine(outcome.ok(), caller, method,
                           fmt::format("[{}]", fmt::join(request.sources(), ", ")),
                           request.target());
  } else if constexpr (requires { request.action(); }) {
    return FormatAuditLine(outcome.ok(), caller, method, Request::Action_Name(request.action()),
                           "null");
  }
  return "";
}

}  // namespace tusk::namenode
