// The drivers of the example jobs.
#pragma once

#include "mapreduce/program.h"

void RunGrep(tusk::Driver& driver);
void RunJoin(tusk::Driver& driver);
void RunLines(tusk::Driver& driver);
void RunMaxTemperature(tusk::Driver& driver);
void RunPi(tusk::Driver& driver);
void RunSecondarySort(tusk::Driver& driver);
void RunSort(tusk::Driver& driver);
void RunTeraGen(tusk::Driver& driver);
void RunTeraSort(tusk::Driver& driver);
void RunTeraValidate(tusk::Driver& driver);
void RunWordCount(tusk::Driver& driver);
void RunWordPairs(tusk::Driver& driver);
