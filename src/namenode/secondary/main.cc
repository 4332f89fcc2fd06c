#include "namenode/secondary/secondary_namenode.h"

int main(int argc, char** argv) {
  return tusk::DaemonMain("secondarynamenode", argc, argv,
                          [](const tusk::Configuration& configuration) {
                            return tusk::namenode::StartSecondaryNameNode(
                                configuration, tusk::RealDisk(), tusk::RealClock());
                          });
}
