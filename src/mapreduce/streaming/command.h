// How a script is found and started.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/process.h"
#include "mapreduce/api/context.h"

namespace tusk::streaming {

// Splits at spaces outside quotes, which it removes. There are no escapes. Throws.
std::vector<std::string> SplitWords(std::string_view command);

// All but the descriptors. Throws, naming the cause, if the program or its interpreter is missing.
SpawnOptions PrepareCommand(std::string_view command, Context& context);

}  // namespace tusk::streaming
