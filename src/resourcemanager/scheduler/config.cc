#include "resourcemanager/scheduler/config.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "common/disk.h"
#include "common/keys/scheduler.h"
#include "common/text.h"
#include "resourcemanager/scheduler/config_files.h"

namespace tusk::resourcemanager {

Acl Acl::Parse(std::string_view text) {
  const auto names_in = [](std::string_view list) {
    std::set<std::string> names;
    for (const std::string_view name : Split(list, ',')) {
      if (!Trim(name).empty()) names.emplace(Trim(name));
    }
    return names;
  };
  const size_t space = std::min(text.find(' '), text.size());
  if (Trim(text.substr(0, space)) == "*" || Trim(text.substr(space)) == "*")
    return {.everyone = true};
  return {.users = names_in(text.substr(0, space)), .groups = names_in(text.substr(space))};
}

bool Acl::Allows(const User& user) const {
  return everyone || users.contains(user.name) ||
         std::ranges::any_of(user.groups,
                             [this](const std::string& group) { return groups.contains(group); });
}

std::optional<double> ParseNumber(std::string_view text) {
  text = Trim(text);
  if (text.ends_with('f')) text.remove_suffix(1);  // Hadoop's manual writes "-1.0f".
  double number = 0;
  if (!absl::SimpleAtod(ToAbsl(text), &number) || !std::isfinite(number)) return std::nullopt;
  return number;
}

SchedulerConfig SchedulerConfig::Fifo() {
  return {
      .name = "fifo",
      .root = {.name = "root", .submitters = {.everyone = true}, .children = {{.name = "default"}}},
      .rules = {{.name = "default"}}};
}

absl::StatusOr<SchedulerConfig> LoadSchedulerConfig(
    const Configuration& configuration, const std::optional<std::filesystem::path>& folder) {
  const std::string given = configuration.Get(keys::kScheduler);
  std::string name = absl::AsciiStrToLower(given.substr(given.rfind('.') + 1));
  if (name.ends_with("scheduler")) name.resize(name.size() - strlen("scheduler"));
  const auto file_called = [&](const std::filesystem::path& file, bool must_exist) {
    const std::filesystem::path path = folder.value_or("") / file;
    const bool is_absent =
        (!folder && file.is_relative()) || Is(RealDisk().Stat(path).status(), ErrorKind::kNotFound);
    return is_absent && !must_exist ? std::nullopt : std::optional(path);
  };

  SchedulerConfig config = SchedulerConfig::Fifo();
  if (name == "capacity") {
    ASSIGN_OR_RETURN(config,
                     ReadCapacityFile(configuration, file_called("capacity-scheduler.xml", false)));
  } else if (name == "fair") {
    ASSIGN_OR_RETURN(
        config,
        ReadFairFile(configuration, file_called(configuration.Get(keys::kFairAllocationFile),
                                                configuration.IsSet(keys::kFairAllocationFile))));
  } else if (name != "fifo") {
    return Error(ErrorKind::kInvalidArgument, "{} cannot be '{}'; make it capacity, fair or fifo",
                 keys::kScheduler.name(), given);
  }
  config.longest_locality_wait = configuration.Get(keys::kLongestLocalityWait);
  return config;
}

}  // namespace tusk::resourcemanager
