#pragma once

#include "mapreduce/program.h"

// `CONVERSION IN OUT`: copies a table from one format to another.
void RunConversion(tusk::Driver& driver);
