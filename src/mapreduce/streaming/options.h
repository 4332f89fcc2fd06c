#pragma once

#include <string>
#include <vector>

#include "common/config/configuration.h"

namespace tusk::streaming {

// A Streaming command line.
struct Options {
  // Options may come in any order. Throws kCancelled, with the usage, for a malformed line.
  static Options Parse(const Configuration& base, std::vector<std::string> args);

  Configuration configuration;
  std::vector<std::string> inputs;
  std::string output;
  bool in_background = false;
};

}  // namespace tusk::streaming
