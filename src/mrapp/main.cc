#include "common/log.h"
#include "mrapp/application_master.h"

int main() {
  tusk::SetLoggerName("mrapp");
  const absl::Status status = tusk::mrapp::RunApplicationMaster();
  if (!status.ok()) tusk::LogError("{}", status);
  return status.ok() ? 0 : 1;
}
