// Metadata from the NameNode's log, whose snapshots are its images.
#pragma once

#include <memory>
#include <stop_token>

#include "namenode/image.h"

namespace tusk::namenode {

struct LoadedMetadata {
  std::unique_ptr<Metadata> metadata;
  journal::TxId image_id = 0;  // The image that it started from.
};

// The metadata as of the committed edit `through`: the newest image that is not damaged, and the
// edits after it. kCancelled soon after `stop` is requested.
absl::StatusOr<LoadedMetadata> LoadMetadata(journal::Log& log, journal::TxId through,
                                            const std::stop_token& stop = {});

// Writes the image as of `through`, from the log alone. Then purges all that came before the image
// that it started from, which stays as a fallback.
absl::Status Checkpoint(journal::Log& log, journal::TxId through, const std::stop_token& stop = {});

}  // namespace tusk::namenode
