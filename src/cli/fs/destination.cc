#include "cli/fs/destination.h"

#include "fs/file_util.h"
#include "fs/paths.h"

namespace tusk::cli {
namespace {

std::string DestinationName(const Shell& shell) {
  return shell.operands().size() > 1 ? shell.operands().back() : ".";
}

absl::Status NoPlaceFor(const PathItem& item) {
  return Error(ErrorKind::kNotFound, "{}: `{}'", PathError(item.shown, ENOENT),
               item.location.Uri());
}

absl::Status CheckNotIntoItself(const PathItem& source, const PathItem& target) {
  if (!source.is_directory() || source.location.fs != target.location.fs ||
      !fs::IsWithin(target.location.path, source.location.path)) {
    return absl::OkStatus();
  }
  return Error(ErrorKind::kIo, "`{}' to `{}': {}", source.shown, target.shown,
               source.location.path == target.location.path ? "are identical"
                                                            : "is a subdirectory of itself");
}

}  // namespace

std::span<const std::string> SourceOperands(const Shell& shell) {
  return std::span(shell.operands()).first(std::max<size_t>(shell.operands().size() - 1, 1));
}

absl::StatusOr<PathItem> MatchDestination(Shell& shell, Shell::Side side) {
  const std::string name = DestinationName(shell);
  if (side == Shell::Side::kLocal) return shell.Find(name, side);
  ASSIGN_OR_RETURN(const std::vector<PathItem> matches, shell.Expand(name));
  if (matches.size() > 1) return Error(ErrorKind::kIo, "`{}': Too many matches", name);
  return matches.empty() ? shell.Find(name) : matches.front();
}

absl::StatusOr<PathItem> FindDestination(Shell& shell, Shell::Side side, size_t sources) {
  ASSIGN_OR_RETURN(PathItem destination, MatchDestination(shell, side));
  if (destination.is_directory()) return destination;
  if (sources > 1) return PathError(destination.shown, destination.status ? ENOTDIR : ENOENT);
  if (destination.status) {
    if (shell.Has("-f")) return destination;
    return PathError(destination.shown, EEXIST);
  }

  const std::string last_name = fs::BaseName(DestinationName(shell));
  const bool names_folder = last_name.empty() || last_name == "." || last_name == "..";
  RETURN_IF_ERROR(names_folder ? NoPlaceFor(destination) : CheckParent(destination));
  return destination;
}

absl::Status CheckParent(const PathItem& item) {
  const fs::Location& location = item.location;
  ASSIGN_OR_RETURN(const bool has_parent, fs::Exists({location.fs, fs::ParentPath(location.path)}));
  return has_parent ? absl::OkStatus() : NoPlaceFor(item);
}

absl::Status ForEachTarget(
    Shell& shell, const std::vector<PathItem>& sources, Shell::Side side,
    const std::function<absl::Status(const PathItem& source, const PathItem& target)>& transfer) {
  if (sources.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const PathItem destination, FindDestination(shell, side, sources.size()));
  shell.ForEach(sources, [&](const PathItem& source) -> absl::Status {
    PathItem target = destination;
    if (destination.is_directory()) {
      ASSIGN_OR_RETURN(target, Shell::FindChild(destination, fs::BaseName(source.location.path)));
    }
    RETURN_IF_ERROR(CheckNotIntoItself(source, target));
    return transfer(source, target);
  });
  return absl::OkStatus();
}

}  // namespace tusk::cli
