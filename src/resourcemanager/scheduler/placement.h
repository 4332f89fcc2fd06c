// Which queue an application goes to, and who may use a queue.
#pragma once

#include <string>

#include "resourcemanager/scheduler/queue_tree.h"

namespace tusk::resourcemanager {

// The path of a leaf that exists or may be created, and that will take the user's application.
absl::StatusOr<std::string> PlaceApplication(const QueueTree& tree, const User& user,
                                             const std::string& requested);

bool Administers(const QueueTree& tree, const User& user, const std::string& path);

}  // namespace tusk::resourcemanager
