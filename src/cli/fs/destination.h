// The last operand of the verbs that copy or move: a folder to put the sources in, or the new name
// of a single source.
#pragma once

#include <functional>
#include <vector>

#include "cli/fs/shell.h"

namespace tusk::cli {

// All operands but the destination. A lone operand is a source, whose destination is ".".
std::span<const std::string> SourceOperands(const Shell& shell);

// The one thing that the destination matches, or else its name taken literally.
absl::StatusOr<PathItem> MatchDestination(Shell& shell, Shell::Side side);
// Also checks that the destination can take that many sources. Only -f lets it be an existing file.
absl::StatusOr<PathItem> FindDestination(Shell& shell, Shell::Side side, size_t sources);

// Checks that there is a folder to make `item` in.
absl::Status CheckParent(const PathItem& item);

// Calls `transfer` for each source, with the path that it is to have, and reports the errors.
absl::Status ForEachTarget(
    Shell& shell, const std::vector<PathItem>& sources, Shell::Side side,
    const std::function<absl::Status(const PathItem& source, const PathItem& target)>& transfer);

}  // namespace tusk::cli
