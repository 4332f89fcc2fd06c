// What an application master needs: containers from the ResourceManager, started on their nodes.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "common/config/configuration.h"
#include "common/executor.h"
#include "yarn/records.h"

namespace tusk::yarn {

using RequestId = int64_t;

// A wish for one container.
struct ContainerRequest {
  int priority = 0;  // Lower is served first; then older, among those equally near their data.
  Resource size;
  std::vector<std::string> hosts;          // Preferred, in no order.
  std::vector<std::string> racks;          // The next best.
  bool anywhere = true;                    // Whether other nodes will do, when those have no room.
  std::vector<std::string> avoided_hosts;  // Never used, unless the cluster has no other.
};

struct Container {
  ContainerId id;
  RequestId request = 0;  // The one that it answers.
  Address node;           // Its NodeManager.
  std::string rack;
  Resource size;
  int priority = 0;
  pb::ContainerToken token;
};

// What each auxiliary service of a node tells masters, by the service's name.
using ServiceMetadata = std::map<std::string, std::string>;

// Hears a master's events, on its executor. It may call the Master.
class MasterListener {
 public:
  virtual ~MasterListener() = default;

  // Answers a request that was not withdrawn. Start the container, or release it.
  virtual void OnAllocated(const Container& container) = 0;
  // Answers a request that no node could ever hold.
  virtual void OnRefused(RequestId request, const absl::Status& reason) = 0;
  // Once for each allocated container, however it ends, when all its processes have gone or its
  // node is lost. It may come before the answer to Start.
  virtual void OnCompleted(const ContainerExit& exit) = 0;
  // The node has gone or restarted, and with it all that earlier containers left there. Comes
  // before OnCompleted for its containers.
  virtual void OnNodeLost(const Address& node) = 0;
  // How much more the application could be given now. Ends each batch of the events above, and
  // comes alone when it changes while requests are waiting.
  virtual void OnHeadroom(const Resource& headroom) = 0;
  // The ResourceManager has disowned this attempt, or stays unreachable. Another master may be
  // running, so exit without committing anything. The last event.
  virtual void OnShutdown(const absl::Status& reason) = 0;
};

// One attempt's link to YARN. Thread-safe. Only Register and Finish block. Calls made within one
// task of the executor travel together.
class Master {
 public:
  struct Registration {
    Resource maximum;           // Of one container.
    Resource cluster_capacity;  // Of all nodes together.
  };
  using StartCallback = std::function<void(absl::StatusOr<ServiceMetadata>)>;

  // `executor` must have one thread. Stop it before destroying the Master or `listener`, and
  // destroy it after the Master.
  Master(const Configuration& configuration, const AttemptId& attempt, Executor& executor,
         MasterListener& listener);
  ~Master();

  // Call it first. `address`, which may be empty, appears in the application's report.
  absl::StatusOr<Registration> Register(const Address& address);

  RequestId Request(const ContainerRequest& request);
  // Called on the executor, it guarantees that the request gets no answer from now on.
  void Withdraw(RequestId request);

  // `done` runs on the executor once the node has taken the container on; failure to fetch its
  // files or run its command comes later, by OnCompleted. An error here is the node's fault, as a
  // rule, and the container is soon released.
  void Start(const Container& container, pb::ContainerLaunchContext context, StartCallback done);
  // Has the node kill the container, which completes with kExitKilledByMaster.
  void Stop(const Container& container);
  // Gives a container back, running or not. It completes with kExitAborted.
  void Release(const ContainerId& id);

  // Both reach the application's report, and wake a client that awaits a change.
  void SetProgress(float fraction, std::string detail);

  // Ends the application: its client hears at once, and its other containers are killed. No more
  // events follow. The master then has some seconds to tidy up and exit. May run on the executor.
  absl::Status Finish(pb::FinalApplicationStatus status, std::string diagnostics,
                      std::string detail);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace tusk::yarn
