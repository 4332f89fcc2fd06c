#pragma once

#include "common/errors.h"

namespace tusk::mrapp {

// Runs the job whose plan is in this container's working folder, to its end. An error means that
// this attempt could not, and that YARN should try another; the job's own failure is not one.
absl::Status RunApplicationMaster();

}  // namespace tusk::mrapp
