#include "namenode/host_lists.h"

#include <absl/strings/str_split.h>

#include "common/disk.h"
#include "common/keys/namenode.h"
#include "common/net/address.h"
#include "common/text.h"

namespace tusk::namenode {
namespace {

// Each word, and the same with its host in numeric form.
absl::StatusOr<std::set<std::string>> ReadWords(const std::string& path, std::string_view key) {
  std::set<std::string> words;
  if (path.empty()) return words;
  const absl::StatusOr<std::string> text = ReadWholeFile(RealDisk(), path);
  if (!text.ok()) return WithContext(text.status(), "{}", key);
  for (const std::string_view line : Split(*text, '\n')) {
    const std::vector<std::string> on_line = absl::StrSplit(
        ToAbsl(line.substr(0, line.find('#'))), absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    for (const std::string& word : on_line) {
      words.insert(word);
      const absl::StatusOr<Address> address = Address::Parse(word);
      if (const auto numeric = ResolveHost(address.ok() ? address->host : word); numeric.ok()) {
        words.insert(address.ok() ? Address{*numeric, address->port}.ToString() : *numeric);
      }
    }
  }
  return words;
}

}  // namespace

absl::StatusOr<HostLists> HostLists::Load(const Files& files) {
  HostLists lists;
  ASSIGN_OR_RETURN(lists.included_, ReadWords(files.included, keys::kIncludedHosts.name()));
  ASSIGN_OR_RETURN(lists.excluded_, ReadWords(files.excluded, keys::kExcludedHosts.name()));
  return lists;
}

bool HostLists::Names(const std::set<std::string>& words, const pb::DataNodeId& id) {
  const auto port = static_cast<uint16_t>(id.transfer_port());
  for (const std::string& host : {id.ip_address(), id.host_name()}) {
    if (words.contains(host) || words.contains(Address{host, port}.ToString())) return true;
  }
  return false;
}

}  // namespace tusk::namenode
