// Each user's trash: .Trash/Current in their home folder, which keeps removed files under their
// whole paths.
#pragma once

#include <optional>

#include "common/clock.h"
#include "fs/file_system.h"

namespace tusk::fs {

// Returns where `item` went. Returns nothing, and leaves it for the caller to delete, if it is in
// the trash already or trash is off. It is on when the server asks for it, or when the client's own
// configuration sets fs.trash.interval.
absl::StatusOr<std::optional<Location>> MoveToTrash(const Location& item,
                                                    const Configuration& configuration,
                                                    const Clock& clock);

}  // namespace tusk::fs
