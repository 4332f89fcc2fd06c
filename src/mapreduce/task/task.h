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
#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

// What a job's tasks have in common.
struct JobContext {
  const JobCode& code;
  const pb::JobSpec& spec;
  const Configuration& configuration;
  fs::FileSystems& file_systems;
};

// Turns what the job's own code throws into an error.
absl::Status RunUserCode(const std::function<absl::Status()>& run);

// Null if map output is not compressed.
absl::StatusOr<const io::Codec*> MapOutputCodec(const Configuration& configuration);

// Call one Map or Reduce function, once. Only progress() may be called from another thread.
class Task {
 public:
  explicit Task(const JobContext& job) : job_(job) {}

  // Writes sorted runs at the end of `file`.
  absl::StatusOr<pb::MapOutputIndex> MapToShuffle(const pb::InputSplit& split, File& file);
  absl::Status MapToOutput(const pb::InputSplit& split, const std::string& output_uri);
  // `runs` are in the order of their maps. If they are too many for one merge, some are merged
  // first, in `scratch_folder`.
  absl::Status Reduce(std::vector<shuffle::Run> runs, const std::filesystem::path& scratch_folder,
                      const std::string& output_uri);

  // From 0 to 1.
  float progress() const;
  const Counters& counters() const { return counters_; }
  // The map whose damaged output failed Reduce, if that is why.
  std::optional<int> unreadable_map() const { return unreadable_map_; }

 private:
  int64_t SortBytes(int64_t memory_mb) const;
  absl::Status ReadSplit(const pb::InputSplit& split,
                         const std::function<absl::Status(io::LineReader&)>& consume);
  absl::Status WriteOutput(const std::string& uri, const CounterName& records,
                           const std::function<absl::Status(io::TextWriter&)>& produce);
  absl::StatusOr<std::vector<shuffle::Run>> MergePass(std::span<const shuffle::Run> runs,
                                                      const MergeLimits& limits,
                                                      const std::filesystem::path& folder);
  absl::Status OutcomeOf(const Merger& merger);

  const JobContext job_;
  Counters counters_;
  std::atomic<int64_t> bytes_done_ = 0;
  std::atomic<int64_t> bytes_total_ = 0;
  std::optional<int> unreadable_map_;
};

}  // namespace tusk::mapreduce
