#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

struct CounterName {
  std::string_view group;
  std::string_view name;
};

// Hadoop's names, which scripts look for.
namespace counter {
inline constexpr std::string_view kJob = "Job Counters ";
inline constexpr std::string_view kFramework = "Map-Reduce Framework";
inline constexpr CounterName kLaunchedMaps{kJob, "Launched map tasks"};
inline constexpr CounterName kLaunchedReduces{kJob, "Launched reduce tasks"};
inline constexpr CounterName kFailedMaps{kJob, "Failed map tasks"};
inline constexpr CounterName kFailedReduces{kJob, "Failed reduce tasks"};
inline constexpr CounterName kKilledMaps{kJob, "Killed map tasks"};
inline constexpr CounterName kKilledReduces{kJob, "Killed reduce tasks"};
inline constexpr CounterName kAbandonedMaps{kJob, "Map tasks left out"};
inline constexpr CounterName kAbandonedReduces{kJob, "Reduce tasks left out"};
inline constexpr CounterName kRecoveredMaps{kJob, "Recovered map tasks"};
inline constexpr CounterName kRecoveredReduces{kJob, "Recovered reduce tasks"};
inline constexpr CounterName kDataLocalMaps{kJob, "Data-local map tasks"};
inline constexpr CounterName kRackLocalMaps{kJob, "Rack-local map tasks"};
inline constexpr CounterName kOtherLocalMaps{kJob, "Other local map tasks"};
inline constexpr CounterName kMapInputRecords{kFramework, "Map input records"};
inline constexpr CounterName kMapOutputRecords{kFramework, "Map output records"};
inline constexpr CounterName kMapOutputBytes{kFramework, "Map output materialized bytes"};
inline constexpr CounterName kCombineInputRecords{kFramework, "Combine input records"};
inline constexpr CounterName kCombineOutputRecords{kFramework, "Combine output records"};
inline constexpr CounterName kSpilledRecords{kFramework, "Spilled Records"};
inline constexpr CounterName kShuffleBytes{kFramework, "Reduce shuffle bytes"};
inline constexpr CounterName kReduceInputGroups{kFramework, "Reduce input groups"};
inline constexpr CounterName kReduceInputRecords{kFramework, "Reduce input records"};
inline constexpr CounterName kReduceOutputRecords{kFramework, "Reduce output records"};
inline constexpr CounterName kBytesRead{"File Input Format Counters ", "Bytes Read"};
inline constexpr CounterName kBytesWritten{"File Output Format Counters ", "Bytes Written"};
}  // namespace counter

// Named sums. Not thread-safe.
class Counters {
 public:
  using Proto = google::protobuf::RepeatedPtrField<pb::JobCounter>;

  Counters() = default;
  explicit Counters(const Proto& proto);

  // Made if need be. The reference lasts as long as this object.
  int64_t& At(const CounterName& counter);
  void Add(const CounterName& counter, int64_t amount = 1) { At(counter) += amount; }
  void Add(const Counters& other);
  // 0 if nothing counted it. Throws if the counters were lost.
  int64_t Get(const CounterName& counter) const;
  // As people type them: by the names that are shown, or Hadoop's class and constant.
  std::optional<int64_t> FindAsTyped(std::string_view group, std::string_view name) const;
  void MarkLost() { are_lost_ = true; }

  Proto ToProto() const;
  size_t size() const { return values_.size(); }
  // The indented lines that follow "Counters: N".
  std::string Describe() const;

 private:
  std::map<std::pair<std::string, std::string>, int64_t> values_;
  bool are_lost_ = false;
};

}  // namespace tusk::mapreduce
