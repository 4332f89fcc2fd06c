#include "tests/cluster/test_application.h"

namespace tusk::test {

pb::ContainerLaunchContext Shell(const std::string& script) {
  pb::ContainerLaunchContext context;
  context.add_command(script);
  return context;
}

yarn::ApplicationId Submit(yarn::Client& client, const pb::ContainerLaunchContext& master,
                           const yarn::Resource& largest_container) {
  const yarn::ApplicationId id = Must(client.NewApplication());
  pb::ApplicationSubmissionContext context;
  *context.mutable_application_id() = ToProto(id);
  *context.mutable_am_container_spec() = master;
  *context.mutable_resource() = ToProto(yarn::Resource{32, 0});
  *context.mutable_largest_container() = ToProto(largest_container);
  Must(client.Submit(context));
  return id;
}

pb::ApplicationReport AwaitEnd(yarn::Client& client, const yarn::ApplicationId& id) {
  pb::ApplicationReport report;
  while (!yarn::HasEnded(report)) report = Must(client.AwaitChange(id, report.version()));
  return report;
}

TestApplication::TestApplication(const TestCluster& cluster, const yarn::Resource& largest)
    : client_(cluster.configuration()),
      id_(Submit(client_, Shell("exec sleep 600"), largest)),
      master_(cluster.configuration(), {id_, 1}, executor_, *this) {
  if (!Eventually([this] { return master_.Register({}).ok(); })) {
    throw std::runtime_error("the master was given no room");
  }
}

absl::StatusOr<yarn::Container> TestApplication::Obtain(const yarn::ContainerRequest& request) {
  const yarn::RequestId id = master_.Request(request);
  const auto lock = Await([&] { return answers_.contains(id); });
  return answers_.at(id);
}

absl::StatusOr<yarn::ServiceMetadata> TestApplication::Start(
    const yarn::Container& container, const pb::ContainerLaunchContext& context) {
  master_.Start(container, context, [this, id = container.id](auto metadata) {
    Record([&] { starts_.emplace(id, metadata); });
  });
  const auto lock = Await([&] { return starts_.contains(container.id); });
  return starts_.at(container.id);
}

yarn::ContainerExit TestApplication::AwaitExit(const yarn::Container& container) {
  const auto lock = Await([&] { return exits_.contains(container.id); });
  return exits_.at(container.id);
}

yarn::ContainerExit TestApplication::Run(const pb::ContainerLaunchContext& context,
                                         const yarn::Resource& size) {
  const yarn::Container container = Must(Obtain({.size = size}));
  Must(Start(container, context));
  return AwaitExit(container);
}

Address TestApplication::AwaitLostNode() {
  const auto lock = Await([&] { return lost_node_.has_value(); });
  return *lost_node_;
}

absl::Status TestApplication::AwaitShutdown() {
  const auto lock = Await([&] { return !shutdown_.ok(); });
  return shutdown_;
}

void TestApplication::OnAllocated(const yarn::Container& container) {
  Record([&] { EXPECT_TRUE(answers_.emplace(container.request, container).second); });
}

void TestApplication::OnRefused(yarn::RequestId request, const absl::Status& reason) {
  Record([&] { EXPECT_TRUE(answers_.emplace(request, reason).second); });
}

void TestApplication::OnCompleted(const yarn::ContainerExit& exit) {
  Record([&] { EXPECT_TRUE(exits_.emplace(exit.id, exit).second); });
}

void TestApplication::OnNodeLost(const Address& node) {
  Record([&] { lost_node_ = node; });
}

void TestApplication::OnShutdown(const absl::Status& reason) {
  Record([&] { shutdown_ = reason; });
}

void TestApplication::Record(const std::function<void()>& change) {
  const std::lock_guard lock(mutex_);
  change();
  changed_.notify_all();
}

std::unique_lock<std::mutex> TestApplication::Await(const std::function<bool()>& condition) {
  std::unique_lock lock(mutex_);
  if (!changed_.wait_for(lock, 60s, condition)) throw std::runtime_error("an event never came");
  return lock;
}

}  // namespace tusk::test
