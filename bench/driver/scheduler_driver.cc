// Runs the real scheduler on a simulated cluster that is full, and prints its rate.
//
//   scheduler_driver CONFIGURATION_FOLDER MOST_VCORES_OF_A_TASK
//
// The folder must configure the leaf queues root.t0.q0 to root.t4.q3.
#include <ctime>
#include <random>

#include "resourcemanager/scheduler/scheduler.h"

namespace tusk::resourcemanager {
namespace {

constexpr int kNodes = 10'000;
constexpr int kNodesInRack = 40;
constexpr int kApplications = 1'000;
constexpr int kRequestsOfEach = 300;  // Running or waiting.
constexpr int64_t kTimedAllocations = 500'000;

class Simulation {
 public:
  Simulation(SchedulerConfig config, int most_vcores)
      : scheduler_(std::move(config)), most_vcores_(most_vcores) {
    const int vcores =
        5 * (1 + most_vcores) + most_vcores - 1;  // Ten average tasks, and their waste.
    for (int node = 0; node < kNodes; ++node) {
      nodes_.push_back({node,
                        fmt::format("host{}", node),
                        fmt::format("/rack{}", node / kNodesInRack),
                        {65'536, vcores}});
      scheduler_.AddNode(nodes_.back());
    }
    for (int number = 1; number <= kApplications; ++number) {
      const AttemptSpec spec{.id = {{1, number}, 1},
                             .user = fmt::format("user{}", number % 97),
                             .queue = fmt::format("root.t{}.q{}", number % 5, number / 5 % 4),
                             .master = {256, 0}};
      TUSK_CHECK(scheduler_.AddAttempt(spec).ok());
    }
    Schedule();
    TUSK_CHECK(masters_ == kApplications);
    for (int i = 0; i < kApplications * kRequestsOfEach; ++i) Ask({{1, 1 + i % kApplications}, 1});
    Schedule();
  }

  // Each step ends one task, whose application asks for another, and then schedules.
  void Run() {
    const int64_t before = allocations_;
    size_t fewest = running_.size();
    const std::clock_t start = std::clock();
    while (allocations_ - before < kTimedAllocations) {
      std::swap(running_[random_() % running_.size()], running_.back());
      const ContainerId ended = running_.back();
      running_.pop_back();
      scheduler_.Release(ended);
      Ask(ended.attempt);
      now_ += std::chrono::microseconds(100);
      Schedule();
      fewest = std::min(fewest, running_.size());
    }
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    fmt::print("{:.0f} {}\n", static_cast<double>(allocations_ - before) / seconds,
               fewest + masters_);
  }

 private:
  // As for a block with three replicas in two racks.
  void Ask(const AttemptId& attempt) {
    const size_t first = random_() % kNodes;
    const size_t rack = random_() % kNodes / kNodesInRack * kNodesInRack;
    const int number = attempt.application.number;
    scheduler_.SetRequest(
        attempt, {.id = ++last_request_,
                  .size = {1024 * (1 + number % 3), 1 + number / 20 % most_vcores_},
                  .places = {nodes_[first].host, nodes_[rack + random_() % kNodesInRack].host,
                             nodes_[rack + random_() % kNodesInRack].host, nodes_[first].rack,
                             nodes_[rack].rack}});
  }

  void Schedule() {
    const Decisions decisions = scheduler_.Schedule(now_);
    for (const Allocation& made : decisions.allocations) {
      IsMaster(made.id) ? static_cast<void>(++masters_) : running_.push_back(made.id);
    }
    allocations_ += std::ssize(decisions.allocations);
  }

  Scheduler scheduler_;
  const int most_vcores_;
  std::mt19937_64 random_{1};
  std::vector<NodeSpec> nodes_;
  std::vector<ContainerId> running_;
  MonoTime now_;
  int masters_ = 0;
  int64_t last_request_ = 0;
  int64_t allocations_ = 0;
};

}  // namespace
}  // namespace tusk::resourcemanager

int main(int argc, char** argv) {
  TUSK_CHECK(argc == 3);
  const tusk::Configuration configuration = tusk::Configuration::FromFolder(argv[1]).value();
  tusk::resourcemanager::Simulation(
      tusk::resourcemanager::LoadSchedulerConfig(configuration, argv[1]).value(),
      std::stoi(argv[2]))
      .Run();
}
