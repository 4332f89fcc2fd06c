#pragma once

#include <string>

#include "mapreduce/api/driver.h"

namespace tusk {

// A name for what one job of a chain leaves to the next. What is there is removed on destruction.
class TemporaryOutput {
 public:
  // It lies in the same folder as `beside`.
  TemporaryOutput(Driver& driver, std::string_view beside);
  ~TemporaryOutput();
  TemporaryOutput(const TemporaryOutput&) = delete;
  TemporaryOutput& operator=(const TemporaryOutput&) = delete;

  // For Output.
  std::string uri() const { return folder_.Uri(); }
  // For Input, to which some characters are special.
  std::string pattern() const;

 private:
  fs::Location folder_;
};

}  // namespace tusk
