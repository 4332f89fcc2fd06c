#pragma once

#include <string>
#include <string_view>

#include "common/errors.h"
#include "common/process.h"
#include "proto/yarn.pb.h"

namespace tusk::yarn {

// Refuses what no node could start, such as a name that would lead out of its folder.
absl::Status CheckLaunchContext(const pb::ContainerLaunchContext& context, std::string_view user);

// Replaces {{NAME}}, <LOG_DIR> and <CPS>. As in a shell, an unset variable is empty.
std::string ExpandVariables(std::string_view text, const Environment& environment);

}  // namespace tusk::yarn
