// Each user's trash: .Trash/Current in their home folder, which keeps removed files under their
// whole paths. A checkpoint is a former Current, named for the local time of its making.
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

// How long the trash keeps things, by the rule above. Zero if it is off.
absl::StatusOr<Duration> TrashIntervalOf(FileSystem& fs, const Configuration& configuration);

// Deletes the checkpoints in the trash of `home` that are older than `interval`, and makes Current
// a checkpoint. With an interval of zero it deletes both. Other names in the trash are left alone.
absl::Status ExpireTrash(FileSystem& fs, const std::string& home, Duration interval,
                         const Clock& clock);
// Likewise for every home under /user, which takes a superuser. Goes on past a home that fails, and
// returns the first error.
absl::Status ExpireAllTrash(FileSystem& fs, Duration interval, const Clock& clock);

}  // namespace tusk::fs
