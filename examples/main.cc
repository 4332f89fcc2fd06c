// tusk-jobs, which `tusk example` runs.
#include "examples.h"

int main(int argc, char** argv) {
  const tusk::Program examples{.commands = {{"wordcount", RunWordCount},
                                            {"wordpairs", RunWordPairs},
                                            {"maxtemp", RunMaxTemperature},
                                            {"lines", RunLines},
                                            {"sort", RunSort}},
                               .is_installed = true};
  return tusk::Main(examples, argc, argv);
}
