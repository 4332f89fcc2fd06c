// `tusk fs`: picks a verb, reads its options and runs it. The verbs are in cli/fs/.

#include <cstdio>

#include "cli/commands.h"
#include "cli/fs/shell.h"
#include "common/log.h"
#include "common/text.h"

namespace tusk::cli {
namespace {

using Spec = ShellVerb::Spec;

constexpr int kUsageExitCode = 255;
constexpr std::string_view kUsagePrefix = "Usage: tusk fs [generic options]";

std::string UsageOf(const Spec& verb) {
  return fmt::format("{} -{} {}\n", kUsagePrefix, verb.name, verb.usage);
}

std::string UsageOfAll() {
  std::string text = fmt::format("{}\n", kUsagePrefix);
  for (const auto& [name, verb] : ShellVerb::All()) {
    text += fmt::format("\t[-{} {}]\n", name, verb.usage);
  }
  return text + "\nGeneric options: -D <key>=<value>, -conf <file>, -fs <uri>\n";
}

// For each option in a usage line, whether it takes a value.
std::map<std::string_view, bool> OptionsOf(std::string_view usage) {
  std::map<std::string_view, bool> options;
  for (std::string_view group : Split(usage, '[')) {
    if (!group.starts_with('-')) continue;
    group = group.substr(0, group.find(']'));
    const size_t space = group.find(' ');
    for (const std::string_view name : Split(group.substr(0, space), '|')) {
      options[name] = space != std::string_view::npos;
    }
  }
  return options;
}

// Takes the options from the front of `args`, and checks the number of operands that are left.
absl::StatusOr<Shell::Options> TakeOptions(const Spec& verb, Arguments& args) {
  const std::map<std::string_view, bool> known = OptionsOf(verb.usage);
  Shell::Options options;
  auto next = args.begin();
  while (next != args.end() && next->starts_with('-') && *next != "-") {
    const std::string& name = *next++;
    if (name == "--") break;
    const auto option = known.find(name);
    if (option == known.end()) return Error(ErrorKind::kInvalidArgument, "Illegal option {}", name);
    options[name] = option->second && next != args.end() ? *next++ : "";
  }
  args.erase(args.begin(), next);
  const bool too_few = args.size() < verb.min_operands;
  if (too_few || args.size() > verb.max_operands) {
    return Error(ErrorKind::kInvalidArgument, "{} arguments: expected {} but got {}",
                 too_few ? "Not enough" : "Too many",
                 too_few ? verb.min_operands : verb.max_operands, args.size());
  }
  return options;
}

const Spec* FindVerb(std::string_view name) {
  const auto found = ShellVerb::All().find(name);
  return found == ShellVerb::All().end() ? nullptr : &found->second;
}

template <bool kWithHelp>
absl::Status Describe(Shell& shell) {
  if (shell.operands().empty()) fmt::print("{}", UsageOfAll());
  for (const std::string& name : shell.operands()) {
    const Spec* verb = FindVerb(name);
    if (verb == nullptr) return Error(ErrorKind::kInvalidArgument, "`{}': Unknown command", name);
    fmt::print("{}", UsageOf(*verb));
    if (kWithHelp) fmt::print("\n{}\n", verb->help);
  }
  return absl::OkStatus();
}

const ShellVerb kHelp({.name = "help",
                       .usage = "[cmd ...]",
                       .help = "Describes the given commands, or lists them all.",
                       .run = Describe<true>});
const ShellVerb kUsage({.name = "usage",
                        .usage = "[cmd ...]",
                        .help = "Shows the arguments of the given commands, or of all.",
                        .run = Describe<false>});

absl::StatusOr<int> RunFs(Arguments args) {
  ASSIGN_OR_RETURN(const Configuration base, Configuration::FromEnvironment());
  ASSIGN_OR_RETURN(const Configuration configuration, TakeGenericOptions(base, args));
  if (args.empty()) {
    fmt::print(stderr, "{}", UsageOfAll());
    return kUsageExitCode;
  }
  const std::string word = args.front() == "--help" ? "-help" : args.front();
  args.erase(args.begin());
  const Spec* verb = word.starts_with('-') ? FindVerb(word.substr(1)) : nullptr;
  if (verb == nullptr) {
    fmt::print(stderr, "{}: Unknown command\n{}", EscapeControls(word), UsageOfAll());
    return kUsageExitCode;
  }
  absl::StatusOr<Shell::Options> options = TakeOptions(*verb, args);
  if (!options.ok()) {
    fmt::print(stderr, "{}: {}\n{}", word, options.status(), UsageOf(*verb));
    return kUsageExitCode;
  }

  Shell shell(verb->name, configuration, *std::move(options), std::move(args));
  shell.Report(verb->run(shell));
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    shell.Report(ErrnoError("cannot write standard output"));
  }
  // Last, because scripts read the first line of standard error.
  for (const std::string& warning : configuration.Warnings()) LogWarning("{}", warning);
  return shell.failed() ? 1 : 0;
}

const Command kFs("fs", "Work with files, as `hadoop fs` does", RunFs);

}  // namespace
}  // namespace tusk::cli
