// The shell of an active ResourceManager: its lock, clock, log and long polls.
#pragma once

#include <memory>

#include "journal/failover.h"
#include "resourcemanager/resource_manager.h"
#include "resourcemanager/state_store.h"

namespace tusk::resourcemanager {

// What the administrator's files say.
struct Rules {
  static absl::StatusOr<Rules> Load(const Configuration& configuration);

  Topology topology;
  SchedulerConfig queues;
  Hosts hosts;
};

// The term has one service, whose server must stop first.
journal::Term StartServer(const Configuration& configuration, Rules rules,
                          std::unique_ptr<StateStore> store, const StoredState& state);

}  // namespace tusk::resourcemanager
