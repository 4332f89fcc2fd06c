#include "mapreduce/counters.h"

#include "common/log.h"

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
  const auto found = values_.find({std::string(counter.group), std::string(counter.name)});
  return found == values_.end() ? 0 : found->second;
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
