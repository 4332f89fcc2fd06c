// The drivers of the example jobs, each in the file of its name.
#pragma once

#include "mapreduce/program.h"

void RunLines(tusk::Driver& driver);
void RunMaxTemperature(tusk::Driver& driver);
void RunSort(tusk::Driver& driver);
void RunWordCount(tusk::Driver& driver);
void RunWordPairs(tusk::Driver& driver);
