#pragma once

#include "common/errors.h"
#include "yarn/records.h"

// The file, in each container's folder, that holds the command.
inline constexpr char kCommandFile[] = "command";

// Runs the command in `count` containers, and finishes the application.
absl::Status RunShellMaster(int count, const tusk::yarn::Resource& size);
