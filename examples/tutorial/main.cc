#include "mean_temperature.h"

int main(int argc, char** argv) { return tusk::Main<MeanTemperature>(argc, argv); }
