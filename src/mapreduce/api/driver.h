// What a program submits its jobs with. Everything here throws a Failure when it fails.
#pragma once

#include <concepts>
#include <string>
#include <vector>

#include "mapreduce/submit/request.h"
#include "mapreduce/task/typed_map.h"
#include "mapreduce/task/typed_reduce.h"

namespace tusk {

class Driver {
 public:
  Driver(std::string name, Configuration configuration, std::vector<std::string> args,
         bool is_installed);

  // What follows the generic options, if that is `least` to `most` words and none is an option.
  // Otherwise the program ends by showing `usage`.
  const std::vector<std::string>& Arguments(std::string_view usage, size_t least,
                                            size_t most) const;
  // The same, unchecked.
  const std::vector<std::string>& args() const { return args_; }
  const Configuration& configuration() const { return configuration_; }

  // For a driver that reads its jobs' results, or removes what lay between them.
  fs::Location Resolve(std::string_view name) { return OrThrow(file_systems_.Resolve(name)); }
  // The files that a text job would read from `inputs`, in order.
  std::vector<fs::Location> FilesOf(const std::string& inputs,
                                    std::string_view file_in_folder = "");

  // For Submission.
  mapreduce::Counters Run(mapreduce::JobRequest request, const Settings& defaults,
                          const Settings& settings) const;

 private:
  const std::string name_;
  const Configuration configuration_;
  const std::vector<std::string> args_;
  const bool is_installed_;
  fs::FileSystems file_systems_;
};

// One run of the job J. Several may run at once, from different threads.
template <typename J>
class Submission {
 public:
  explicit Submission(const Driver& driver) : driver_(driver) {}

  // `paths` is a file, a folder or a glob, or several with commas between. Mapper is J, or a struct
  // derived from it with its own Input and Map. `settings` hold for these maps alone.
  template <typename Mapper = J>
  Submission& Input(std::string paths, Settings settings = {}) {
    static_assert(std::derived_from<Mapper, J>, "an input's mapper must be derived from its job");
    request_.inputs.push_back({.code = &mapreduce::kMapCode<Mapper>,
                               .paths = std::move(paths),
                               .settings = std::move(settings)});
    return *this;
  }
  // For a job whose Input is NumberInput: the numbers from 0 up to `count`.
  Submission& Generate(int64_t count) {
    static_assert(requires { J::Input::kIsGenerated; }, "Generate needs Input = tusk::NumberInput");
    request_.inputs.push_back({.code = &mapreduce::kMapCode<J>, .count = count});
    return *this;
  }
  // A folder that does not exist yet.
  Submission& Output(std::string folder) {
    request_.output = std::move(folder);
    return *this;
  }
  // Overrides the configuration, and -D.
  Submission& Set(std::string name, std::string value) {
    settings_.emplace_back(std::move(name), std::move(value));
    return *this;
  }

  // Returns once the job has succeeded.
  mapreduce::Counters Run() const { return driver_.Run(request_, J::Defaults(), settings_); }

 private:
  const Driver& driver_;
  mapreduce::JobRequest request_{.code = &mapreduce::kJobCode<J>};
  Settings settings_;
};

}  // namespace tusk
