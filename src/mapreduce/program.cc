#include "mapreduce/program.h"

#include <algorithm>
#include <cstdio>

#include "common/keys/mapreduce.h"
#include "common/log.h"
#include "common/protocols/task_master.h"
#include "common/system.h"
#include "mapreduce/submit/runners.h"
#include "mapreduce/task/container_task.h"

namespace tusk {
namespace {

using mapreduce::JobCode;

absl::StatusOr<const JobCode*> TakeJobName(const Program& program, std::vector<std::string>& args) {
  if (program.jobs.size() == 1) return program.jobs.data();
  std::vector<std::string_view> names;
  for (const JobCode& job : program.jobs) {
    if (!args.empty() && args[0] == job.name) {
      args.erase(args.begin());
      return &job;
    }
    names.push_back(job.name);
  }
  return Error(ErrorKind::kInvalidArgument,
               "usage: JOB [-D key=value]... INPUT... OUTPUT, where JOB is one of {}",
               fmt::join(names, ", "));
}

absl::Status Submit(const Program& program, std::vector<std::string> args) {
  ASSIGN_OR_RETURN(Configuration configuration, Configuration::FromEnvironment());
  ASSIGN_OR_RETURN(configuration, TakeGenericOptions(configuration, args));
  ASSIGN_OR_RETURN(const JobCode* code, TakeJobName(program, args));
  ASSIGN_OR_RETURN(configuration, TakeGenericOptions(configuration, args));
  if (args.size() < 2 ||
      std::ranges::any_of(args, [](auto& arg) { return arg.starts_with('-'); })) {
    return Error(ErrorKind::kInvalidArgument, "usage: [-D key=value]... INPUT... OUTPUT");
  }
  for (const std::string& warning : configuration.Warnings()) LogWarning("{}", warning);

  fs::FileSystems file_systems(configuration);
  const mapreduce::JobRequest request{.code = *code,
                                      .configuration = configuration,
                                      .file_systems = file_systems,
                                      .inputs = {args.begin(), args.end() - 1},
                                      .output = args.back()};
  const std::string framework = configuration.Get(keys::kFramework);
  if (framework == "local") return mapreduce::RunStandalone(request).status();
  if (framework == "yarn") return mapreduce::RunOnYarn(request, program.is_installed).status();
  return Error(ErrorKind::kInvalidArgument, "{} cannot be '{}'; make it yarn or local",
               keys::kFramework.name(), framework);
}

absl::Status Run(const Program& program, std::vector<std::string> args) {
  if (args.size() != 3 || args[0] != task_master::kTaskFlag)
    return Submit(program, std::move(args));
  ASSIGN_OR_RETURN(const Address master, Address::Parse(args[1]));
  return mapreduce::RunContainerTask(program, master, args[2]);
}

}  // namespace

int Main(const Program& program, int argc, char** argv) {
  SetLoggerName("mapreduce.Job");
  const absl::Status status = Run(program, {argv + 1, argv + argc});
  if (status.ok()) return 0;
  fmt::print(stderr, "{}: {}\n", EscapeControls(ExecutablePath().filename().native()),
             EscapeControls(MessageOf(status)));
  return 1;
}

}  // namespace tusk
