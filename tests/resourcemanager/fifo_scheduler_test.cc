#include "resourcemanager/scheduler/fifo_scheduler.h"

#include <random>

#include "tests/support/testing.h"

namespace tusk::resourcemanager {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr Resource kMaster{100, 0};
constexpr Resource kTask{1000, 1};

AttemptId App(int number, int attempt = 1) { return {{1, number}, attempt}; }

class FifoSchedulerTest : public testing::Test {
 protected:
  void AddNode(NodeKey key, Resource capacity, const std::string& rack = "/r1") {
    scheduler_.AddNode({key, fmt::format("h{}", key), rack, capacity});
  }
  void Submit(int app, Resource largest = {}) {
    EXPECT_OK(
        scheduler_.AddAttempt({.id = App(app), .master = kMaster, .largest_container = largest}));
  }
  std::vector<Allocation> Schedule() { return scheduler_.Schedule({}).allocations; }
  void StartApp(int app) {
    Submit(app);
    ASSERT_THAT(Schedule(), SizeIs(1));
  }
  // The request and the node of each new container.
  std::vector<std::pair<int64_t, NodeKey>> Placements() {
    std::vector<std::pair<int64_t, NodeKey>> placements;
    for (const Allocation& made : Schedule()) placements.emplace_back(made.request, made.node);
    return placements;
  }

  FifoScheduler scheduler_;
};

TEST_F(FifoSchedulerTest, ServesOlderApplicationsThenLowerPrioritiesFirst) {
  AddNode(1, {8000, 1});
  StartApp(1);
  StartApp(2);
  scheduler_.SetRequest(App(2), {.id = 21, .priority = 0, .size = kTask});
  scheduler_.SetRequest(App(1), {.id = 11, .priority = 20, .size = kTask});
  scheduler_.SetRequest(App(1), {.id = 12, .priority = 10, .size = kTask});
  for (const int64_t request : {12, 11, 21}) {
    const std::vector<Allocation> made = Schedule();
    ASSERT_THAT(made, SizeIs(1));
    EXPECT_EQ(made[0].request, request);
    EXPECT_THAT(Schedule(), IsEmpty());
    scheduler_.Release(made[0].id);
  }
}

TEST_F(FifoSchedulerTest, PrefersHostThenRackThenAnyWithoutWaiting) {
  AddNode(1, {8000, 1}, "/r1");
  AddNode(2, {8000, 1}, "/r2");
  AddNode(3, {8000, 1}, "/r2");
  StartApp(1);
  for (const int64_t id : {1, 2, 3}) {
    scheduler_.SetRequest(App(1), {.id = id, .size = kTask, .places = {"h3", "/r2"}});
  }
  EXPECT_THAT(Placements(), ElementsAre(Pair(1, 3), Pair(2, 2), Pair(3, 1)));
}

TEST_F(FifoSchedulerTest, AnOlderRequestWithoutPreferenceDoesNotTakeAnothersHost) {
  AddNode(1, {8000, 1});
  AddNode(2, {4000, 1});
  StartApp(1);
  scheduler_.SetRequest(App(1), {.id = 1, .size = kTask});
  scheduler_.SetRequest(App(1), {.id = 2, .size = kTask, .places = {"h1"}});
  EXPECT_THAT(Placements(), UnorderedElementsAre(Pair(1, 2), Pair(2, 1)));
}

TEST_F(FifoSchedulerTest, AStrictRequestWaitsForItsHostAndCanBeWithdrawn) {
  AddNode(1, {8000, 4});
  StartApp(1);
  for (const int64_t id : {1, 2}) {
    scheduler_.SetRequest(App(1), {.id = id, .size = kTask, .places = {"h2"}, .anywhere = false});
  }
  EXPECT_THAT(Placements(), IsEmpty());
  scheduler_.SetRequest(App(1), {.id = 1, .count = 0});
  AddNode(2, {8000, 4});
  EXPECT_THAT(Placements(), ElementsAre(Pair(2, 2)));
  EXPECT_FALSE(scheduler_.HasRequests(App(1)));
  EXPECT_EQ(scheduler_.Headroom(App(1)), (Resource{16000, 8} - kMaster - kTask));
}

TEST_F(FifoSchedulerTest, MastersTakeAtMostHalfTheMemory) {
  AddNode(1, {1000, 1});
  for (int app = 1; app <= 10; ++app) Submit(app);
  EXPECT_THAT(Schedule(), SizeIs(5));
  EXPECT_THAT(scheduler_.WhyWaiting(App(6)), HasSubstr("other applications"));
}

TEST_F(FifoSchedulerTest, MastersLeaveRoomForAnAnnouncedTask) {
  AddNode(1, {1250, 1});
  for (int app = 1; app <= 10; ++app) Submit(app, kTask);
  EXPECT_THAT(Schedule(), SizeIs(2));
}

TEST_F(FifoSchedulerTest, AMasterKeepsOffTheOnlyNodeThatHoldsItsTask) {
  AddNode(1, {1000, 4});
  AddNode(2, {200, 1});
  Submit(1, kTask);
  EXPECT_THAT(Placements(), ElementsAre(Pair(0, 2)));
}

TEST_F(FifoSchedulerTest, PreemptsTheYoungestMasterThatBlocksAnUnannouncedTask) {
  AddNode(1, {1250, 1});
  for (int app = 1; app <= 3; ++app) StartApp(app);
  scheduler_.SetRequest(App(1), {.id = 1, .size = kTask});
  const ContainerId youngest{App(3), 1};
  EXPECT_THAT(scheduler_.Schedule({}).preemptions, ElementsAre(youngest));
  EXPECT_THAT(scheduler_.Schedule({}).preemptions, IsEmpty());
  scheduler_.Release(youngest);
  EXPECT_THAT(Placements(), ElementsAre(Pair(1, 1)));
}

// Applications of random sizes arrive at once, and their containers end in random order.
class RandomWorkload {
 public:
  explicit RandomWorkload(uint64_t seed) : random_(seed) {
    for (NodeKey key = Between(1, 4); key > 0; --key) {
      free_[key] = {Between(1300, 3000), Between(1, 3)};
      scheduler_.AddNode({key, fmt::format("h{}", key), "/r", free_[key]});
    }
    for (int app = 1; app <= 12; ++app) {
      jobs_[app] = {.task = {Between(100, 1200), 1}, .tasks_left = Between(1, 5)};
      Begin(App(app));
    }
  }

