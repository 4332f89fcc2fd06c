#include "mapreduce/counters.h"

#include <stdexcept>

#include "common/log.h"
#include "common/text.h"

namespace tusk::mapreduce {

Counters::Counters(const Proto& proto) {
  for (const pb::JobCounter& counter : proto)
    Add({counter.group(), counter.name()}, counter.value());
}

int64_t& Counters::At(const CounterName& counter) {
  return values_[{std::string(counter.group), std::string(counter.name)}];
}

void Counters::Add(const Counters& other) {
  for (const auto& [name, value] : other.values_) values_[name] += value;
}

int64_t Counters::Get(const CounterName& counter) const {
  if (are_lost_) throw std::runtime_error("the job's counters were lost; run it again");
  const auto found = values_.find({std::string(counter.group), std::string(counter.name)});
  return found == values_.end() ? 0 : found->second;
}

std::optional<int64_t> Counters::FindAsTyped(std::string_view group, std::string_view name) const {
  const std::map<std::string_view, CounterName> constants = {
      {"TOTAL_LAUNCHED_MAPS", counter::kLaunchedMaps},
      {"TOTAL_LAUNCHED_REDUCES", counter::kLaunchedReduces},
      {"NUM_FAILED_MAPS", counter::kFailedMaps},
      {"NUM_FAILED_REDUCES", counter::kFailedReduces},
      {"NUM_KILLED_MAPS", counter::kKilledMaps},
      {"NUM_KILLED_REDUCES", counter::kKilledReduces},
      {"DATA_LOCAL_MAPS", counter::kDataLocalMaps},
      {"RACK_LOCAL_MAPS", counter::kRackLocalMaps},
      {"OTHER_LOCAL_MAPS", counter::kOtherLocalMaps},
      {"MAP_INPUT_RECORDS", counter::kMapInputRecords},
      {"MAP_OUTPUT_RECORDS", counter::kMapOutputRecords},
      {"MAP_OUTPUT_MATERIALIZED_BYTES", counter::kMapOutputBytes},
      {"COMBINE_INPUT_RECORDS", counter::kCombineInputRecords},
      {"COMBINE_OUTPUT_RECORDS", counter::kCombineOutputRecords},
      {"SPILLED_RECORDS", counter::kSpilledRecords},
      {"REDUCE_SHUFFLE_BYTES", counter::kShuffleBytes},
      {"REDUCE_INPUT_GROUPS", counter::kReduceInputGroups},
      {"REDUCE_INPUT_RECORDS", counter::kReduceInputRecords},
      {"REDUCE_OUTPUT_RECORDS", counter::kReduceOutputRecords},
      {"BYTES_READ", counter::kBytesRead},
      {"BYTES_WRITTEN", counter::kBytesWritten}};
  if (group.starts_with("org.apache.hadoop.") && constants.contains(name) && size() > 0) {
    return Get(constants.at(name));
  }
  for (const auto& [known, value] : values_) {
    if (Trim(known.first) == Trim(group) && known.second == name) return value;
  }
  return std::nullopt;
}

Counters::Proto Counters::ToProto() const {
  Proto proto;
  for (const auto& [name, value] : values_) {
    pb::JobCounter& counter = *proto.Add();
    counter.set_group(name.first);
    counter.set_name(name.second);
    counter.set_value(value);
  }
  return proto;
}

std::string Counters::Describe() const {
  std::string text;
  const std::string* group = nullptr;
  for (const auto& [name, value] : values_) {
    if (group == nullptr || *group != name.first) {
      text += fmt::format("\t{}\n", EscapeControls(name.first));
    }
    group = &name.first;
    text += fmt::format("\t\t{}={}\n", EscapeControls(name.second), value);
  }
  return text;
}

}  // namespace tusk::mapreduce
