// One attempt at a map or a reduce: the same code in a container and in standalone mode.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "fs/file_system.h"
#include "mapreduce/job_code.h"
#include "mapreduce/job_spec.h"
#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

// What a job's tasks have in common.
struct JobContext {
  const pb::JobSpec& spec;
  const Configuration& configuration;
  fs::FileSystems& file_systems;
  std::function<std::filesystem::path()> make_work_folder;
};

// Null if map output is not compressed.
absl::StatusOr<const io::Codec*> MapOutputCodec(const Configuration& configuration);

// Call one Map or Reduce function, once.
class Task {
 public:
  struct Attempt {
    TaskId id;
    std::string name;
    std::string output_uri;  // Its files are this, a dot and their number.
  };

  Task(const JobContext& job, Attempt attempt);

  // Writes sorted runs at the end of `file`.
  absl::StatusOr<pb::MapOutputIndex> MapToShuffle(const pb::InputSplit& split, File& file);
  absl::Status MapToOutput(const pb::InputSplit& split);
  // `runs` are in the order of their maps. If they are too many for one merge, some are merged
  // first, in `scratch_folder`.
  absl::Status Reduce(std::vector<shuffle::Run> runs, const std::filesystem::path& scratch_folder);

  // These three may be called from another thread.
  float progress() const;  // From 0 to 1.
  std::string status() const { return context_.status(); }
  // Whether it has shown progress since the last call.
  bool TakeHasMoved() { return context_.has_moved().exchange(false); }

  const Counters& counters() { return context_.counters(); }
  // The names, in the job's output, of the files that it has made.
  const std::vector<std::string>& files() const { return files_; }
  // The map whose damaged output failed Reduce, if that is why.
  std::optional<int> unreadable_map() const { return unreadable_map_; }

 private:
  class TrackedWriter;

  int64_t SortBytes() const;
  std::unique_ptr<fs::Writer> CreateFile(const std::string& name);
  // Runs the job's code, and then closes its named outputs.
  absl::Status Run(const std::function<void()>& run);
  absl::Status Map(const pb::InputSplit& split,
                   const std::function<void(const MapCode&, SplitReader&)>& map);
  std::vector<shuffle::Run> MergePass(std::span<const shuffle::Run> runs, const MergeLimits& limits,
                                      const KeyOrder& order, const std::filesystem::path& folder);
  absl::Status OutcomeOf(const Merger& merger);

  const JobContext job_;
  const Attempt attempt_;
  Configuration configuration_;  // A map's has its input's settings too.
  std::vector<std::string> files_;
  size_t closed_files_ = 0;
  std::atomic<int64_t> done_ = 0;  // Bytes, as a rule.
  std::atomic<int64_t> total_ = 0;
  std::optional<int> unreadable_map_;
  Context context_;
};

}  // namespace tusk::mapreduce