  void RunToTheEnd() {
    for (int step = 0; !jobs_.empty(); ++step) {
      ASSERT_LT(step, 10'000) << "livelock";
      const Decisions decisions = scheduler_.Schedule({});
      for (const Allocation& made : decisions.allocations) {
        ASSERT_TRUE(made.size.FitsIn(free_[made.node])) << "overcommitted";
        free_[made.node] -= made.size;
        held_[made.id] = made;
        IsMaster(made.id) ? Ask(made.id.attempt) : tasks_.push_back(made.id);
      }
      for (const ContainerId& master : decisions.preemptions) {
        End(master.attempt);
        Begin(App(master.application().number, master.attempt.number + 1));
      }
      if (!decisions.allocations.empty() || !decisions.preemptions.empty()) continue;
      ASSERT_THAT(tasks_, testing::Not(IsEmpty())) << "deadlock";
      EndSomeTask();
    }
  }

 private:
  struct Job {
    Resource task;
    int64_t tasks_left = 0;
  };

  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }
  void Begin(const AttemptId& id) {
    const Resource announced = Between(0, 1) == 0 ? Resource() : jobs_[id.application.number].task;
    EXPECT_OK(scheduler_.AddAttempt({.id = id, .master = kMaster, .largest_container = announced}));
  }
  void Ask(const AttemptId& id) {
    const Job& job = jobs_[id.application.number];
    scheduler_.SetRequest(id, {.size = job.task,
                               .count = static_cast<int>(job.tasks_left),
                               .places = {fmt::format("h{}", Between(1, 4))}});
  }
  void Release(const ContainerId& id) {
    free_[held_[id].node] += held_[id].size;
    scheduler_.Release(id);
  }
  void End(const AttemptId& id) {
    scheduler_.RemoveAttempt(id);
    Release({id, 1});
  }
  void EndSomeTask() {
    std::swap(tasks_[Between(0, std::ssize(tasks_) - 1)], tasks_.back());
    const ContainerId id = tasks_.back();
    tasks_.pop_back();
    Release(id);
    if (--jobs_[id.application().number].tasks_left > 0) return;
    End(id.attempt);
    jobs_.erase(id.application().number);
  }

  std::mt19937_64 random_;
  FifoScheduler scheduler_;
  std::map<NodeKey, Resource> free_;
  std::map<int, Job> jobs_;
  std::map<ContainerId, Allocation> held_;
  std::vector<ContainerId> tasks_;
};

TEST(FifoSchedulerPropertyTest, EveryApplicationFinishesAndNoNodeIsOvercommitted) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    ASSERT_NO_FATAL_FAILURE(RandomWorkload(seed).RunToTheEnd()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tusk::resourcemanager
