// The configuration of a new pseudo-distributed cluster.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "common/config/configuration.h"

namespace tusk::cli {

struct ClusterShape {
  int workers = 1;
  int racks = 1;
  bool has_standbys = false;
  int nameservices = 1;
  bool free_ports = false;
  Settings settings;  // They replace generated ones.
};

inline constexpr char kShufflePortKey[] = "mapreduce.shuffle.port";

// All daemons share these. What differs between two of a role follows from their numbers.
Settings GeneratedSettings(const std::filesystem::path& folder, const ClusterShape& shape);
// The contents of conf/, by name.
std::map<std::string, std::string> GeneratedFiles(const Settings& settings,
                                                  const ClusterShape& shape);

}  // namespace tusk::cli
