// tusk-jobs, which `tusk example` runs.
#include "lines.h"
#include "max_temperature.h"
#include "sort.h"
#include "word_count.h"

int main(int argc, char** argv) {
  const tusk::Program examples{
      .jobs = {tusk::Named<WordCount>("wordcount"), tusk::Named<MaxTemperature>("maxtemp"),
               tusk::Named<Lines>("lines"), tusk::Named<Sort>("sort")},
      .is_installed = true};
  return tusk::Main(examples, argc, argv);
}
