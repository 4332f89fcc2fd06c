// Where a job's attempts run.
#pragma once

#include <memory>

#include "common/executor.h"
#include "yarn/environment.h"
#include "yarn/master.h"

namespace tusk::mrapp {

// The calls of yarn::Master, with its events going to a MasterListener. Call them on its executor.
class Containers {
 public:
  virtual ~Containers() = default;

  virtual yarn::RequestId Request(const yarn::ContainerRequest& request) = 0;
  virtual void Withdraw(yarn::RequestId request) = 0;
  virtual void Start(const yarn::Container& container, pb::ContainerLaunchContext context,
                     yarn::Master::StartCallback done) = 0;
  virtual void Stop(const yarn::Container& container) = 0;
};

class ClusterContainers final : public Containers {
 public:
  explicit ClusterContainers(yarn::Master& yarn) : yarn_(yarn) {}

  yarn::RequestId Request(const yarn::ContainerRequest& request) override {
    return yarn_.Request(request);
  }
  void Withdraw(yarn::RequestId request) override { yarn_.Withdraw(request); }
  void Start(const yarn::Container& container, pb::ContainerLaunchContext context,
             yarn::Master::StartCallback done) override {
    yarn_.Start(container, std::move(context), std::move(done));
  }
  void Stop(const yarn::Container& container) override { yarn_.Stop(container); }

 private:
  yarn::Master& yarn_;
};

// For an uber job: one child process at a time, in the master's own container, which must already
// have the job's files. Stop `executor` before destroying the result.
std::unique_ptr<Containers> OwnContainer(const yarn::ContainerEnvironment& own, Executor& executor,
                                         yarn::MasterListener& listener);

}  // namespace tusk::mrapp
