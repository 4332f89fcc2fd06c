// The verbs that `tusk haadmin` and `tusk rmadmin` share.
#pragma once

#include "cli/commands.h"
#include "common/masters.h"

namespace tusk::cli {

// "active" or "standby".
absl::StatusOr<std::string> HaStateOf(const Master& master);

bool IsFailoverVerb(std::string_view word);
// `args` begins with the verb. Returns the exit code.
int RunFailoverVerb(std::string_view command, const absl::StatusOr<Masters>& group,
                    const Arguments& args);

}  // namespace tusk::cli
