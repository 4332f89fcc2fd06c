#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "mapreduce/api/failure.h"
#include "mapreduce/api/output.h"
#include "mapreduce/counters.h"
#include "mapreduce/formats/text.h"

namespace tusk {

// What a job's code can know of its task, and do beside emitting. Its functions throw. Only
// Progress and SetStatus are thread-safe.
class Context {
 public:
  struct Facts {
    const Configuration& configuration;
    fs::FileSystems& file_systems;
    bool is_map = true;
    int partition = 0;    // The task's number among the maps, or among the reduces.
    int reduces = 0;      // Of the job.
    std::string attempt;  // "attempt_1700000000000_0001_m_000000_0"
    int64_t memory_bytes = 0;
    std::function<std::filesystem::path()> make_work_folder;
    OutputFile::Creator create_file;
  };

  explicit Context(Facts facts) : facts_(std::move(facts)) {}

  const Facts& facts() const { return facts_; }
  const Configuration& configuration() const { return facts_.configuration; }
  // The range that a map is reading. Null before its first and after its last, and in a reduce.
  const InputFile* input() const { return input_; }
  // All that a map reads. Null in a reduce.
  const pb::InputSplit* split() const { return split_; }
  // A long record is held up to three times over: while its buffer grows, and on its way out.
  int64_t max_record_bytes() const { return facts_.memory_bytes / 8; }

  // A setting of the job's. Without `fallback`, it must have been given.
  std::string Setting(std::string_view name, std::optional<std::string> fallback = {}) const;
  int64_t IntSetting(std::string_view name, std::optional<int64_t> fallback = {}) const;
  // The local path of what -files or -archives shipped under that name.
  std::filesystem::path SideFile(std::string_view name);
  // Where the side files are.
  const std::filesystem::path& work_folder();

  // This task's share of a counter. The reference lasts as long as the task: keep it, to count
  // fast.
  int64_t& Counter(std::string_view group, std::string_view name);
  // Shows that the task is not stuck. Reading a record does so too.
  void Progress() { has_moved_.store(true, std::memory_order_relaxed); }
  // A line for whoever looks at the task. It counts as progress.
  void SetStatus(std::string_view status);

  // The file "<name>-r-00000" in the job's output, where `name` may lead through folders, as in
  // "1950/part". It has Emit(key, value), and lasts until CloseOutput or the task's end.
  template <typename Key, typename Value, typename Format = TextOutput>
  mapreduce::Output<Format, Key, Value>& NamedOutput(std::string_view name) {
    using Wanted = mapreduce::Output<Format, Key, Value>;
    auto found = outputs_.find(name);
    if (found == outputs_.end()) found = AddOutput(name, std::make_unique<Wanted>(FileNamed(name)));
    auto* const output = dynamic_cast<Wanted*>(found->second.get());
    if (output == nullptr) ThrowInvalid("the output '{}' is closed, or has other types", name);
    return *output;
  }
  // Frees an output's memory. It cannot be opened again.
  void CloseOutput(std::string_view name);

  // The rest is for the runtime.

  OutputFile FileNamed(std::string_view name) const;
  void CloseOutputs();
  void set_split(const pb::InputSplit* split) { split_ = split; }
  void set_input(const InputFile* input) { input_ = input; }
  mapreduce::Counters& counters() { return counters_; }
  std::atomic<bool>& has_moved() { return has_moved_; }
  std::string status() const;

 private:
  using Outputs = std::map<std::string, std::unique_ptr<mapreduce::AnyOutput>, std::less<>>;

  Outputs::iterator AddOutput(std::string_view name, std::unique_ptr<mapreduce::AnyOutput> output);

  const Facts facts_;
  const pb::InputSplit* split_ = nullptr;
  const InputFile* input_ = nullptr;
  std::filesystem::path work_folder_;
  mapreduce::Counters counters_;
  Outputs outputs_;  // Null once closed.
  int open_outputs_ = 0;
  std::atomic<bool> has_moved_ = false;
  mutable std::mutex mutex_;
  std::string status_;
};

}  // namespace tusk
