#include "mapreduce/program.h"

#include <algorithm>
#include <cstdio>

#include "common/log.h"
#include "common/protocols/task_master.h"
#include "common/system.h"
#include "mapreduce/api/driver.h"
#include "mapreduce/submit/job_log.h"
#include "mapreduce/task/container_task.h"

namespace tusk {
namespace {

const Program::Command& TakeCommand(const Program& program, std::vector<std::string>& args) {
  std::vector<std::string_view> names;
  for (const Program::Command& command : program.commands) {
    if (command.name.empty()) return command;
    if (!args.empty() && args[0] == command.name) {
      args.erase(args.begin());
      return command;
    }
    names.push_back(command.name);
  }
  ThrowInvalid("usage: JOB [-D key=value]... ARGUMENT..., where JOB is one of {}",
               fmt::join(names, ", "));
}

void Drive(const Program& program, std::vector<std::string> args,
           const Program::Command*& command) {
  Configuration configuration = OrThrow(Configuration::FromEnvironment());
  configuration = OrThrow(TakeGenericOptions(configuration, args));
  command = &TakeCommand(program, args);
  configuration = OrThrow(TakeGenericOptions(configuration, args));
  for (const std::string& warning : configuration.Warnings()) LogWarning("{}", warning);
  Driver driver(std::string(command->name), std::move(configuration), std::move(args),
                program.is_installed);
  command->drive(driver);
}

}  // namespace

int Main(const Program& program, int argc, char** argv) {
  SetLoggerName("mapreduce.Job");
  const std::vector<std::string> args(argv + 1, argv + argc);
  const Program::Command* command = nullptr;
  const absl::Status status = Catching([&] {
    if (args.size() != 3 || args[0] != task_master::kTaskFlag) return Drive(program, args, command);
    OrThrow(mapreduce::RunContainerTask(OrThrow(Address::Parse(args[1])), args[2]));
  });
  if (status.ok()) return 0;
  fmt::print(stderr, "{}: {}\n", EscapeControls(ExecutablePath().filename().native()),
             mapreduce::Indented(MessageOf(status)));
  return command != nullptr && command->exit_code_of != nullptr ? command->exit_code_of(status) : 1;
}

int Main(DriverFunction drive, int argc, char** argv) {
  return Main(Program{.commands = {{.name = "", .drive = drive}}}, argc, argv);
}

}  // namespace tusk
