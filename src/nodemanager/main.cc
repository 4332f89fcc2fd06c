#include "common/daemon.h"
#include "nodemanager/node_manager.h"
#include "shuffle/server.h"

int main(int argc, char** argv) {
  return tusk::DaemonMain("nodemanager", argc, argv, [](const tusk::Configuration& configuration) {
    return tusk::nodemanager::StartNodeManager(configuration, {tusk::shuffle::StartServer});
  });
}
