// `tusk example`, `tusk run` and `tusk job`.
#include <algorithm>

#include "cli/commands.h"
#include "common/config/configuration.h"
#include "common/executables.h"
#include "common/system.h"
#include "yarn/client.h"

namespace tusk::cli {
namespace {

// A job is an executable that submits itself.
absl::StatusOr<int> Example(Arguments args) {
  return Become(ExecutablePath().replace_filename("tusk-jobs"), std::move(args));
}

absl::StatusOr<int> Run(Arguments args) {
  Arguments rest = args;
  RETURN_IF_ERROR(TakeGenericOptions(Configuration(), rest).status());
  if (rest.empty()) {
    return Error(ErrorKind::kInvalidArgument,
                 "usage: tusk run [-D key=value]... ./JOB ARGUMENT...");
  }
  if (rest[0].ends_with(".jar")) {
    return Error(ErrorKind::kUnsupported,
                 "{} is a Java job; Tusk runs executables built with its C++ API", rest[0]);
  }
  // The job's executable lies elsewhere, and may need one of ours.
  setenv(kBinDirVariable, ExecutablePath().parent_path().c_str(), /*replace=*/0);
  args.erase(args.end() - std::ssize(rest));
  return Error(ErrorKind::kIo, "{}; give the path of the job's executable",
               Become(rest[0], std::move(args)));
}

absl::StatusOr<int> Job(Arguments args) {
  ASSIGN_OR_RETURN(Configuration configuration, Configuration::FromEnvironment());
  ASSIGN_OR_RETURN(configuration, TakeGenericOptions(configuration, args));
  constexpr std::string_view kPrefix = "job";
  if (args.size() != 2 || args[0] != "-kill" || !args[1].starts_with(kPrefix)) {
    return Error(ErrorKind::kInvalidArgument, "usage: tusk job -kill job_NUMBER_NUMBER");
  }
  ASSIGN_OR_RETURN(const yarn::ApplicationId id,
                   yarn::ParseApplicationId("application" + args[1].substr(kPrefix.size())));
  RETURN_IF_ERROR(yarn::Client(configuration).Kill(id, "killed by " + CurrentUser()));
  fmt::print("Killed job {}\n", args[1]);
  return 0;
}

const Command kJob("job", "Kill a job", Job);
const Command kExample("example", "Run a built-in job, such as wordcount or sort", Example);
const Command kRun("run", "Run a job written with the C++ API", Run);

}  // namespace
}  // namespace tusk::cli
