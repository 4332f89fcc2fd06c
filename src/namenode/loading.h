// Metadata from the NameNode's log, whose snapshots are its images.
#pragma once

#include <memory>
#include <stop_token>

#include "namenode/image.h"

namespace tusk::namenode {

struct LoadedMetadata {
  std::unique_ptr<Metadata> metadata;
  journal::TxId image_id = 0;  // The image that it started from.
  journal::TxId last_edit = 0;
};

// The metadata as of the committed edit `through`: the newest image that is not damaged, and the
// edits after it. kCancelled soon after `stop` is requested.
absl::StatusOr<LoadedMetadata> LoadMetadata(journal::History& log, journal::TxId through,
                                            const std::stop_token& stop = {});

// The two halves of that. After an error, `loaded` has the edits before the one at fault.
absl::StatusOr<LoadedMetadata> LoadNewestImage(journal::History& log, journal::TxId through,
                                               const std::stop_token& stop = {});
absl::Status ReplayEdits(journal::History& log, journal::TxId through, LoadedMetadata& loaded,
                         const std::stop_token& stop = {});

// The records of an image of `metadata`, which must outlive the result.
journal::RecordSource RecordsOf(const Metadata& metadata, const std::stop_token& stop = {});

// Writes the image as of `through`, from the log alone. Then purges all that came before the image
// that it started from, which stays as a fallback.
absl::Status Checkpoint(journal::Log& log, journal::TxId through, const std::stop_token& stop = {});

}  // namespace tusk::namenode
