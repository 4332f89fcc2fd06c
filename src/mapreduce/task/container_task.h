#pragma once

#include <string>

#include "common/errors.h"
#include "common/net/address.h"

namespace tusk::mapreduce {

// Runs one attempt in this process's container: asks the master what to do, does it, and reports.
// Ends the process if the master disowns the attempt meanwhile.
absl::Status RunContainerTask(const Address& master, const std::string& attempt);

}  // namespace tusk::mapreduce
