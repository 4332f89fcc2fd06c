// `tusk node`, `tusk queue`, `tusk rmadmin` and `tusk shell`.
#include "cli/admin/failover.h"
#include "cli/yarn/options.h"
#include "common/log.h"
#include "yarn/client.h"

namespace tusk::cli {
namespace {

std::string StateOf(const pb::NodeManagerReport& node) {
  return WithoutPrefix(pb::NodeManagerState_Name(node.node_state()));
}

std::string Describe(const pb::NodeManagerReport& node) {
  return fmt::format(
      "Node Report : \n\tNode-Id : {}\n\tRack : {}\n\tNode-State : {}\n\tHealth-Report : "
      "{}\n\tContainers : {}\n"
      "\tMemory-Used : {}MB\n\tMemory-Capacity : {}MB\n\tCPU-Used : {} vcores\n\tCPU-Capacity : {} "
      "vcores\n",
      yarn::FromProto(node.node_id()), EscapeControls(node.rack_name()), StateOf(node),
      EscapeControls(node.health_report()), node.num_containers(), node.used().memory(),
      node.capability().memory(), node.used().virtual_cores(), node.capability().virtual_cores());
}

absl::StatusOr<std::string> Node(const Configuration& configuration, YarnOptions options) {
  const std::set<std::string> states =
      TakeWords(options, "-states", options.erase("-all") > 0 ? "ALL" : "RUNNING");
  RETURN_IF_ERROR(CheckStates(
      states, "NEW,RUNNING,UNHEALTHY,DECOMMISSIONING,DECOMMISSIONED,LOST,REBOOTED,SHUTDOWN"));
  if (options.size() != 1 || !(options.contains("-list") || options.contains("-status"))) {
    return Error(ErrorKind::kInvalidArgument,
                 "usage: tusk node <-list [-all | -states LIST] | -status HOST[:PORT]>");
  }
  ASSIGN_OR_RETURN(std::vector<pb::NodeManagerReport> nodes, yarn::Client(configuration).Nodes());
  std::string text;
  if (options.contains("-status")) {
    const std::string& name = options["-status"];
    for (const pb::NodeManagerReport& node : nodes) {
      if (name == node.node_id().host() || name == yarn::FromProto(node.node_id()).ToString())
        text += Describe(node);
    }
    if (!text.empty()) return text;
    return Error(ErrorKind::kNotFound, "there is no node '{}'; `tusk node -list -all` shows them",
                 name);
  }
  std::erase_if(nodes,
                [&](const pb::NodeManagerReport& node) { return !Selects(states, StateOf(node)); });
  constexpr std::string_view kRow = "{:>22}\t{:>15}\t{:>14}\t{:>28}\n";
  text = fmt::format("Total Nodes:{}\n", nodes.size()) +
         fmt::format(kRow, "Node-Id", "Node-State", "Rack", "Number-of-Running-Containers");
  for (const pb::NodeManagerReport& node : nodes) {
    text += fmt::format(kRow, yarn::FromProto(node.node_id()).ToString(), StateOf(node),
                        EscapeControls(node.rack_name()), node.num_containers());
  }
  return text;
}

absl::StatusOr<std::string> Queue(const Configuration& configuration, YarnOptions options) {
  if (options.size() != 1 || !(options.contains("-list") || options.contains("-status"))) {
    return Error(ErrorKind::kInvalidArgument, "usage: tusk queue <-list | -status NAME>");
  }
  ASSIGN_OR_RETURN(const pb::QueueStatuses statuses, yarn::Client(configuration).Queues());
  const std::string& name = options.begin()->second;
  const auto brief = [](const pb::Resource& size) {
    return fmt::format("{} MB, {} vcores", size.memory(), size.virtual_cores());
  };
  constexpr std::string_view kRow = "{:<24}\t{:<7}\t{:>22}\t{:>22}\t{:>22}\t{:>7}\t{:>7}\n";
  std::string rows;
  for (const pb::QueueStatus& queue : statuses.queues()) {
    if (options.contains("-status") && queue.path() != name && !queue.path().ends_with("." + name))
      continue;
    rows +=
        fmt::format(kRow, EscapeControls(queue.path()), queue.is_stopped() ? "STOPPED" : "RUNNING",
                    brief(queue.guaranteed()), brief(queue.maximum()), brief(queue.used()),
                    queue.running_applications(), queue.waiting_applications());
  }
  if (rows.empty())
    return Error(ErrorKind::kNotFound, "there is no queue '{}'; `tusk queue -list` shows them",
                 name);
  return fmt::format("Scheduler: {}\n", statuses.scheduler()) +
         fmt::format(kRow, "Queue", "State", "Guaranteed", "Maximum", "Used", "Running",
                     "Waiting") +
         rows;
}

absl::StatusOr<std::string> Administer(const Configuration& configuration, YarnOptions options) {
  yarn::Client client(configuration);
  pb::RefreshNodesRequest request;
  options.erase("-server");  // The ResourceManager always keeps the time.
  bool is_valid = true;
  for (const char* flag : {"-g", "-graceful"}) {
    const auto given = options.extract(flag);
    if (given.empty()) continue;
    request.set_is_graceful(true);
    if (given.mapped().empty()) continue;
    const int64_t seconds = ParseInt(given.mapped()).value_or(-1);
    is_valid = seconds >= 0 && seconds <= INT32_MAX;
    if (is_valid) request.set_timeout_millis(1000 * seconds);
  }
  if (options == YarnOptions{{"-refreshQueues", ""}}) {
    RETURN_IF_ERROR(client.RefreshQueues());
  } else if (is_valid && options == YarnOptions{{"-refreshNodes", ""}}) {
    RETURN_IF_ERROR(client.RefreshNodes(request));
  } else {
    return Error(ErrorKind::kInvalidArgument,
                 "usage: tusk rmadmin <-refreshQueues | -refreshNodes [-g [SECONDS]]>, or a verb "
                 "of haadmin");
  }
  return "";
}

const Command kNode("node", "List NodeManagers, or show one", YarnCommand<Node>);
const Command kQueue("queue", "Show the scheduler's queues", YarnCommand<Queue>);
const Command kAdmin("rmadmin", "Have the ResourceManager read its queues or hosts, or fail over",
                     [](Arguments args) -> absl::StatusOr<int> {
                       if (args.empty() || !IsFailoverVerb(args[0]))
                         return YarnCommand<Administer>(std::move(args));
                       ASSIGN_OR_RETURN(const Configuration configuration,
                                        Configuration::FromEnvironment());
                       return RunFailoverVerb("rmadmin", ResourceManagers(configuration), args);
                     });
const Command kShell("shell", "Run a command in several containers",
                     [](Arguments args) -> absl::StatusOr<int> {
                       return Become(ExecutablePath().replace_filename("tusk-shell"),
                                     std::move(args));
                     });

}  // namespace
}  // namespace tusk::cli
