#include "common/topology.h"

#include <vector>

#include <absl/strings/str_split.h>

#include "common/disk.h"
#include "common/keys/topology.h"
#include "common/text.h"

namespace tusk {

absl::StatusOr<Topology> Topology::Load(const Configuration& configuration) {
  const std::string path = configuration.Get(keys::kTopologyTable);
  if (path.empty()) return Topology();
  const absl::StatusOr<std::string> table = ReadWholeFile(RealDisk(), path);
  if (!table.ok()) return WithContext(table.status(), "{}", keys::kTopologyTable.name());
  absl::StatusOr<Topology> topology = Parse(*table);
  if (!topology.ok()) return WithContext(topology.status(), "{}", path);
  return topology;
}

absl::StatusOr<Topology> Topology::Parse(std::string_view table) {
  Topology topology;
  int number = 0;
  for (const std::string_view line : Split(table, '\n')) {
    ++number;
    const std::vector<std::string> words = absl::StrSplit(
        ToAbsl(line.substr(0, line.find('#'))), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty()) continue;
    if (words.size() != 2 || !words[1].starts_with('/')) {
      return Error(ErrorKind::kInvalidArgument,
                   "line {} is \"{}\"; write a host and its rack, such as \"10.0.0.7 /rack2\"",
                   number, Trim(line));
    }
    topology.racks_[words[0]] = words[1];
  }
  return topology;
}

std::string_view Topology::RackOf(std::string_view host, std::string_view alias) const {
  for (const std::string_view name : {host, alias}) {
    if (const auto found = racks_.find(name); found != racks_.end()) return found->second;
  }
  return kDefaultRack;
}

}  // namespace tusk
