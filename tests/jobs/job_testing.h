#pragma once

#include <filesystem>
#include <string>

#include "common/text.h"
#include "tests/support/test_cluster.h"

namespace tusk::test {

// The output of a shell script, under LC_ALL=C, with `folder` as $1.
inline std::string Shell(const std::string& script, const std::string& folder) {
  const CommandResult result =
      RunningCommand({"/bin/sh", "-ec", script, "sh", folder}, {{"LC_ALL", "C"}}).Wait();
  EXPECT_EQ(result.exit_code, 0) << result;
  return result.out;
}

// The value in a job's log, or -1.
inline int64_t CounterIn(const CommandResult& job, const std::string& name) {
  const size_t at = job.err.find("\t" + name + "=");
  if (at == std::string::npos) return -1;
  return std::stoll(job.err.substr(at + name.size() + 2));
}

MATCHER_P(FailsInOneLine, text, "") {
  return arg.exit_code != 0 && std::ranges::count(arg.err, '\n') == 1 &&
         arg.err.find(text) != std::string::npos;
}

}  // namespace tusk::test
