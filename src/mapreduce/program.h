#pragma once

#include <string>
#include <vector>

#include "mapreduce/job_code.h"

namespace tusk {

// The jobs of one executable.
struct Program {
  // With several, the first argument names the one to run.
  std::vector<mapreduce::JobCode> jobs;
  // Whether every node has the executable beside its daemons, so that it need not be shipped.
  bool is_installed = false;
};

// Submits a job or runs a task, as the arguments say, and returns the exit code.
int Main(const Program& program, int argc, char** argv);

}  // namespace tusk
