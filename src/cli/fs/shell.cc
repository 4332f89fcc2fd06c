#include "cli/fs/shell.h"

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "common/log.h"
#include "common/text.h"
#include "fs/glob.h"
#include "fs/paths.h"

namespace tusk::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

std::map<std::string_view, ShellVerb::Spec>& Verbs() {
  static std::map<std::string_view, ShellVerb::Spec> verbs;
  return verbs;
}

// The scheme and authority of `name`, if it has them, and then `path`.
std::string InFormOf(std::string_view name, std::string_view path) {
  const fs::UriParts parts = fs::SplitUri(name);
  if (parts.scheme.empty()) return std::string(path);
  return fmt::format("{}://{}{}", parts.scheme, parts.authority, path);
}

absl::StatusOr<PathItem> Inspect(std::string shown, fs::Location location) {
  absl::StatusOr<fs::FileStatus> status = location.fs->Stat(location.path);
  PathItem item{.shown = std::move(shown), .location = std::move(location)};
  if (status.ok()) {
    item.status = *std::move(status);
  } else if (!Is(status.status(), ErrorKind::kNotFound)) {
    return status.status();
  }
  return item;
}

std::string ShownChild(const PathItem& folder, std::string_view name) {
  return fs::JoinPath(folder.shown == "." ? "" : folder.shown, name);
}

}  // namespace

absl::Status PathError(std::string_view shown, int error_number) {
  std::string text = std::generic_category().message(error_number);
  if (error_number == ENOTDIR) text = "Is not a directory";
  if (error_number == ENOTEMPTY) text = "Directory is not empty";
  return Error(ErrorKind::kIo, "`{}': {}", shown, text);
}

std::string ReadableSize(int64_t bytes) {
  if (bytes < 0) return "-" + ReadableSize(-bytes);
  if (bytes < 1024) return std::to_string(bytes);
  for (int shift = 10;; shift += 10) {
    const char prefix = "KMGTPE"[shift / 10 - 1];
    const double scaled = std::round(std::ldexp(bytes, -shift) * 10) / 10;
    if (scaled >= 1024) continue;
    const bool exact = bytes % (int64_t{1} << shift) == 0;
    return fmt::format("{:.{}f} {}", scaled, exact ? 0 : 1, prefix);
  }
}

void PrintLine(std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
}

Shell::Shell(std::string_view verb, const Configuration& configuration, Options options,
             Arguments operands)
    : verb_(verb),
      configuration_(configuration),
      options_(std::move(options)),
      operands_(std::move(operands)),
      file_systems_(configuration) {}

std::string Shell::ValueOf(std::string_view option) const {
  const auto found = options_.find(option);
  return found == options_.end() ? "" : found->second;
}

absl::StatusOr<int64_t> Shell::NumberOf(std::string_view option, int64_t fallback) {
  return Has(option) ? ParseNumber(ValueOf(option)) : fallback;
}

absl::StatusOr<int64_t> Shell::ParseNumber(const std::string& text) {
  if (const std::optional<int64_t> number = ParseInt(text)) return *number;
  return Misuse(fmt::format("For input string: \"{}\"", text));
}

std::string Shell::SizeText(int64_t bytes) const {
  return Has("-h") ? ReadableSize(bytes) : std::to_string(bytes);
}

absl::StatusOr<PathItem> Shell::Find(const std::string& name, Side side) {
  const fs::UriParts parts = fs::SplitUri(name);
  std::string full_name = name;
  if (side == Side::kLocal && parts.scheme.empty() && !name.empty()) {
    std::error_code error;
    full_name = "file://" + std::filesystem::absolute(name, error).native();
    if (error) return PathError(name, error.value());
  }
  ASSIGN_OR_RETURN(fs::Location location, file_systems_.Resolve(full_name));
  std::string shown =
      InFormOf(name, parts.scheme.empty() ? fs::NormalizePath(name) : location.path);
  return Inspect(std::move(shown), std::move(location));
}

