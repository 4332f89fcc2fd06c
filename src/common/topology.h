#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "common/config/configuration.h"
#include "common/errors.h"

namespace tusk {

inline constexpr std::string_view kDefaultRack = "/default-rack";

// Which rack each host is in. Thread-safe. Copies share what the script has said.
class Topology {
 public:
  // Every host is in kDefaultRack.
  Topology() = default;

  // Reads the table that net.topology.table.file.name names, if it is set, and notes the script.
  static absl::StatusOr<Topology> Load(const Configuration& configuration);
  // A host and a rack on each line, apart by space. "#" starts a comment.
  static absl::StatusOr<Topology> Parse(std::string_view table);

  // Asks the script about a node, unless it is known. That may take seconds, so hold no lock. A
  // failure is logged, and leaves the node in kDefaultRack until the next call.
  void Learn(const std::string& host, std::string_view alias = {}) const;

  // Does no I/O. A host is a name or an address, as the table has it. `alias` is tried when `host`
  // is not there. The result lives as long as this object.
  std::string_view RackOf(std::string_view host, std::string_view alias = {}) const;

 private:
  struct Script;

  std::shared_ptr<Script> script_;  // Null if there is none.
  std::map<std::string, std::string, std::less<>> racks_;
};

}  // namespace tusk
