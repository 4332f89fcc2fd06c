// Metadata as a series of ImageRecords.
#pragma once

#include <functional>
#include <memory>

#include "common/errors.h"
#include "journal/journal.h"
#include "namenode/metadata.h"

namespace tusk::namenode {

// Equal metadata gives equal records, however it came about.
absl::Status WriteImage(const Metadata& metadata, const journal::RecordSink& sink);
// From the records that `produce` gives its sink.
absl::StatusOr<std::unique_ptr<Metadata>> ReadImage(
    const std::function<absl::Status(const journal::RecordSink&)>& produce);

}  // namespace tusk::namenode
