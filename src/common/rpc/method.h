#pragma once

#include <string_view>

namespace tusk::rpc {

// Hadoop IPC sends both names with each call. gRPC's path is "/<protocol>/<name>".
struct MethodName {
  std::string_view protocol;
  std::string_view name;
};

// Ties a method's name to its messages. Declared once, for both ends:
//   inline constexpr rpc::Method<pb::MkdirsRequest, pb::MkdirsResponse> kMkdirs{{kName, "mkdirs"}};
template <typename RequestType, typename ResponseType>
struct Method : MethodName {
  using Request = RequestType;
  using Response = ResponseType;
};

}  // namespace tusk::rpc
