#include "common/daemon.h"
#include "namenode/namenode.h"

int main(int argc, char** argv) {
  return tusk::DaemonMain("namenode", argc, argv, [](const tusk::Configuration& configuration) {
    return tusk::namenode::NameNode::Start(configuration, tusk::RealDisk(), tusk::RealClock(),
                                           {.on_log_failure = tusk::StopDaemon});
  });
}
