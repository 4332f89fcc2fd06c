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

// The process and host of the job's master, from the environments of this cluster's containers.
inline std::pair<pid_t, std::string> FindMaster(const TestCluster& cluster) {
  const std::string found = Shell(R"sh(
        for p in $(grep -lsaF "LOCAL_DIRS=$1" /proc/[0-9]*/environ); do
          p=${p%/*}; grep -qsx tusk-mrapp $p/comm || continue
          printf '%s ' ${p#/proc/}; tr '\0' '\n' < $p/environ | sed -n 's/^NM_HOST=//p'
        done)sh",
                                  cluster.folder());
  return {std::stoi(found), std::string(Trim(found.substr(found.find(' '))))};
}

MATCHER_P(FailsInOneLine, text, "") {
  return arg.exit_code != 0 && std::ranges::count(arg.err, '\n') == 1 &&
         arg.err.find(text) != std::string::npos;
}

class StandaloneTest : public testing::Test {
 protected:
  // Runs a job from "in" to a new "out".
  CommandResult Job(std::vector<std::string> args, const Settings& settings = {}) {
    for (const auto& [name, value] : settings) args.push_back(fmt::format("-D{}={}", name, value));
    args.insert(args.end(), {dir_ / "in", dir_ / "out"});
    std::filesystem::remove_all(dir_ / "out");
    return RunTusk(args);
  }
  std::string Output() { return Shell("cat $1/out/part-*", dir_.path()); }
  std::string Listing() { return Shell("ls -A $1", dir_.path()); }

  TempDir dir_;
};

}  // namespace tusk::test
