// The fair scheduler's allocation file.
#include <algorithm>
#include <functional>

#include <absl/strings/ascii.h>
#include <pugixml.hpp>
#include <re2/re2.h>

#include "common/disk.h"
#include "common/keys/scheduler.h"
#include "common/text.h"
#include "resourcemanager/scheduler/config_files.h"

namespace tusk::resourcemanager {
namespace {

using Element = pugi::xml_node;
using Kind = PlacementRule::Kind;

bool IsQueue(const Element& element) {
  return std::string_view(element.name()) == "queue" || std::string_view(element.name()) == "pool";
}

std::string TextOf(const Element& element) {
  std::string text;
  for (const pugi::xml_node& piece : element) text += piece.value();
  return text;
}

// Keeps the first fault, and goes on with defaults.
class FairReader {
 public:
  FairReader(std::string name, std::string text) : name_(std::move(name)), text_(std::move(text)) {}

  absl::Status ReadInto(SchedulerConfig& config) {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(
        text_.data(), text_.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    const Element top = document.document_element();
    if (!parsed) {
      FaultAt(parsed.offset, fmt::format("malformed XML ({})", parsed.description()));
    } else if (std::string_view(top.name()) != "allocations") {
      Fault(top, "must be <allocations>");
    }
    RETURN_IF_ERROR(fault_);

    // The defaults hold for every queue, wherever in the file they stand.
    for (const Element& element : top) {
      if (element.type() == pugi::node_element && !IsQueue(element)) ReadGlobal(element, config);
    }
    config.root = {.name = "root",
                   .policy = defaults_.policy,
                   .submitters = {.everyone = true},
                   .preemption = defaults_.preemption};
    const Element root = top.find_child([](const Element& element) {
      return IsQueue(element) && std::string_view(element.attribute("name").value()) == "root";
    });
    if (root) ReadQueue(root, config.root);
    for (const Element& element : top) {
      if (IsQueue(element) && element != root) ReadChild(element, config.root);
    }
    if (std::ranges::count(config.root.children, "default", &QueueConfig::name) == 0)
      NewChild(config.root, "default");
    if (config.root.policy == Policy::kFifo) config.root.policy = Policy::kFair;
    config.created_queue = defaults_;
    return fault_;
  }

 private:
  void FaultAt(ptrdiff_t offset, std::string_view reason) {
    fault_.Update(Error(ErrorKind::kInvalidArgument, "{}:{}: {}", name_,
                        1 + std::ranges::count(std::string_view(text_).substr(0, offset), '\n'),
                        reason));
  }
  void Fault(const Element& element, std::string_view reason) {
    FaultAt(element.offset_debug(), fmt::format("<{}> {}", element.name(), reason));
  }

  double Number(const Element& element, double least, double most = INT_MAX) {
    const std::optional<double> number = ParseNumber(TextOf(element));
    if (number && *number >= least && *number <= most) return *number;
    Fault(element, most == INT_MAX ? fmt::format("must be a number, at least {}", least)
                                   : fmt::format("must be a number from {} to {}", least, most));
    return least;
  }
  int Count(const Element& element) { return static_cast<int>(Number(element, 0)); }
  Duration Seconds(const Element& element) {
    return std::chrono::milliseconds(
        static_cast<int64_t>(1000 * std::min<double>(Number(element, 0, 1e19), INT_MAX)));
  }
  double MastersShare(const Element& element) {
    const double share = Number(element, -1, 1);
    return share < 0 ? 1 : share;
  }
  bool Flag(const Element& element, std::string_view text) {
    const std::string word = absl::AsciiStrToLower(ToAbsl(Trim(text)));
    if (word != "true" && word != "false")
      Fault(element, fmt::format("has '{}' where it needs true or false", text));
    return word == "true";
  }

  Policy PolicyOf(const Element& element) {
    const std::string text = absl::AsciiStrToLower(ToAbsl(Trim(TextOf(element))));
    const std::string name = text.substr(text.rfind('.') + 1);
    if (name == "drf" || name == "dominantresourcefairnesspolicy") return Policy::kDrf;
    if (name == "fifo" || name == "fifopolicy") return Policy::kFifo;
    if (name != "fair" && name != "fairsharepolicy") Fault(element, "must be fair, fifo or drf");
    return Policy::kFair;
  }

  // What it leaves out is as in `amount`. So are "0 vcores", which Hadoop's own sample has.
  Amount AmountOf(const Element& element, Amount amount) {
    static const RE2 kTrailing(R"(\s*([\d.]+)\s*(%?)\s*(mb|memory|vcores|cpu|)(?:\s*,\s*|\s+|$))");
    static const RE2 kLeading(R"(\s*(memory-mb|vcores)\s*=\s*([\d.]+)\s*(%?)(?:\s*,\s*|\s+|$))");
    const std::string text = absl::AsciiStrToLower(TextOf(element));
    re2::StringPiece rest(text);
    do {
      double number = 0;
      std::string percent;
      std::string unit;
      const bool matches = RE2::Consume(&rest, kTrailing, &number, &percent, &unit) ||
                           RE2::Consume(&rest, kLeading, &unit, &number, &percent);
      if (!matches || (unit.empty() && percent.empty()) ||
          number > (percent.empty() ? 1e15 : 100)) {
        Fault(element, "must be like '8192 mb, 4 vcores', 'memory-mb=8192, vcores=4' or '50%'");
        break;
      }
      const std::pair<double, double> given =
          percent.empty() ? std::pair(number, 0.0) : std::pair(0.0, number / 100);
      if (unit.empty() || unit.starts_with('m'))
        std::tie(amount.memory_mb, amount.memory_share) = given;
      if (!unit.starts_with('m') && number > 0)
        std::tie(amount.vcores, amount.vcores_share) = given;
    } while (!rest.empty());
    return amount;
  }

  void ReadGlobal(const Element& element, SchedulerConfig& config) {
    const std::map<std::string_view, std::string_view> defaults = {
        {"queueMaxAppsDefault", "maxRunningApps"},
        {"queueMaxResourcesDefault", "maxResources"},
        {"queueMaxAMShareDefault", "maxAMShare"},
        {"defaultQueueSchedulingPolicy", "schedulingPolicy"},
        {"defaultQueueSchedulingMode", "schedulingPolicy"},
        {"defaultMinSharePreemptionTimeout", "minSharePreemptionTimeout"},
        {"defaultFairSharePreemptionTimeout", "fairSharePreemptionTimeout"},
        {"fairSharePreemptionTimeout", "fairSharePreemptionTimeout"},
        {"defaultFairSharePreemptionThreshold", "fairSharePreemptionThreshold"}};
    const std::string_view name = element.name();
    if (defaults.contains(name)) {
      ReadSetting(element, defaults.at(name), defaults_);
    } else if (name == "userMaxAppsDefault") {
      config.max_running_per_user = Count(element);
    } else if (name == "user") {
      if (const Element limit = element.child("maxRunningApps"))
        config.max_running_by_user[element.attribute("name").value()] = Count(limit);
    } else if (name == "queuePlacementPolicy") {
      config.rules.clear();
      for (const Element& rule : element.children("rule")) config.rules.push_back(RuleOf(rule));
      if (config.rules.empty()) Fault(element, "needs at least one <rule>");
    } else if (!name.starts_with("reservation")) {
      Fault(element, "is not a setting of the fair scheduler; check its spelling");
    }
  }

  PlacementRule RuleOf(const Element& element) {
    const std::string_view name = element.attribute("name").value();
    const bool creates = Flag(element, element.attribute("create").as_string("true"));
    if (name == "nestedUserQueue" && element.child("rule")) {
      PlacementRule rule = RuleOf(element.child("rule"));
      rule.adds_user_queue = true;
      rule.creates_parent = std::exchange(rule.creates, creates);
      return rule;
    }
    if (name == "default")
      return {.name = element.attribute("queue").as_string("default"), .creates = creates};
    if (name == "secondaryGroupExistingQueue") return {.kind = Kind::kSecondaryGroup};
    const std::map<std::string_view, Kind> kinds = {{"specified", Kind::kSpecified},
                                                    {"user", Kind::kUser},
                                                    {"primaryGroup", Kind::kPrimaryGroup},
                                                    {"reject", Kind::kReject}};
    if (kinds.contains(name)) return {.kind = kinds.at(name), .creates = creates};
    Fault(element,
          "must be named specified, user, primaryGroup, secondaryGroupExistingQueue, default or "
          "reject, or be a nestedUserQueue around one of those");
    return {};
  }

  void ReadSetting(const Element& element, std::string_view name, QueueConfig& queue) {
    PreemptionConfig& preemption = queue.preemption;
    const std::map<std::string_view, std::function<void()>> readers = {
        {"minResources", [&] { queue.minimum = AmountOf(element, {}); }},
        {"maxResources", [&] { queue.maximum = AmountOf(element, Amount::Share(1)); }},
        {"maxChildResources",
         [&] { queue.created_child_maximum = AmountOf(element, Amount::Share(1)); }},
        {"maxContainerAllocation",
         [&] { queue.largest_container = AmountOf(element, Amount::Unlimited()); }},
        {"weight", [&] { queue.weight = Number(element, 0); }},
        {"maxRunningApps", [&] { queue.max_running = Count(element); }},
        {"maxAMShare", [&] { queue.masters_share = MastersShare(element); }},
        {"schedulingPolicy", [&] { queue.policy = PolicyOf(element); }},
        {"schedulingMode", [&] { queue.policy = PolicyOf(element); }},
        {"aclSubmitApps", [&] { queue.submitters = Acl::Parse(TextOf(element)); }},
        {"aclAdministerApps", [&] { queue.administrators = Acl::Parse(TextOf(element)); }},
        {"minSharePreemptionTimeout", [&] { preemption.minimum_timeout = Seconds(element); }},
        {"fairSharePreemptionTimeout", [&] { preemption.fair_timeout = Seconds(element); }},
        {"fairSharePreemptionThreshold",
         [&] { preemption.fair_threshold = Number(element, 0, 1); }},
        {"allowPreemptionFrom",
         [&] { preemption.may_be_preempted &= Flag(element, TextOf(element)); }}};
    if (readers.contains(name)) return readers.at(name)();
    if (name.find("eservation") == std::string_view::npos) {
      Fault(element, "is not a setting of a queue that Tusk has; correct or remove it");
    }
  }

  QueueConfig& NewChild(QueueConfig& parent, std::string_view name) const {
    QueueConfig& child = parent.children.emplace_back(defaults_);
    child.name = name;
    child.preemption = parent.preemption;
    return child;
  }

  void ReadChild(const Element& element, QueueConfig& parent) {
    const std::string_view name = Trim(element.attribute("name").value());
    if (name.empty() || name.find('.') != std::string_view::npos ||
        std::ranges::count(parent.children, name, &QueueConfig::name) > 0) {
      Fault(element, "needs a name that has no dot, and that no queue beside it has");
    }
    ReadQueue(element, NewChild(parent, name));
  }

  // Its own settings come first, since its children inherit some.
  void ReadQueue(const Element& element, QueueConfig& queue) {
    queue.is_parent = std::string_view(element.attribute("type").value()) == "parent" ||
                      element.find_child(IsQueue);
    if (queue.is_parent && queue.policy == Policy::kFifo) queue.policy = Policy::kFair;
    for (const Element& child : element) {
      if (child.type() == pugi::node_element && !IsQueue(child))
        ReadSetting(child, child.name(), queue);
    }
    if (queue.is_parent && queue.policy == Policy::kFifo)
      Fault(element, "holds other queues, so its policy cannot be fifo");
    for (const Element& child : element) {
      if (IsQueue(child)) ReadChild(child, queue);
    }
  }

  const std::string name_;
  const std::string text_;
  QueueConfig defaults_{.policy = Policy::kFair};
  absl::Status fault_;
};

}  // namespace

absl::StatusOr<SchedulerConfig> ReadFairFile(const Configuration& configuration,
                                             const std::optional<std::filesystem::path>& file) {
  const bool creates = configuration.Get(keys::kFairCreatesQueues);
  SchedulerConfig config{
      .name = "fair",
      .rules = {{.kind = Kind::kSpecified, .creates = creates}},
      .preempts = configuration.Get(keys::kFairPreemption),
      .node_patience = {.share = std::max(0.0, configuration.Get(keys::kFairNodeThreshold))},
      .rack_patience = {.share = std::max(0.0, configuration.Get(keys::kFairRackThreshold))}};
  if (configuration.Get(keys::kFairUserQueues))
    config.rules.push_back({.kind = Kind::kUser, .creates = creates});
  config.rules.push_back({.name = "default"});
  std::string text = "<allocations/>";
  if (file) {
    ASSIGN_OR_RETURN(text, ReadWholeFile(RealDisk(), *file));
  }
  RETURN_IF_ERROR(FairReader(file.value_or(""), std::move(text)).ReadInto(config));
  return config;
}

}  // namespace tusk::resourcemanager
