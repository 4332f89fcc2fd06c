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
  // Fails as a job would if its output is there, so that a chain need not find out at its end.
  void CheckAbsent(std::string_view output);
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

// One run of the job J. A driver runs one at a time.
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
  Submission& Set(std::string_view name, std::string_view value) {
    settings_.emplace_back(name, value);
    return *this;
  }

  // Makes Run return, with no counters, once a cluster has taken the job.
  Submission& InBackground() {
    request_.in_background = true;
    return *this;
  }

  // Returns once the job has succeeded. If it was started and has not, the Failure is kCancelled.
  mapreduce::Counters Run() const { return driver_.Run(request_, J::Defaults(), settings_); }

 private:
  const Driver& driver_;
  mapreduce::JobRequest request_{.code = &mapreduce::kJobCode<J>};
  Settings settings_;
};

}  // namespace tusk
