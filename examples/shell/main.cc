// `tusk shell`: a whole YARN application, which runs one command in several containers. This file
// is its client, and master.cc is its master.
#include <map>

#include <absl/strings/str_replace.h>

#include "common/log.h"
#include "common/text.h"
#include "master.h"
#include "yarn/application_logs.h"
#include "yarn/client.h"
#include "yarn/environment.h"
#include "yarn/local_resources.h"

namespace {

namespace yarn = tusk::yarn;
using Arguments = std::vector<std::string>;

constexpr char kMasterFlag[] = "--master";
constexpr yarn::Resource kMasterSize{64, 0};

struct Options {
  int64_t count = 1;
  yarn::Resource size{256, 1};
  std::string queue = "default";
  Arguments command;
};

absl::StatusOr<Options> Parse(const Arguments& args) {
  Options options;
  const std::map<std::string, int64_t*> numbers = {{"-n", &options.count},
                                                   {"--memory", &options.size.memory_mb},
                                                   {"--vcores", &options.size.vcores}};
  size_t next = 0;
  for (; next + 1 < args.size() && (numbers.contains(args[next]) || args[next] == "--queue");
       next += 2) {
    if (args[next] == "--queue") {
      options.queue = args[next + 1];
    } else {
      *numbers.at(args[next]) = tusk::ParseInt(args[next + 1]).value_or(-1);
    }
  }
  if (next + 1 >= args.size() || args[next] != "--" || options.count < 1 ||
      options.count > 1'000'000) {
    return tusk::Error(tusk::ErrorKind::kInvalidArgument,
                       "usage: tusk shell [-n CONTAINERS] [--memory MB] [--vcores N] [--queue "
                       "NAME] -- COMMAND...");
  }
  options.command.assign(args.begin() + static_cast<std::ptrdiff_t>(next) + 1, args.end());
  return options;
}

// One word is a script. Several are a program and its arguments.
std::string ScriptOf(const Arguments& command) {
  if (command.size() == 1) return command[0];
  std::string script;
  for (const std::string& word : command)
    script += "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "' ";
  return script;
}

tusk::pb::ApplicationSubmissionContext SubmissionOf(const yarn::ApplicationId& id,
                                                    const Options& options) {
  tusk::pb::ApplicationSubmissionContext context;
  *context.mutable_application_id() = ToProto(id);
  context.set_application_name("shell");
  context.set_queue(options.queue);
  context.set_max_app_attempts(1);  // A second master would run every command again.
  *context.mutable_resource() = ToProto(kMasterSize);
  *context.mutable_largest_container() = ToProto(options.size);
  tusk::pb::ContainerLaunchContext& master = *context.mutable_am_container_spec();
  (*master.mutable_local_resources())[kCommandFile] =
      yarn::InlineResource(ScriptOf(options.command));
  master.add_argv(fmt::format("{{{{{}}}}}/tusk-shell", yarn::kBinDirVariable));
  master.add_argv(kMasterFlag);
  for (const int64_t number : {options.count, options.size.memory_mb, options.size.vcores}) {
    master.add_argv(std::to_string(number));
  }
  return context;
}

absl::Status RunClient(Arguments args) {
  ASSIGN_OR_RETURN(tusk::Configuration configuration, tusk::Configuration::FromEnvironment());
  ASSIGN_OR_RETURN(configuration, tusk::TakeGenericOptions(configuration, args));
  ASSIGN_OR_RETURN(const Options options, Parse(args));
  yarn::Client client(configuration);
  ASSIGN_OR_RETURN(const yarn::ApplicationId id, client.NewApplication());
  RETURN_IF_ERROR(client.Submit(SubmissionOf(id, options)));
  tusk::LogInfo("Submitted application {}", id);

  tusk::pb::ApplicationReport report;
  for (std::string shown; !yarn::HasEnded(report);) {
    const int64_t version = report.version();
    ASSIGN_OR_RETURN(report, client.AwaitChange(id, version, std::chrono::seconds(2)));
    if (report.version() == version &&
        std::exchange(shown, report.diagnostics()) != report.diagnostics() && !shown.empty()) {
      tusk::LogInfo("{}", shown);
    }
  }
  if (const absl::Status printed = yarn::PrintStandardOutputs(configuration, id, stdout);
      !printed.ok()) {
    tusk::LogWarning("some output is missing: {}", printed);
  }
  if (report.final_status() == tusk::pb::APP_SUCCEEDED) return absl::OkStatus();
  return tusk::MakeError(tusk::ErrorKind::kIo, report.diagnostics());
}

}  // namespace

int main(int argc, char** argv) {
  tusk::SetLoggerName("shell");
  const Arguments args(argv + 1, argv + argc);
  const absl::Status status =
      args.size() == 4 && args[0] == kMasterFlag
          ? RunShellMaster(std::stoi(args[1]), {std::stoll(args[2]), std::stoll(args[3])})
          : RunClient(args);
  if (!status.ok())
    fmt::print(stderr, "tusk shell: {}\n", tusk::EscapeControls(tusk::MessageOf(status)));
  return status.ok() ? 0 : 1;
}
