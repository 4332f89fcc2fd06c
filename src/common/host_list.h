#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "common/errors.h"

namespace tusk {

// A file of hosts that an operator includes or excludes.
class HostList {
 public:
  // It holds words apart by space, and "#" starts a comment. A word is a host, or a host and a
  // port. An empty path is an empty list. `key` is for messages. May wait for DNS.
  static absl::StatusOr<HostList> Load(const std::string& path, std::string_view key);

  bool empty() const { return words_.empty(); }
  bool Names(const std::string& host, uint16_t port) const;

 private:
  std::set<std::string> words_;  // Each also with its host in numeric form.
};

}  // namespace tusk
