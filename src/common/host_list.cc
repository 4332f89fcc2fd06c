#include "common/host_list.h"

#include <absl/strings/str_split.h>

#include "common/disk.h"
#include "common/net/address.h"
#include "common/text.h"

namespace tusk {

absl::StatusOr<HostList> HostList::Load(const std::string& path, std::string_view key) {
  HostList list;
  if (path.empty()) return list;
  const absl::StatusOr<std::string> text = ReadWholeFile(RealDisk(), path);
  if (!text.ok()) return WithContext(text.status(), "{}", key);
  for (const std::string_view line : Split(*text, '\n')) {
    const std::vector<std::string> on_line = absl::StrSplit(
        ToAbsl(line.substr(0, line.find('#'))), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    for (const std::string& word : on_line) {
      list.words_.insert(word);
      const absl::StatusOr<Address> address = Address::Parse(word);
      if (const auto numeric = ResolveHost(address.ok() ? address->host : word); numeric.ok()) {
        list.words_.insert(address.ok() ? Address{*numeric, address->port}.ToString() : *numeric);
      }
    }
  }
  return list;
}

bool HostList::Names(const std::string& host, uint16_t port) const {
  return words_.contains(host) || words_.contains(Address{host, port}.ToString());
}

}  // namespace tusk
