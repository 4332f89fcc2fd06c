// capacity-scheduler.xml.
#include <cmath>

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include "common/config/site_xml.h"
#include "common/text.h"
#include "resourcemanager/scheduler/config_files.h"

namespace tusk::resourcemanager {
namespace {

using Kind = PlacementRule::Kind;

constexpr std::string_view kPrefix = "yarn.scheduler.capacity.";

Amount Times(const Amount& amount, double factor) {
  return {amount.memory_mb * factor, amount.vcores * factor, amount.memory_share * factor,
          amount.vcores_share * factor};
}

// Keeps the first fault, and goes on with defaults.
class CapacityReader {
 public:
  CapacityReader(const std::vector<SiteProperty>& properties, bool has_file) : has_file_(has_file) {
    for (const SiteProperty& property : properties) {
      if (property.name.starts_with(kPrefix))
        properties_[property.name.substr(kPrefix.size())] = property;
    }
  }

  absl::StatusOr<SchedulerConfig> Read() {
    if (Text("root.queues").empty()) {
      properties_["root.queues"].value = "default";
      properties_.try_emplace("root.default.capacity", SiteProperty{.value = "100"});
    }
    SchedulerConfig config{.name = "capacity", .takes_short_names = true};
    config.root = ReadQueue("root", "root", Amount::Share(1), Amount::Share(1));
    config.root.max_applications = Count("maximum-applications", 10'000);
    config.max_running_per_user = Count("user.max-parallel-apps", INT_MAX);
    const double node_delay = std::max(0.0, Number("node-locality-delay", 40, -1, INT_MAX));
    const double rack_delay = Number("rack-locality-additional-delay", -1, -1, INT_MAX);
    config.node_patience.chances = node_delay;
    config.rack_patience.chances = rack_delay < 0 ? node_delay : rack_delay;
    config.rules = ReadMappings();
    const bool overrides = absl::AsciiStrToLower(Text("queue-mappings-override.enable")) == "true";
    config.rules.insert(overrides ? config.rules.end() : config.rules.begin(),
                        {.kind = Kind::kSpecified, .must_exist = true});
    config.rules.push_back({.name = "default", .must_exist = true});
    RETURN_IF_ERROR(fault_);
    return config;
  }

 private:
  void Fault(const std::string& key, std::string_view reason) {
    const SiteProperty& property = properties_[key];
    fault_.Update(Error(ErrorKind::kInvalidArgument, "{}: {}{} is '{}', but {}", property.source,
                        kPrefix, key, Trim(property.value), reason));
  }

  std::string Raw(const std::string& key, std::string_view otherwise) const {
    const auto found = properties_.find(key);
    return found == properties_.end() ? std::string(otherwise) : found->second.value;
  }
  std::string Text(const std::string& key) const { return std::string(Trim(Raw(key, ""))); }

  double Number(const std::string& key, double otherwise, double least, double most) {
    if (Text(key).empty()) return otherwise;
    const std::optional<double> number = ParseNumber(Text(key));
    if (number && *number >= least && *number <= most) return *number;
    Fault(key, most == INT_MAX ? fmt::format("must be a number, at least {}", least)
                               : fmt::format("must be a number from {} to {}", least, most));
    return otherwise;
  }
  int Count(const std::string& key, int otherwise) {
    const double count = Number(key, otherwise, -1, INT_MAX);
    return count < 0 ? otherwise : static_cast<int>(count);
  }

  // "[memory=8192,vcores=4]". What it leaves out is as in `rest`.
  std::optional<Amount> Absolute(const std::string& key, Amount rest) {
    const std::string text = Text(key);
    if (!text.starts_with('[')) return std::nullopt;
    static const RE2 kPart(R"(\s*(memory|memory-mb|vcores)\s*=\s*(\d{1,15})\s*(Mi|Gi|Ti)?\s*)");
    for (const std::string_view part :
         Split(std::string_view(text).substr(1, text.size() - 2), ',')) {
      std::string name;
      std::string unit;
      double number = 0;
      if (!text.ends_with(']') ||
          !RE2::FullMatch(std::string(part), kPart, &name, &number, &unit)) {
        Fault(key, "must be a percentage, or like [memory=8192,vcores=4]");
      } else if (name == "vcores") {
        rest.vcores = number;
        rest.vcores_share = 0;
      } else {
        rest.memory_mb = number * (unit == "Ti" ? 1 << 20 : (unit == "Gi" ? 1 << 10 : 1));
        rest.memory_share = 0;
      }
    }
    return rest;
  }

  QueueConfig ReadQueue(const std::string& path, std::string name, const Amount& minimum,
                        const Amount& parent_maximum) {
    QueueConfig queue{.name = std::move(name), .policy = Policy::kCapacity, .minimum = minimum};
    const std::string maximum_key = path + ".maximum-capacity";
    if (const std::optional<Amount> absolute = Absolute(maximum_key, parent_maximum)) {
      queue.maximum = *absolute;
    } else {
      const double percent = Number(maximum_key, 100, -1, 100);
      queue.maximum = Times(parent_maximum, percent < 0 ? 1 : percent / 100);
      if (queue.maximum.memory_mb == 0 &&
          queue.maximum.memory_share + 1e-9 < minimum.memory_share) {
        Fault(maximum_key, "is less than the queue's capacity");
      }
    }
    const std::string state = absl::AsciiStrToUpper(Text(path + ".state"));
    if (!state.empty() && state != "RUNNING" && state != "STOPPED")
      Fault(path + ".state", "must be RUNNING or STOPPED");
    queue.is_stopped = state == "STOPPED";
    queue.submitters =
        Acl::Parse(Raw(path + ".acl_submit_applications", path == "root" ? "*" : " "));
    queue.administrators = Acl::Parse(Raw(path + ".acl_administer_queue", " "));
    queue.largest_container = LargestContainer(path);
    queue.max_applications = Count(path + ".maximum-applications", INT_MAX);
    queue.max_running = Count(path + ".max-parallel-apps", Count("max-parallel-apps", INT_MAX));
    Text(path + ".queues").empty() ? ReadLeaf(path, queue) : ReadChildren(path, queue);
    return queue;
  }

  std::optional<Amount> LargestContainer(const std::string& path) {
    const std::string key = path + ".maximum-allocation";
    const double mb = Number(key + "-mb", -1, -1, INT_MAX);
    const double vcores = Number(key + "-vcores", -1, -1, INT_MAX);
    Amount largest = Amount::Unlimited();
    if (mb >= 0) largest.memory_mb = mb;
    if (vcores >= 0) largest.vcores = vcores;
    return mb < 0 && vcores < 0 ? std::nullopt : std::optional(largest);
  }

  // A leaf's setting, or the one for all leaves.
  double LeafNumber(const std::string& path, const std::string& name, double otherwise,
                    double least, double most) {
    return Number(path + "." + name, Number(name, otherwise, least, most), least, most);
  }

  void ReadLeaf(const std::string& path, QueueConfig& queue) {
    const std::string order = Text(path + ".ordering-policy");
    if (!order.empty() && order != "fifo" && !order.starts_with("fifo-") && order != "fair")
      Fault(path + ".ordering-policy", "must be fifo or fair");
    queue.policy = order == "fair" ? Policy::kDrf : Policy::kFifo;
    const double factor = LeafNumber(path, "user-limit-factor", 1, -1, INT_MAX);
    queue.user_limits = {
        .factor = factor < 0 ? INT_MAX : factor,
        .minimum_share = LeafNumber(path, "minimum-user-limit-percent", 100, 0, 100) / 100};
    queue.masters_share =
        LeafNumber(path, "maximum-am-resource-percent", has_file_ ? 0.1 : 0.5, 0, INT_MAX);
  }

  // A child's capacity is a percentage, a weight such as "2w", or absolute.
  void ReadChildren(const std::string& path, QueueConfig& queue) {
    const std::string list_key = path + ".queues";
    const std::string list = Text(list_key);
    std::map<std::string, double> parts;
    std::vector<std::string> names;
    double total = 0;
    size_t weights = 0;
    for (const std::string_view given : Split(list, ',')) {
      if (Trim(given).empty()) continue;
      const std::string& name = names.emplace_back(Trim(given));
      if (name.find('.') != std::string::npos || std::ranges::count(names, name) > 1) {
        return Fault(list_key, "must be different names without dots, with commas between");
      }
      const std::string key = fmt::format("{}.{}.capacity", path, name);
      const std::string text = Text(key);
      if (text.empty()) return Fault(list_key, fmt::format("{}{} is not set", kPrefix, key));
      if (text.starts_with('[')) continue;
      const double weight =
          text.ends_with('w') ? ParseNumber(text.substr(0, text.size() - 1)).value_or(-1) : -1;
      weights += weight >= 0 ? 1 : 0;
      total += parts[name] = weight >= 0 ? weight : Number(key, 0, 0, 100);
    }
    if (names.empty()) return Fault(list_key, "must name a queue");
    if ((weights != 0 && weights != names.size()) ||
        (!parts.empty() && parts.size() != names.size())) {
      return Fault(list_key, "their capacities must all be percentages, or weights, or absolute");
    }
    if (weights == 0 && total != 0 && std::abs(total - 100) > 0.1) {
      return Fault(list_key, fmt::format("their capacities add up to {:g}; make that 100", total));
    }
    for (const std::string& name : names) {
      const std::string child = fmt::format("{}.{}", path, name);
      const Amount minimum =
          Absolute(child + ".capacity", {})
              .value_or(Times(queue.minimum, total == 0 ? 0 : parts[name] / total));
      queue.children.push_back(ReadQueue(child, name, minimum, queue.maximum));
    }
  }

  // "u:alice:etl", "g:analysts:adhoc", "u:%user:%user" and "u:%user:teams.%primary_group".
  std::vector<PlacementRule> ReadMappings() {
    const std::string key = "queue-mappings";
    const std::string list = Text(key);
    const std::map<std::string_view, Kind> variables = {
        {"%user", Kind::kUser},
        {"%primary_group", Kind::kPrimaryGroup},
        {"%secondary_group", Kind::kSecondaryGroup}};
    std::vector<PlacementRule> rules;
    for (const std::string_view mapping : Split(list, ',')) {
      if (Trim(mapping).empty()) continue;
      std::vector<std::string_view> parts = Split(mapping, ':');
      std::ranges::transform(parts, parts.begin(), Trim);
      if (parts.size() != 3 || (parts[0] != "u" && parts[0] != "g") || parts[1].empty() ||
          parts[2].empty()) {
        Fault(key, fmt::format("'{}' is not u:USER:QUEUE or g:GROUP:QUEUE", Trim(mapping)));
        continue;
      }
      PlacementRule& rule =
          rules.emplace_back(PlacementRule{.name = std::string(parts[2]), .must_exist = true});
      if (parts[1] != "%user") (parts[0] == "u" ? rule.only_user : rule.only_group) = parts[1];
      const size_t last = parts[2].rfind('.') + 1;
      if (const auto variable = variables.find(parts[2].substr(last));
          variable != variables.end()) {
        rule.kind = variable->second;
        rule.name.resize(last == 0 ? 0 : last - 1);
        rule.must_exist = false;
      }
      if (rule.name.find('%') != std::string::npos)
        Fault(key, "only a queue's last part may be a variable");
    }
    return rules;
  }

  const bool has_file_;
  std::map<std::string, SiteProperty> properties_;  // Without kPrefix.
  absl::Status fault_;
};

}  // namespace

// As in Hadoop, yarn-site.xml may have these settings too.
absl::StatusOr<SchedulerConfig> ReadCapacityFile(const Configuration& configuration,
                                                 const std::optional<std::filesystem::path>& file) {
  std::vector<SiteProperty> properties;
  for (const auto& [name, value] : configuration.All())
    properties.push_back({name, value, "yarn-site.xml"});
  if (file) {
    ASSIGN_OR_RETURN(std::vector<SiteProperty> own, ReadSiteXml(*file));
    ASSIGN_OR_RETURN(const Configuration variables, configuration.WithFile(*file));
    for (SiteProperty& property : own) {
      if (property.value.find("${") != std::string::npos)
        property.value = variables.Find(property.name).value_or(property.value);
      properties.push_back(std::move(property));
    }
  }
  return CapacityReader(properties, file.has_value()).Read();
}

}  // namespace tusk::resourcemanager
