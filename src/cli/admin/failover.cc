#include "cli/admin/failover.h"

#include <algorithm>
#include <array>

#include "common/log.h"
#include "common/protocols/failover.h"
#include "common/rpc/grpc_client.h"

namespace tusk::cli {
namespace {

constexpr int kFailureExitCode = 255;

absl::StatusOr<pb::HaState> AskState(const Master& master) {
  return rpc::GrpcClient(master.worker_address).Call(failover::kGetState, {}, {.timeout = 3s});
}

absl::Status Transition(const Master& master, bool to_active, bool has_successor = false) {
  pb::HaTransition request;
  request.set_to_active(to_active);
  request.set_has_successor(has_successor);
  return WithContext(
      rpc::GrpcClient(master.worker_address).Call(failover::kTransition, request).status(),
      "cannot make {} {}", master.id, to_active ? "active" : "a standby");
}

absl::Status PrintAllStates(const Masters& group, const Masters& /*named*/) {
  for (const Master& master : group) {
    const absl::StatusOr<std::string> state = HaStateOf(master);
    fmt::print("{:<50} {}\n", master.address.ToString(),
               state.ok() ? *state : fmt::format("Failed to connect: {}", state.status()));
  }
  return absl::OkStatus();
}

absl::Status PrintState(const Masters& /*group*/, const Masters& named) {
  ASSIGN_OR_RETURN(const pb::HaState state, AskState(named[0]));
  fmt::print("{}\n", state.state() == pb::HaState::ACTIVE ? "active" : "standby");
  if (state.has_reason()) fmt::print(stderr, "{}\n", EscapeControls(state.reason()));
  return absl::OkStatus();
}

absl::Status FailOver(const Masters& /*group*/, const Masters& named) {
  if (named[0].id == named[1].id) {
    return Error(ErrorKind::kInvalidArgument, "cannot fail over from {} to itself", named[0].id);
  }
  RETURN_IF_ERROR(WithContext(AskState(named[1]).status(), "nothing was changed"));
  // One that cannot be told is kept out by its epoch, or keeps the other out by its lock.
  if (AskState(named[0]).ok()) {
    RETURN_IF_ERROR(Transition(named[0], /*to_active=*/false, /*has_successor=*/true));
  }
  RETURN_IF_ERROR(Transition(named[1], /*to_active=*/true));
  fmt::print("Failover from {} to {} successful\n", named[0].id, named[1].id);
  return absl::OkStatus();
}

struct Verb {
  std::string_view name;
  std::string_view operands;  // Each is an id.
  absl::Status (*run)(const Masters& group, const Masters& named);
};

constexpr std::array<Verb, 6> kVerbs = {{
    {"-getAllServiceState", "", PrintAllStates},
    {"-getServiceState", " ID", PrintState},
    {"-checkHealth", " ID",
     [](const Masters&, const Masters& named) { return AskState(named[0]).status(); }},
    {"-failover", " FROM TO", FailOver},
    {"-transitionToActive", " ID",
     [](const Masters&, const Masters& named) { return Transition(named[0], true); }},
    {"-transitionToStandby", " ID",
     [](const Masters&, const Masters& named) { return Transition(named[0], false); }},
}};

absl::Status Run(std::string_view command, const absl::StatusOr<Masters>& group, Arguments args) {
  std::erase(args, "--forcemanual");  // Hadoop asks for it beside automatic failover.
  const auto* const verb = std::ranges::find(kVerbs, args.empty() ? "" : args[0], &Verb::name);
  if (verb == kVerbs.end() || std::ranges::count(verb->operands, ' ') + 1 != std::ssize(args)) {
    std::vector<std::string> usage;
    usage.reserve(kVerbs.size());
    for (const Verb& each : kVerbs) usage.push_back(fmt::format("{}{}", each.name, each.operands));
    return Error(ErrorKind::kInvalidArgument, "usage: tusk {} <{}>", command,
                 fmt::join(usage, " | "));
  }
  RETURN_IF_ERROR(group.status());
  if (group->front().id.empty()) {
    return Error(ErrorKind::kUnsupported,
                 "the settings name no standby; `tusk cluster start --ha` "
                 "makes a cluster with one");
  }
  Masters named;
  for (size_t i = 1; i < args.size(); ++i) {
    const auto master = std::ranges::find(*group, args[i], &Master::id);
    if (master == group->end()) {
      return Error(ErrorKind::kInvalidArgument, "no daemon has the id '{}'; the first is {}",
                   args[i], group->front().id);
    }
    named.push_back(*master);
  }
  return verb->run(*group, named);
}

}  // namespace

absl::StatusOr<std::string> HaStateOf(const Master& master) {
  if (master.id.empty()) return "active";
  ASSIGN_OR_RETURN(const pb::HaState state, AskState(master));
  return state.state() == pb::HaState::ACTIVE ? "active" : "standby";
}

bool IsFailoverVerb(std::string_view word) {
  return std::ranges::count(kVerbs, word, &Verb::name) > 0;
}

int RunFailoverVerb(std::string_view command, const absl::StatusOr<Masters>& group,
                    const Arguments& args) {
  const absl::Status status = Run(command, group, args);
  if (status.ok()) return 0;
  fmt::print(stderr, "{}: {}\n", command, EscapeControls(MessageOf(status)));
  return kFailureExitCode;
}

}  // namespace tusk::cli