absl::StatusOr<std::vector<PathItem>> Shell::Expand(const std::string& pattern) {
  const std::string_view path = fs::SplitUri(pattern).path;
  const bool has_wildcard = fs::HasWildcard(path);
  std::vector<PathItem> items;
  if (has_wildcard || path.find('\\') != std::string_view::npos) {
    ASSIGN_OR_RETURN(const fs::Location location, file_systems_.Resolve(pattern));
    ASSIGN_OR_RETURN(std::vector<fs::FileStatus> matches, fs::Glob(location));
    std::string base;
    if (!path.starts_with('/')) {
      ASSIGN_OR_RETURN(const fs::Location working_folder, file_systems_.Resolve("."));
      base = working_folder.path;
    }
    for (fs::FileStatus& match : matches) {
      items.push_back(
          {.shown = base.empty()
                        ? InFormOf(pattern, match.path)
                        : std::filesystem::path(match.path).lexically_relative(base).native(),
           .location = {location.fs, match.path},
           .status = std::move(match)});
    }
  }
  if (items.empty() && !has_wildcard) {
    ASSIGN_OR_RETURN(items.emplace_back(), Find(pattern));
  }
  return items;
}

absl::StatusOr<PathItem> Shell::FindChild(const PathItem& folder, std::string_view name) {
  return Inspect(ShownChild(folder, name), folder.location.Child(name));
}

absl::StatusOr<std::vector<PathItem>> Shell::Children(const PathItem& folder) {
  ASSIGN_OR_RETURN(std::vector<fs::FileStatus> entries,
                   folder.location.fs->List(folder.location.path));
  std::vector<PathItem> children;
  children.reserve(entries.size());
  for (fs::FileStatus& entry : entries) {
    children.push_back({.shown = ShownChild(folder, fs::BaseName(entry.path)),
                        .location = {folder.location.fs, entry.path},
                        .status = std::move(entry)});
  }
  return children;
}

std::vector<PathItem> Shell::ExpandAll(std::span<const std::string> patterns, bool allow_missing) {
  std::vector<PathItem> items;
  for (const std::string& pattern : patterns) {
    if (given_up_) break;
    const absl::StatusOr<std::vector<PathItem>> matches = Expand(pattern);
    if (!matches.ok() || (matches->empty() && !allow_missing)) {
      Report(matches.ok() ? PathError(pattern, ENOENT) : matches.status());
    } else {
      items.insert(items.end(), matches->begin(), matches->end());
    }
  }
  return items;
}

std::vector<PathItem> Shell::ExpandOperands(size_t first, const std::string& fallback) {
  if (first >= operands_.size()) return ExpandAll({&fallback, 1});
  return ExpandAll(std::span(operands_).subspan(first));
}

void Shell::ForEach(const std::vector<PathItem>& items, const Visitor& visit, bool allow_missing) {
  for (const PathItem& item : items) {
    if (given_up_) return;
    Report(item.status || allow_missing ? visit(item) : PathError(item.shown, ENOENT));
  }
}

void Shell::Walk(const std::vector<PathItem>& items, bool recursive, const Visitor& visit) {
  ForEach(items, [&](const PathItem& item) -> absl::Status {
    RETURN_IF_ERROR(visit(item));
    if (!recursive || !item.is_directory()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::vector<PathItem> children, Children(item));
    Walk(children, recursive, visit);
    return absl::OkStatus();
  });
}

void Shell::Report(const absl::Status& status) {
  if (status.ok()) return;
  const std::lock_guard lock(error_stream_mutex_);
  if (given_up_) return;
  failed_ = true;
  given_up_ = Is(status, ErrorKind::kUnreachable);
  std::fflush(stdout);
  fmt::print(stderr, "{}{}: {}\n", std::exchange(status_shown_, false) ? kEraseLine : "", verb_,
             EscapeControls(MessageOf(status)));
}

absl::Status Shell::Misuse(std::string_view fault) {
  given_up_ = true;
  return misuse_ = MakeError(ErrorKind::kInvalidArgument, fault);
}

void Shell::ShowStatus(std::string_view text) {
  const std::lock_guard lock(error_stream_mutex_);
  if (std::exchange(status_shown_, !text.empty()) || !text.empty()) {
    fmt::print(stderr, "{}{}", kEraseLine, text);
  }
}

ShellVerb::ShellVerb(const Spec& spec) : ShellVerb(spec.name, spec) {}

ShellVerb::ShellVerb(std::string_view name, Spec spec) {
  spec.name = name;
  Verbs().emplace(name, spec);
}

const std::map<std::string_view, ShellVerb::Spec>& ShellVerb::All() { return Verbs(); }

}  // namespace tusk::cli
