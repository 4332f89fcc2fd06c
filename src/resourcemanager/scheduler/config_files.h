// The readers of each scheduler's own file. Without a file, each gives its defaults.
#pragma once

#include <filesystem>
#include <optional>

#include "resourcemanager/scheduler/config.h"

namespace tusk::resourcemanager {

absl::StatusOr<SchedulerConfig> ReadCapacityFile(const Configuration& configuration,
                                                 const std::optional<std::filesystem::path>& file);
absl::StatusOr<SchedulerConfig> ReadFairFile(const Configuration& configuration,
                                             const std::optional<std::filesystem::path>& file);

// All of `text`, apart from surrounding space, if it is a finite number.
std::optional<double> ParseNumber(std::string_view text);

}  // namespace tusk::resourcemanager
