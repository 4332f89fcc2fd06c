// The verbs that move bytes: -put, -get and -cat.

#include <unistd.h>

#include <filesystem>

#include "cli/fs/destination.h"
#include "cli/fs/shell.h"
#include "fs/file_util.h"
#include "fs/local_file_system.h"
#include "fs/paths.h"

namespace tusk::cli {
namespace {

absl::StatusOr<std::unique_ptr<fs::Reader>> OpenSource(const Shell& shell, const PathItem& item) {
  const auto& [file_system, path] = item.location;
  return shell.Has("-ignoreCrc") ? file_system->OpenUnverified(path) : file_system->Open(path);
}

// A rename would replace a device, pipe or link instead of writing to it.
bool IsSpecialLocalFile(const fs::Location& location) {
  std::error_code unknown;
  const auto status = std::filesystem::symlink_status(location.path, unknown);
  return location.fs->uri() == "file://" && (is_other(status) || is_symlink(status));
}

// The target's name never holds a part of the data, unless -d is given.
absl::Status WriteTarget(const Shell& shell, fs::Reader& source, const PathItem& target) {
  const bool overwrite = shell.Has("-f");
  if (target.is_directory() || (target.status && !overwrite)) {
    return PathError(target.shown, EEXIST);
  }
  fs::FileSystem& file_system = *target.location.fs;
  const bool direct = shell.Has("-d") || (target.status && IsSpecialLocalFile(target.location));
  const std::string path = target.location.path + (direct ? "" : "._COPYING_");
  ASSIGN_OR_RETURN(const std::unique_ptr<fs::Writer> writer,
                   file_system.Create(path, {.overwrite = overwrite || !direct,
                                             .make_parents = false,
                                             .replication = shell.Has("-l") ? 1 : 0}));
  absl::Status status = fs::Copy(source, *writer);
  if (direct) return status;
  if (status.ok()) status = file_system.Rename(path, target.location.path, overwrite);
  // If this fails too, the next copy replaces the leftover.
  if (!status.ok()) file_system.Delete(path, /*recursive=*/false).IgnoreError();
  return status;
}

absl::Status CopyTree(Shell& shell, const PathItem& source, const PathItem& target) {
  if (source.is_directory()) {
    if (target.status && !target.is_directory()) return PathError(target.shown, ENOTDIR);
    ASSIGN_OR_RETURN(const std::vector<PathItem> children, Shell::Children(source));
    RETURN_IF_ERROR(target.location.fs->MakeDirectories(target.location.path, 0777));
    shell.ForEach(children, [&](const PathItem& child) -> absl::Status {
      ASSIGN_OR_RETURN(const PathItem child_target,
                       Shell::FindChild(target, fs::BaseName(child.location.path)));
      return CopyTree(shell, child, child_target);
    });
  } else {
    if (source.location.Uri() == target.location.Uri() && shell.Has("-f")) {
      return Error(ErrorKind::kIo, "`{}' to `{}': are identical", source.shown, target.shown);
    }
    ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> reader, OpenSource(shell, source));
    RETURN_IF_ERROR(WriteTarget(shell, *reader, target));
  }
  if (!shell.Has("-p")) return absl::OkStatus();
  const fs::FileStatus& status = *source.status;
  fs::FileSystem& file_system = *target.location.fs;
  RETURN_IF_ERROR(
      file_system.SetAttributes(target.location.path, {.mode = status.mode,
                                                       .modified_millis = status.modified_millis,
                                                       .accessed_millis = status.accessed_millis}));
  // Apart, since only this may be refused.
  return file_system.SetAttributes(target.location.path,
                                   {.owner = status.owner, .group = status.group});
}

absl::Status CopyAll(Shell& shell, const std::vector<PathItem>& sources, Shell::Side to) {
  return ForEachTarget(shell, sources, to, [&](const PathItem& source, const PathItem& target) {
    return CopyTree(shell, source, target);
  });
}

absl::Status Put(Shell& shell) {
  const std::span<const std::string> names = SourceOperands(shell);
  if (names.size() == 1 && names.front() == "-") {
    ASSIGN_OR_RETURN(PathItem target, FindDestination(shell, Shell::Side::kDefault, 1));
    if (target.is_directory()) {
      ASSIGN_OR_RETURN(target, Shell::FindChild(target, "-"));
    }
    ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> input,
                     fs::ReadDescriptor(STDIN_FILENO, "standard input"));
    return WriteTarget(shell, *input, target);
  }
  std::vector<PathItem> sources;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(sources.emplace_back(), shell.Find(name, Shell::Side::kLocal));
  }
  return CopyAll(shell, sources, Shell::Side::kDefault);
}

absl::Status Get(Shell& shell) {
  return CopyAll(shell, shell.ExpandAll(SourceOperands(shell)), Shell::Side::kLocal);
}

absl::Status Cat(Shell& shell) {
  shell.ForEach(shell.ExpandAll(shell.operands()), [&](const PathItem& item) -> absl::Status {
    if (item.is_directory()) return PathError(item.shown, EISDIR);
    ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> reader, OpenSource(shell, item));
    return fs::ReadInPieces(*reader, [](std::string_view piece) {
      return fs::WriteDescriptor(STDOUT_FILENO, piece, "standard output");
    });
  });
  return absl::OkStatus();
}

constexpr ShellVerb::Spec kPutSpec{
    .name = "put",
    .usage = "[-f] [-p] [-l] [-d] [-t <threads>] [-q <queue size>] <localsrc> ... <dst>",
    .help =
        "Copies local files and folders in. A source of - is standard input.\n"
        "  -f      replace files that exist\n"
        "  -p      keep times, owners and modes\n"
        "  -l      store one replica only\n"
        "  -d      write straight to the final name, not to <name>._COPYING_\n"
        "  -t, -q  accepted; files are copied one at a time",
    .min_operands = 1,
    .run = Put,
};
constexpr ShellVerb::Spec kGetSpec{
    .name = "get",
    .usage = "[-f] [-p] [-ignoreCrc] [-t <threads>] [-q <queue size>] <src> ... <localdst>",
    .help =
        "Copies files and folders to the local disk.\n"
        "  -f          replace files that exist\n"
        "  -p          keep times, owners and modes\n"
        "  -ignoreCrc  do not verify checksums\n"
        "  -t, -q      accepted; files are copied one at a time",
    .min_operands = 1,
    .run = Get,
};

constexpr ShellVerb::Spec Alias(std::string_view name, ShellVerb::Spec spec) {
  spec.name = name;
  return spec;
}

const ShellVerb kPut(kPutSpec);
const ShellVerb kCopyFromLocal(Alias("copyFromLocal", kPutSpec));
const ShellVerb kGet(kGetSpec);
const ShellVerb kCopyToLocal(Alias("copyToLocal", kGetSpec));
const ShellVerb kCat({
    .name = "cat",
    .usage = "[-ignoreCrc] <src> ...",
    .help = "Writes files to standard output.\n"
            "  -ignoreCrc  do not verify checksums",
    .min_operands = 1,
    .run = Cat,
});

}  // namespace
}  // namespace tusk::cli
