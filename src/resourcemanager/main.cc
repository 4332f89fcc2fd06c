#include "common/daemon.h"
#include "resourcemanager/server.h"

int main(int argc, char** argv) {
  return tusk::DaemonMain("resourcemanager", argc, argv, tusk::resourcemanager::StartServer);
}
