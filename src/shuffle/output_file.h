// A map's output file on its node: its runs, and then their index. It is never synced, since a lost
// one is made again.
#pragma once

#include <filesystem>
#include <string_view>

#include "common/disk.h"
#include "proto/shuffle.pb.h"

namespace tusk::shuffle {

// `folder` is one of the application's local folders.
std::filesystem::path OutputPath(const std::filesystem::path& folder, std::string_view attempt);

// Completes a file that holds the runs of `index`.
absl::Status AppendIndex(File& file, const pb::MapOutputIndex& index);
absl::StatusOr<pb::MapOutputIndex> ReadIndex(File& file);

}  // namespace tusk::shuffle
