#include "mapreduce/api/temporary_output.h"

#include "common/system.h"
#include "fs/paths.h"

namespace tusk {

TemporaryOutput::TemporaryOutput(Driver& driver, std::string_view beside)
    : folder_(driver.Resolve(beside)) {
  folder_.path = fs::JoinPath(fs::ParentPath(folder_.path), "tusk-temporary-" + RandomUuid());
}

TemporaryOutput::~TemporaryOutput() {
  folder_.fs->Delete(folder_.path, /*recursive=*/true).IgnoreError();
}

std::string TemporaryOutput::pattern() const {
  std::string escaped = folder_.fs->uri();
  for (const char c : folder_.path) {
    if (std::string_view("\\*?[]{},").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace tusk
