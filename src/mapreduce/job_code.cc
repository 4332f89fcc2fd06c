#include "mapreduce/job_code.h"

#include <map>

namespace tusk::mapreduce {
namespace {

template <typename Code>
std::map<std::string, Code, std::less<>>& Registered() {
  static auto* const codes = new std::map<std::string, Code, std::less<>>;
  return *codes;
}

template <typename Code>
const Code& Add(const std::type_info& type, Code code) {
  // Types in different files' anonymous namespaces can share a name. They come in a fixed order.
  std::string name = type.name();
  while (Registered<Code>().contains(name)) name += '+';
  code.name = name;
  return Registered<Code>().emplace(name, std::move(code)).first->second;
}

template <typename Code>
absl::StatusOr<const Code*> Find(std::string_view name) {
  const auto found = Registered<Code>().find(name);
  if (found != Registered<Code>().end()) return &found->second;
  return Error(ErrorKind::kNotFound,
               "this node's program has no job named '{}'; install the same Tusk on every node",
               name);
}

}  // namespace

const MapCode& Register(const std::type_info& type, MapCode code) {
  return Add(type, std::move(code));
}
const JobCode& Register(const std::type_info& type, JobCode code) {
  return Add(type, std::move(code));
}
absl::StatusOr<const MapCode*> MapCodeNamed(std::string_view name) { return Find<MapCode>(name); }
absl::StatusOr<const JobCode*> JobCodeNamed(std::string_view name) { return Find<JobCode>(name); }

}  // namespace tusk::mapreduce
