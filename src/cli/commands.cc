#include "cli/commands.h"

#include <cstdio>
#include <map>

#include "common/log.h"

namespace tusk::cli {
namespace {

std::map<std::string_view, const Command*>& Commands() {
  static std::map<std::string_view, const Command*> commands;
  return commands;
}

}  // namespace

Command::Command(std::string_view name, std::string_view summary, Function run)
    : name_(name), summary_(summary), run_(run) {
  Commands().emplace(name_, this);
}

int Main(Arguments args) {
  if (args.empty() || args[0] == "help" || args[0] == "--help" || args[0] == "-h") {
    std::FILE* out = args.empty() ? stderr : stdout;
    fmt::print(out, "Usage: tusk COMMAND [ARGUMENT]...\n\n");
    for (const auto& [name, command] : Commands()) {
      fmt::print(out, "  {:<10} {}\n", name, command->summary_);
    }
    return args.empty() ? 1 : 0;
  }
  const auto found = Commands().find(args[0]);
  if (found == Commands().end()) {
    fmt::print(stderr, "tusk: there is no command '{}'; `tusk help` lists them\n",
               EscapeControls(args[0]));
    return 1;
  }
  args.erase(args.begin());
  const absl::StatusOr<int> code = found->second->run_(std::move(args));
  if (code.ok()) return *code;
  fmt::print(stderr, "tusk {}: {}\n", found->first, EscapeControls(MessageOf(code.status())));
  return 1;
}

}  // namespace tusk::cli
