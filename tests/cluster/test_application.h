#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/test_cluster.h"
#include "yarn/client.h"
#include "yarn/master.h"

namespace tusk::test {

pb::ContainerLaunchContext Shell(const std::string& script);

yarn::ApplicationId Submit(yarn::Client& client, const pb::ContainerLaunchContext& master,
                           const yarn::Resource& largest_container = {});
pb::ApplicationReport AwaitEnd(yarn::Client& client, const yarn::ApplicationId& id);

// An application that the test itself leads, through the master library, while a placeholder sleeps
// in the master's container. A wait that comes to nothing throws.
class TestApplication : private yarn::MasterListener {
 public:
  static constexpr yarn::Resource kTask{64, 1};

  explicit TestApplication(const TestCluster& cluster, const yarn::Resource& largest = {});
  ~TestApplication() override { executor_.Stop(); }

  const yarn::ApplicationId& id() const { return id_; }
  yarn::Client& client() { return client_; }
  Executor& executor() { return executor_; }
  yarn::Master& master() { return master_; }

  absl::StatusOr<yarn::Container> Obtain(const yarn::ContainerRequest& request = {.size = kTask});
  absl::StatusOr<yarn::ServiceMetadata> Start(const yarn::Container& container,
                                              const pb::ContainerLaunchContext& context);
  yarn::ContainerExit AwaitExit(const yarn::Container& container);
  // All three.
  yarn::ContainerExit Run(const pb::ContainerLaunchContext& context,
                          const yarn::Resource& size = kTask);

  Address AwaitLostNode();
  absl::Status AwaitShutdown();

 private:
  void OnAllocated(const yarn::Container& container) override;
  void OnRefused(yarn::RequestId request, const absl::Status& reason) override;
  void OnCompleted(const yarn::ContainerExit& exit) override;
  void OnNodeLost(const Address& node) override;
  void OnHeadroom(const yarn::Resource& /*headroom*/) override {}
  void OnShutdown(const absl::Status& reason) override;

  void Record(const std::function<void()>& change);
  std::unique_lock<std::mutex> Await(const std::function<bool()>& condition);

  yarn::Client client_;
  const yarn::ApplicationId id_;
  Executor executor_;
  yarn::Master master_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<yarn::RequestId, absl::StatusOr<yarn::Container>> answers_;
  std::map<yarn::ContainerId, absl::StatusOr<yarn::ServiceMetadata>> starts_;
  std::map<yarn::ContainerId, yarn::ContainerExit> exits_;
  std::optional<Address> lost_node_;
  absl::Status shutdown_;
};

}  // namespace tusk::test
