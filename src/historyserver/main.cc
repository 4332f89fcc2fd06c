#include "common/daemon.h"
#include "historyserver/server.h"

int main(int argc, char** argv) {
  return tusk::DaemonMain("historyserver", argc, argv, tusk::historyserver::StartServer);
}
