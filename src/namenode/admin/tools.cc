#include "namenode/admin/tools.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "common/keys/availability.h"
#include "common/keys/metadata.h"
#include "common/log.h"
#include "common/masters.h"
#include "common/text.h"
#include "namenode/admin/restore.h"
#include "namenode/admin/viewers.h"

namespace tusk::namenode {
namespace {

using Options = std::map<std::string, std::string>;

std::string ValueOr(const Options& options, const std::string& name, const std::string& fallback) {
  return options.contains(name) ? options.at(name) : fallback;
}

absl::StatusOr<NameFolders> OwnFolders(const Configuration& configuration) {
  if (!configuration.IsSet(keys::kNameservices))
    return NameFolders::From(configuration, RealDisk());
  ASSIGN_OR_RETURN(const OwnMaster own, OwnNameNode(configuration));
  return NameFolders::From(own.configuration, RealDisk());
}

absl::Status Format(const Configuration& configuration, const Options& options) {
  ASSIGN_OR_RETURN(const NameFolders folders, OwnFolders(configuration));
  journal::BackupLabel label;
  if (const auto id = options.find("-clusterid"); id != options.end()) {
    if (id->second.empty() || EscapeControls(id->second) != id->second) {
      return Error(ErrorKind::kInvalidArgument, "a cluster id must be one line of text");
    }
    label.owner.set_cluster_id(id->second);
  }
  ASSIGN_OR_RETURN(
      const Storage storage,
      FormatStorage(folders, label, RecordsOf(*EmptyMetadata(configuration, RealClock()))));
  if (const std::vector<std::string> faults = storage.log->Faults(); !faults.empty()) {
    return Error(ErrorKind::kIo, "cannot format {}", faults.front());
  }
  for (const std::filesystem::path& folder : folders.paths) {
    fmt::print("Storage directory {} has been successfully formatted.\n", folder.native());
  }
  return absl::OkStatus();
}

absl::Status RestoreFrom(const Configuration& configuration,
                         const std::vector<std::filesystem::path>& sources) {
  ASSIGN_OR_RETURN(const NameFolders folders, OwnFolders(configuration));
  ASSIGN_OR_RETURN(const std::filesystem::path used, Restore(folders, sources));
  LogInfo("restored the metadata from {}", used.native());
  return absl::OkStatus();
}

absl::Status Recover(const Configuration& configuration, const Options& /*options*/) {
  ASSIGN_OR_RETURN(const NameFolders folders, OwnFolders(configuration));
  ASSIGN_OR_RETURN(const std::vector<std::string> report, Salvage(folders));
  fmt::print("{}\n", fmt::join(report, "\n"));
  return absl::OkStatus();
}

absl::Status ToOutput(const Options& options, const std::function<absl::Status(std::FILE*)>& dump) {
  const std::string name = ValueOr(options, "-o", "-");
  if (std::error_code unknown; std::filesystem::equivalent(name, options.at("-i"), unknown)) {
    return Error(ErrorKind::kInvalidArgument, "{} is the input; give -o another file", name);
  }
  std::FILE* const out = name == "-" ? stdout : std::fopen(name.c_str(), "we");
  if (out == nullptr) return ErrnoError("cannot open {}", name);
  absl::Status status = dump(out);
  const bool has_failed = std::ferror(out) != 0;
  if (std::fclose(out) != 0 || has_failed) status.Update(ErrnoError("cannot write {}", name));
  return status;
}

struct Tool {
  std::string_view command;
  // Words: "-x=VALUE" takes a value, and brackets make it optional. The first names the tool.
  std::string_view usage;
  absl::Status (*run)(const Configuration&, const Options&);
};

// -force and -nonInteractive are for Hadoop's scripts, and change nothing: no tool asks a question,
// and none destroys data.
constexpr std::array<Tool, 5> kTools = {{
    {"namenode", "-format [-clusterid=ID] [-force] [-nonInteractive]", Format},
    {"namenode", "-restore=BACKUP",
     [](const Configuration& configuration, const Options& options) {
       return RestoreFrom(configuration, {options.at("-restore")});
     }},
    {"namenode", "-recover [-force]", Recover},
    {"oiv", "-oiv -i=IMAGE [-o=FILE] [-p=XML|Delimited] [-delimiter=TEXT]",
     [](const Configuration&, const Options& options) {
       return ToOutput(options,
                       std::bind_front(DumpImage, options.at("-i"), ValueOr(options, "-p", "XML"),
                                       ValueOr(options, "-delimiter", "\t")));
     }},
    {"oev", "-oev -i=SEGMENT [-o=FILE] [-p=XML|stats]",
     [](const Configuration&, const Options& options) {
       return ToOutput(options,
                       std::bind_front(DumpEdits, options.at("-i"), ValueOr(options, "-p", "XML")));
     }},
}};

std::string_view OptionName(std::string_view word) {
  if (word.starts_with('[')) word.remove_prefix(1);
  return word.substr(0, word.find_first_of("=]"));
}

std::string UsageOf(const Tool& tool) {
  std::string words(tool.usage);
  std::ranges::replace(words, '=', ' ');
  if (tool.command != "namenode") words.erase(0, words.find(' ') + 1);
  return fmt::format("hdfs {} {}", tool.command, words);
}

absl::Status Run(const Tool& tool, std::vector<std::string> args) {
  const absl::Status misuse = Error(ErrorKind::kInvalidArgument, "usage: {}", UsageOf(tool));
  const std::vector<std::string_view> words = Split(tool.usage, ' ');
  ASSIGN_OR_RETURN(Configuration configuration, Configuration::FromEnvironment());
  Options options;
  while (true) {
    ASSIGN_OR_RETURN(configuration, TakeGenericOptions(configuration, args));
    if (args.empty()) break;
    const auto word = std::ranges::find(words, args[0], OptionName);
    RETURN_IF_ERROR(word != words.end() ? absl::OkStatus() : misuse);
    const int count = word->find('=') == std::string_view::npos ? 1 : 2;
    RETURN_IF_ERROR(std::ssize(args) >= count ? absl::OkStatus() : misuse);
    options[args[0]] = args[count - 1];
    args.erase(args.begin(), args.begin() + count);
  }
  const bool is_complete = std::ranges::all_of(words, [&](std::string_view word) {
    return word.starts_with('[') || options.contains(std::string(OptionName(word)));
  });
  return is_complete ? tool.run(configuration, options) : misuse;
}

}  // namespace

std::optional<int> RunTool(std::vector<std::string> args) {
  if (args.size() == 1 && (args[0] == "-h" || args[0] == "-help" || args[0] == "--help")) {
    fmt::print("Usage: hdfs namenode [-D key=value]... [-importCheckpoint]\n");
    for (const Tool& tool : kTools) fmt::print("       {}\n", UsageOf(tool));
    return 0;
  }
  const auto* const tool = std::ranges::find_if(kTools, [&](const Tool& known) {
    return std::ranges::count(args, OptionName(Split(known.usage, ' ').front())) > 0;
  });
  if (tool == kTools.end()) return std::nullopt;
  SetLoggerName(tool->command);
  const absl::Status status = Run(*tool, std::move(args));
  if (status.ok()) return 0;
  fmt::print(stderr, "{}: {}\n", tool->command, EscapeControls(MessageOf(status)));
  return 1;
}

absl::Status ImportCheckpoint(const Configuration& configuration) {
  ASSIGN_OR_RETURN(const auto sources, FoldersOf(configuration, keys::kCheckpointDirs));
  return RestoreFrom(configuration, sources);
}

}  // namespace tusk::namenode
