#include "yarn/launch_context.h"

#include <algorithm>
#include <cctype>

#include "yarn/environment.h"

namespace tusk::yarn {
namespace {

constexpr size_t kSha256Digits = 64;

bool IsFileName(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string_view::npos;
}

bool IsVariableName(std::string_view name) {
  return !name.empty() &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

}  // namespace

absl::Status CheckLaunchContext(const pb::ContainerLaunchContext& context, std::string_view user) {
  constexpr ErrorKind kKind = ErrorKind::kInvalidArgument;
  if (!IsFileName(user) || user.find(',') != std::string_view::npos) {
    return Error(kKind, "the user name '{}' cannot name a folder; correct {}", user, kUserVariable);
  }
  if (context.argv().empty() == context.command().empty()) {
    return Error(kKind, "a container needs either a command or an argv; set exactly one");
  }
  for (const auto& [name, resource] : context.local_resources()) {
    if (!IsFileName(name)) {
      return Error(kKind, "the local resource '{}' needs a plain file name, without a slash", name);
    }
    if (resource.has_sha256() &&
        (resource.sha256().size() != kSha256Digits ||
         resource.sha256().find_first_not_of("0123456789abcdef") != std::string::npos)) {
      return Error(kKind, "the local resource '{}' needs its SHA-256 in lower-case hex", name);
    }
  }
  return absl::OkStatus();
}

std::string ExpandVariables(std::string_view text, const Environment& environment) {
  constexpr std::string_view kLogDir = "<LOG_DIR>";
  constexpr std::string_view kSeparator = "<CPS>";
  std::string expanded;
  const auto append_variable = [&](std::string_view name) {
    const auto found = environment.find(std::string(name));
    if (found != environment.end()) expanded += found->second;
  };
  while (!text.empty()) {
    size_t taken = 1;
    const size_t close = text.starts_with("{{") ? text.find("}}") : std::string_view::npos;
    if (close != std::string_view::npos && IsVariableName(text.substr(2, close - 2))) {
      append_variable(text.substr(2, close - 2));
      taken = close + 2;
    } else if (text.starts_with(kLogDir)) {
      append_variable(kLogDirsVariable);
      taken = kLogDir.size();
    } else if (text.starts_with(kSeparator)) {
      expanded += ':';
      taken = kSeparator.size();
    } else {
      expanded += text.front();
    }
    text.remove_prefix(taken);
  }
  return expanded;
}

}  // namespace tusk::yarn
