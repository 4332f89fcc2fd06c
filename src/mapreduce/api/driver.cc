#include "mapreduce/api/driver.h"

#include <algorithm>

#include "common/keys/mapreduce.h"
#include "common/system.h"
#include "mapreduce/output_committer.h"
#include "mapreduce/submit/input_files.h"
#include "mapreduce/submit/runners.h"

namespace tusk {

Driver::Driver(std::string name, Configuration configuration, std::vector<std::string> args,
               bool is_installed)
    : name_(std::move(name)),
      configuration_(std::move(configuration)),
      args_(std::move(args)),
      is_installed_(is_installed),
      file_systems_(configuration_) {}

const std::vector<std::string>& Driver::Arguments(std::string_view usage, size_t least,
                                                  size_t most) const {
  if (args_.size() < least || args_.size() > most ||
      std::ranges::any_of(args_, [](const std::string& arg) { return arg.starts_with('-'); })) {
    ThrowInvalid("usage: {}{}[-D key=value]... {}", name_, name_.empty() ? "" : " ", usage);
  }
  return args_;
}

void Driver::CheckAbsent(std::string_view output) {
  OrThrow(mapreduce::OutputCommitter::CheckAbsent(Resolve(output)));
}

std::vector<fs::Location> Driver::FilesOf(const std::string& inputs,
                                          std::string_view file_in_folder) {
  std::vector<fs::Location> files;
  for (mapreduce::ListedFile& file :
       OrThrow(mapreduce::ListInput(inputs, file_in_folder, configuration_, file_systems_))) {
    files.push_back(std::move(file.location));
  }
  return files;
}

mapreduce::Counters Driver::Run(mapreduce::JobRequest request, const Settings& defaults,
                                const Settings& settings) const {
  Settings added = defaults;
  added.emplace_back(keys::kJobName.name(),
                     name_.empty() ? ExecutablePath().filename().native() : name_);
  std::erase_if(added, [&](const auto& setting) { return configuration_.Find(setting.first); });
  added.insert(added.end(), settings.begin(), settings.end());
  request.configuration = OrThrow(configuration_.With(added));
  if (request.inputs.empty() || request.output.empty()) {
    ThrowInvalid("a job needs an Input and an Output before it can run");
  }
  const std::string framework = request.configuration.Get(keys::kFramework);
  if (framework == "local") return mapreduce::RunStandalone(request);
  if (framework == "yarn") return mapreduce::RunOnYarn(request, is_installed_);
  ThrowInvalid("{} cannot be '{}'; make it yarn or local", keys::kFramework.name(), framework);
}

}  // namespace tusk
