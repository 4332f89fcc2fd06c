#include "common/rpc/service.h"

namespace tusk::rpc {

void Service::Add(const MethodName& method, RawHandler handler) {
  const bool is_new = protocols_[method.protocol].emplace(method.name, std::move(handler)).second;
  TUSK_CHECK(is_new);
}

void Service::Dispatch(const MethodName& method, const Caller& caller, std::string_view request,
                       std::shared_ptr<Responder> responder) const {
  const auto protocol = protocols_.find(method.protocol);
  if (fallback_ && (protocol == protocols_.end() || !protocol->second.contains(method.name))) {
    return fallback_(method, caller, request, std::move(responder));
  }
  if (protocol == protocols_.end()) {
    responder->Answer(
        Error(ErrorKind::kNoSuchProtocol,
              "Unknown protocol: {}; check that this is the right daemon's port", method.protocol),
        nullptr);
    return;
  }
  const auto handler = protocol->second.find(method.name);
  if (handler == protocol->second.end()) {
    responder->Answer(Error(ErrorKind::kNoSuchMethod, "Unknown method {} called on {} protocol.",
                            method.name, method.protocol),
                      nullptr);
    return;
  }
  handler->second(caller, request, std::move(responder));
}

bool Service::ParseOrRefuse(std::string_view bytes, google::protobuf::MessageLite& request,
                            Responder& responder) {
  if (request.ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
      request.IsInitialized()) {
    return true;
  }
  responder.Answer(Error(ErrorKind::kInvalidArgument, "malformed {}", request.GetTypeName()),
                   nullptr);
  return false;
}

}  // namespace tusk::rpc
