#include "mapreduce/streaming/options.h"

#include <map>

#include <re2/re2.h>

#include "common/keys/mapreduce.h"
#include "common/keys/side_files.h"
#include "common/keys/streaming.h"
#include "mapreduce/api/failure.h"
#include "mapreduce/streaming/combiner.h"
#include "mapreduce/streaming/command.h"
#include "mapreduce/streaming/formats.h"

namespace tusk::streaming {
namespace {

constexpr std::string_view kUsage =
    R"(usage: tusk streaming [-D key=value]... [-files LIST] [-archives LIST]
  -input PATH... -output FOLDER [-mapper COMMAND] [-combiner COMMAND]
  [-reducer COMMAND | NONE | aggregate] [-numReduceTasks N] [-cmdenv NAME=VALUE]...
  [-partitioner CLASS] [-inputformat CLASS] [-outputformat CLASS] [-lazyOutput] [-background])";

template <typename... Args>
[[noreturn]] void Misused(fmt::format_string<Args...> format, Args&&... args) {
  throw Failure(Error(ErrorKind::kCancelled, "{}\n{}",
                      fmt::format(format, std::forward<Args>(args)...), kUsage));
}

// Empty for one that passes its records on as they are.
std::string CommandOf(const std::string& given) {
  static const RE2 kJavaClass(R"((?:[a-z]\w*\.){2,}[A-Z][\w$]*)");
  const std::string_view name = SimpleName(given);
  if (name == "IdentityMapper" || name == "IdentityReducer") return "";
  if (name == "ValueAggregatorReducer" || name == "ValueAggregatorCombiner")
    return std::string(kAggregate);
  if (RE2::FullMatch(given, kJavaClass)) {
    Misused("{} is Java code, which Tusk does not run; give a command", given);
  }
  if (SplitWords(given).empty()) Misused("a command cannot be empty");
  return given;
}

// As SplitWords reads it.
std::string Quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('"'"')" : std::string(1, c);
  return quoted + "'";
}

class Parser {
 public:
  explicit Parser(const Configuration& base) : options_{.configuration = base} {}

  // Takes one or more options from the front of `args`.
  void Take(std::vector<std::string>& args) {
    const size_t count = args.size();
    options_.configuration = OrThrow(TakeGenericOptions(options_.configuration, args));
    if (args.size() != count) return;
    const std::string option = args[0].starts_with("--") ? args[0].substr(1) : args[0];
    args.erase(args.begin());
    if (TakeFlag(option)) return;
    if (!option.starts_with('-'))
      Misused("unexpected '{}'; quote a command that has spaces", option);
    if (args.empty()) Misused("{} needs a value after it", option);
    do {
      TakeValue(option, args[0]);
      args.erase(args.begin());
    } while ((option == "-input" || option == "-file") && !args.empty() &&
             !args[0].starts_with('-'));
  }

  Options Finish() {
    if (options_.inputs.empty() || options_.output.empty()) Misused("give both -input and -output");
    for (const RawKey* key :
         {&keys::kStreamMapper, &keys::kStreamCombiner, &keys::kStreamReducer}) {
      NameShippedProgram(*key);
    }
    const Configuration& configuration = options_.configuration;
    if (configuration.Get(keys::kStreamReducer) == kAggregate &&
        !configuration.IsSet(keys::kStreamCombiner)) {
      Set(keys::kStreamCombiner, kAggregate);
    }
    if (SimpleName(configuration.Get(keys::kStreamInputFormat)) == "CombineTextInputFormat") {
      Set(keys::kCombineInputFiles, "true");
    }
    if (has_no_reducer_) Set(keys::kReduces, "0");
    return std::move(options_);
  }

 private:
  void Set(const KeyBase& key, std::string_view value) {
    options_.configuration =
        OrThrow(options_.configuration.With({{key.name(), std::string(value)}}));
  }
  void Append(const KeyBase& key, std::string_view separator, std::string_view item) {
    const std::optional<std::string> earlier = options_.configuration.Find(key.name());
    Set(key, earlier ? fmt::format("{}{}{}", *earlier, separator, item) : std::string(item));
  }

  bool TakeFlag(const std::string& option) {
    if (option == "-help" || option == "-info")
      Misused("Runs commands as a job's mapper and reducer.");
    if (option == "-lazyOutput") Set(keys::kLazyOutput, "true");
    options_.in_background |= option == "-background";
    return option == "-lazyOutput" || option == "-background" || option == "-verbose";
  }

  void TakeValue(const std::string& option, const std::string& value) {
    const std::map<std::string_view, const KeyBase*> settings = {
        {"-numReduceTasks", &keys::kReduces},
        {"-partitioner", &keys::kStreamPartitioner},
        {"-inputformat", &keys::kStreamInputFormat},
        {"-outputformat", &keys::kStreamOutputFormat}};
    const std::map<std::string_view, const KeyBase*> commands = {
        {"-mapper", &keys::kStreamMapper},
        {"-combiner", &keys::kStreamCombiner},
        {"-reducer", &keys::kStreamReducer}};
    if (option == "-input") {
      options_.inputs.push_back(value);
    } else if (option == "-output") {
      options_.output = value;
    } else if (option == "-reducer" && value == "NONE") {
      has_no_reducer_ = true;
    } else if (commands.contains(option)) {
      Set(*commands.at(option), CommandOf(value));
    } else if (settings.contains(option)) {
      Set(*settings.at(option), value);
    } else if (option == "-cmdenv") {
      OrThrow(ParseSetting(value));
      Append(keys::kStreamEnvironment, " ", Quoted(value));
    } else if (option == "-file" || option == "-jobconf") {
      if (option == "-file") shipped_.push_back(value);
      std::vector<std::string> generic = {option == "-file" ? "-files" : "-D", value};
      options_.configuration = OrThrow(TakeGenericOptions(options_.configuration, generic));
    } else if (option == "-cacheFile" || option == "-cacheArchive") {
      Append(option == "-cacheFile" ? keys::kCacheFiles : keys::kCacheArchives, ",", value);
    } else if (option == "-io" || option == "-inputreader") {
      if (value != "text")
        Misused("{} {} is not supported: scripts read and write lines", option, value);
    } else {
      Misused("there is no option {}", option);
    }
  }

  // `-file src/map.py -mapper src/map.py` means the copy in the task's folder.
  void NameShippedProgram(const RawKey& key) {
    const std::string command = options_.configuration.Get(key);
    for (const std::string& path : shipped_) {
      if (command != path && !command.starts_with(path + " ")) continue;
      Set(key, std::filesystem::path(path).filename().native() + command.substr(path.size()));
    }
  }

  Options options_;
  std::vector<std::string> shipped_;
  bool has_no_reducer_ = false;
};

}  // namespace

Options Options::Parse(const Configuration& base, std::vector<std::string> args) {
  Parser parser(base);
  while (!args.empty()) parser.Take(args);
  return parser.Finish();
}

}  // namespace tusk::streaming
