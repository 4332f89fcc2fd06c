// tusk-jobs, which `tusk example` and `tusk streaming` run.
#include "examples.h"
#include "mapreduce/streaming/streaming.h"

int main(int argc, char** argv) {
  const tusk::Program jobs{
      .commands = {{"wordcount", RunWordCount},
                   {"wordpairs", RunWordPairs},
                   {"maxtemp", RunMaxTemperature},
                   {"lines", RunLines},
                   {"sort", RunSort},
                   {"grep", RunGrep},
                   {"secondarysort", RunSecondarySort},
                   {"join", RunJoin},
                   {"pi", RunPi},
                   {"teragen", RunTeraGen},
                   {"terasort", RunTeraSort},
                   {"teravalidate", RunTeraValidate},
                   {"streaming", tusk::streaming::Drive, tusk::streaming::ExitCodeOf}},
      .is_installed = true};
  return tusk::Main(jobs, argc, argv);
}
