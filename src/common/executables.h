// Where Tusk's own executables are.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace tusk {

// Names the folder of a node's executables. A NodeManager sets it for its containers.
inline constexpr char kBinDirVariable[] = "TUSK_BIN_DIR";

// Looks beside the running executable, then in the folder of kBinDirVariable, then on PATH.
std::optional<std::filesystem::path> FindExecutable(std::string_view name);

}  // namespace tusk
