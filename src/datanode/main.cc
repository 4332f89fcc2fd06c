#include "common/daemon.h"
#include "datanode/datanode.h"

int main(int argc, char** argv) {
  return tusk::DaemonMain("datanode", argc, argv, [](const tusk::Configuration& configuration) {
    return tusk::datanode::DataNode::Start(configuration, tusk::RealDisk(), tusk::RealClock());
  });
}
