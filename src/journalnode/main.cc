#include "common/daemon.h"
#include "journalnode/server.h"

int main(int argc, char** argv) {
  return tusk::DaemonMain("journalnode", argc, argv, tusk::journalnode::StartServer);
}
