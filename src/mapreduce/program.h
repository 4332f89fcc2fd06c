#pragma once

#include <string_view>
#include <vector>

#include <absl/status/status.h>

namespace tusk {

class Driver;

// Submits jobs, through Submission. To fail the program, it throws.
using DriverFunction = void (*)(Driver&);

// An executable with several drivers, of which its first argument names one.
struct Program {
  struct Command {
    std::string_view name;
    DriverFunction drive;
    int (*exit_code_of)(const absl::Status& failure) = nullptr;  // Otherwise it is 1.
  };
  std::vector<Command> commands;
  // Whether every node has the executable beside its daemons, so that it need not be shipped.
  bool is_installed = false;
};

// These run a driver or a task, as the arguments say, and return the exit code.
int Main(const Program& program, int argc, char** argv);
int Main(DriverFunction drive, int argc, char** argv);

}  // namespace tusk
