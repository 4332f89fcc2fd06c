// Hadoop Streaming: a job whose mapper and reducer are commands. docs/streaming.md is its manual.
#pragma once

#include "common/errors.h"
#include "mapreduce/program.h"

namespace tusk::streaming {

void Drive(Driver& driver);
// As Hadoop Streaming's.
int ExitCodeOf(const absl::Status& failure);

}  // namespace tusk::streaming
