#include "yarn/client.h"

#include "common/keys/yarn.h"
#include "common/protocols/yarn.h"

namespace tusk::yarn {

namespace protocol = application_client_protocol;

Client::Client(const Configuration& configuration, std::string user)
    : resource_manager_(configuration.Get(keys::kResourceManagerAddress), std::move(user)),
      max_wait_(configuration.Get(keys::kResourceManagerMaxWait)) {}

template <typename Request, typename Response>
absl::StatusOr<Response> Client::Call(const rpc::Method<Request, Response>& method,
                                      const Request& request, const rpc::CallOptions& options) {
  absl::StatusOr<Response> response = resource_manager_.Call(method, request, options);
  const absl::Status& status = response.status();
  if (Is(status, ErrorKind::kUnreachable) || Is(status, ErrorKind::kTimedOut)) {
    return Error(KindOf(status),
                 "the ResourceManager at {} does not answer; start it (`tusk cluster start`) or "
                 "correct {}",
                 resource_manager_.server(), keys::kResourceManagerAddress.name());
  }
  return response;
}

absl::StatusOr<ApplicationId> Client::NewApplication() {
  ASSIGN_OR_RETURN(const auto response, Call(protocol::kGetNewApplication, {}));
  return FromProto(response.application_id());
}

absl::Status Client::Submit(const pb::ApplicationSubmissionContext& context) {
  pb::SubmitApplicationRequest request;
  *request.mutable_context() = context;
  return Call(protocol::kSubmitApplication, request).status();
}

absl::StatusOr<pb::ApplicationReport> Client::Report(const ApplicationId& id) {
  pb::GetApplicationReportRequest request;
  *request.mutable_application_id() = ToProto(id);
  ASSIGN_OR_RETURN(auto response, Call(protocol::kGetApplicationReport, request));
  return std::move(*response.mutable_report());
}

absl::StatusOr<pb::ApplicationReport> Client::AwaitChange(const ApplicationId& id,
                                                          int64_t known_version,
                                                          Duration patience) {
  pb::GetApplicationReportRequest request;
  *request.mutable_application_id() = ToProto(id);
  request.set_known_version(known_version);
  request.set_wait_millis(ToMillis(patience));
  const rpc::CallOptions options{.timeout = patience + max_wait_, .wait_for_server = true};
  auto response = Call(protocol::kGetApplicationReport, request, options);
  // A held call breaks when its server goes. The second one waits for the server to come back.
  if (Is(response.status(), ErrorKind::kUnreachable) ||
      Is(response.status(), ErrorKind::kRetriable)) {
    response = Call(protocol::kGetApplicationReport, request, options);
  }
  RETURN_IF_ERROR(response.status());
  return std::move(*response->mutable_report());
}

absl::StatusOr<std::vector<pb::ApplicationReport>> Client::Applications() {
  ASSIGN_OR_RETURN(const auto response, Call(protocol::kGetApplications, {}));
  return std::vector(response.applications().begin(), response.applications().end());
}

absl::Status Client::Kill(const ApplicationId& id, std::string_view reason) {
  pb::KillApplicationRequest request;
  *request.mutable_application_id() = ToProto(id);
  request.set_diagnostics(std::string(reason));
  return Call(protocol::kForceKillApplication, request).status();
}

absl::StatusOr<pb::YarnClusterMetrics> Client::Metrics(int wanted_nodes, Duration patience) {
  pb::GetClusterMetricsRequest request;
  request.set_wanted_nodes(wanted_nodes);
  request.set_wait_millis(ToMillis(patience));
  rpc::CallOptions options;
  options.timeout += patience;
  ASSIGN_OR_RETURN(const auto response, Call(protocol::kGetClusterMetrics, request, options));
  return response.metrics();
}

absl::StatusOr<std::vector<pb::NodeManagerReport>> Client::Nodes() {
  ASSIGN_OR_RETURN(const auto response, Call(protocol::kGetClusterNodes, {}));
  return std::vector(response.nodes().begin(), response.nodes().end());
}

}  // namespace tusk::yarn
