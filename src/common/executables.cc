#include "common/executables.h"

#include <unistd.h>

#include <string>
#include <vector>

#include "common/system.h"
#include "common/text.h"

namespace tusk {

std::optional<std::filesystem::path> FindExecutable(std::string_view name) {
  std::vector<std::filesystem::path> folders = {ExecutablePath().parent_path(),
                                                GetEnv(kBinDirVariable).value_or("")};
  const std::string search_path = GetEnv("PATH").value_or("");
  for (const std::string_view folder : Split(search_path, ':')) folders.emplace_back(folder);
  for (const std::filesystem::path& folder : folders) {
    if (!folder.empty() && access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  return std::nullopt;
}

}  // namespace tusk
