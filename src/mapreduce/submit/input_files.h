#pragma once

#include <string_view>
#include <vector>

#include "common/config/configuration.h"
#include "fs/file_system.h"

namespace tusk::mapreduce {

struct ListedFile {
  fs::Location location;
  int64_t length = 0;
  int64_t block_size = 0;
};

// The files that `paths` names: a file, a folder or a glob, or several of them with commas between.
// Names that start with "_" or ".", uploads in progress and LZO indexes are left out. With
// `file_in_folder`, a MapFile's folder stands for the file of that name.
absl::StatusOr<std::vector<ListedFile>> ListInput(std::string_view paths,
                                                  std::string_view file_in_folder,
                                                  const Configuration& configuration,
                                                  fs::FileSystems& file_systems);

}  // namespace tusk::mapreduce
