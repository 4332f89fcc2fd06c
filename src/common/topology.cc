#include "common/topology.h"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <vector>

#include <absl/strings/str_split.h>

#include "common/disk.h"
#include "common/keys/topology.h"
#include "common/log.h"
#include "common/process.h"
#include "common/text.h"

namespace tusk {
namespace {

constexpr Duration kScriptTimeout = 10s;

absl::StatusOr<std::string> AskScript(const std::string& script, const std::string& host) {
  ASSIGN_OR_RETURN(Pipe pipe, Pipe::Make());
  ASSIGN_OR_RETURN(const pid_t child, Spawn({.argv = {script, host},
                                             .descriptors = {-1, pipe.write_end.get()},
                                             .new_session = true}));
  pipe.write_end = UniqueFd();
  const auto output = ReadToEnd(pipe.read_end.get(), RealClock().Now() + kScriptTimeout);
  const std::optional<ProcessHandle> process = ProcessHandle::Open(child);
  if (!output.ok() || (process && !process->AwaitExit(kScriptTimeout))) kill(-child, SIGKILL);
  ASSIGN_OR_RETURN(const int exit_code, Reap(child));
  RETURN_IF_ERROR(output.status());
  if (exit_code != 0) return Error(ErrorKind::kIo, "it exited with {}", exit_code);
  const std::string_view rack = Trim(*output);
  if (!rack.starts_with('/') || rack.find_first_of(" \t\n") != std::string_view::npos) {
    return Error(ErrorKind::kIo, "it printed \"{}\" rather than one rack, such as /rack2", rack);
  }
  return std::string(rack);
}

}  // namespace

struct Topology::Script {
  std::string path;
  std::mutex mutex;
  std::map<std::string, std::string, std::less<>> racks;  // Entries never change.
};

absl::StatusOr<Topology> Topology::Load(const Configuration& configuration) {
  absl::StatusOr<Topology> topology = Topology();
  if (const std::string path = configuration.Get(keys::kTopologyTable); !path.empty()) {
    const absl::StatusOr<std::string> table = ReadWholeFile(RealDisk(), path);
    if (!table.ok()) return WithContext(table.status(), "{}", keys::kTopologyTable.name());
    topology = Parse(*table);
    if (!topology.ok()) return WithContext(topology.status(), "{}", path);
  }
  if (const std::string path = configuration.Get(keys::kTopologyScript); !path.empty()) {
    if (path.find('/') != std::string::npos && access(path.c_str(), X_OK) != 0) {
      return ErrnoError("{}: cannot run {}", keys::kTopologyScript.name(), path);
    }
    topology->script_ = std::make_shared<Script>();
    topology->script_->path = path;
  }
  return topology;
}

void Topology::Learn(const std::string& host, std::string_view alias) const {
  if (script_ == nullptr || RackOf(host, alias) != kDefaultRack) return;
  absl::StatusOr<std::string> rack = host.starts_with('-')
                                         ? Error(ErrorKind::kInvalidArgument, "that is no host")
                                         : AskScript(script_->path, host);
  if (!rack.ok()) {
    LogWarning("{} gives no rack for {}: {}", script_->path, host, rack.status());
    return;
  }
  if (*rack == kDefaultRack) return;
  const std::scoped_lock lock(script_->mutex);
  script_->racks.emplace(host, *std::move(rack));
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
  if (script_ == nullptr) return kDefaultRack;
  const std::scoped_lock lock(script_->mutex);
  const auto found = script_->racks.find(host);
  return found == script_->racks.end() ? kDefaultRack : found->second;
}

}  // namespace tusk
