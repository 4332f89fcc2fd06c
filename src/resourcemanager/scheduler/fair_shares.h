#pragma once

#include <map>

#include "resourcemanager/scheduler/queue_tree.h"

namespace tusk::resourcemanager {

// Each queue's part of the cluster, from 0 to 1. A parent's part is divided by weight, but none
// gets less than its minimum, or more than its maximum or than it could use. `wanted` is what each
// leaf asks for, beside what it uses.
std::map<const Queue*, double> FairShares(const QueueTree& tree,
                                          const std::map<const Queue*, Resource>& wanted);

}  // namespace tusk::resourcemanager
