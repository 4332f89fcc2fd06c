#include "resourcemanager/scheduler/scheduler.h"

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

class SchedulerTest : public testing::Test {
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

  Scheduler scheduler_{SchedulerConfig::Fifo()};
};

TEST_F(SchedulerTest, ServesOlderApplicationsThenLowerPrioritiesFirst) {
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

TEST_F(SchedulerTest, PrefersHostThenRackThenAnyWithoutWaiting) {
  AddNode(1, {8000, 1}, "/r1");
  AddNode(2, {8000, 1}, "/r2");
  AddNode(3, {8000, 1}, "/r2");
  StartApp(1);
  for (const int64_t id : {1, 2, 3}) {
    scheduler_.SetRequest(App(1), {.id = id, .size = kTask, .places = {"h3", "/r2"}});
  }
  EXPECT_THAT(Placements(), ElementsAre(Pair(1, 3), Pair(2, 2), Pair(3, 1)));
}

TEST_F(SchedulerTest, AnOlderRequestWithoutPreferenceDoesNotTakeAnothersHost) {
  AddNode(1, {8000, 1});
  AddNode(2, {4000, 1});
  StartApp(1);
  scheduler_.SetRequest(App(1), {.id = 1, .size = kTask});
  scheduler_.SetRequest(App(1), {.id = 2, .size = kTask, .places = {"h1"}});
  EXPECT_THAT(Placements(), UnorderedElementsAre(Pair(1, 2), Pair(2, 1)));
}

TEST_F(SchedulerTest, AStrictRequestWaitsForItsHostAndCanBeWithdrawn) {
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

TEST_F(SchedulerTest, MastersTakeAtMostHalfTheMemory) {
  AddNode(1, {1000, 1});
  for (int app = 1; app <= 10; ++app) Submit(app);
  EXPECT_THAT(Schedule(), SizeIs(5));
  EXPECT_THAT(scheduler_.WhyWaiting(App(6)), HasSubstr("other applications"));
}

TEST_F(SchedulerTest, MastersLeaveRoomForAnAnnouncedTask) {
  AddNode(1, {1250, 1});
  for (int app = 1; app <= 10; ++app) Submit(app, kTask);
  EXPECT_THAT(Schedule(), SizeIs(2));
}

TEST_F(SchedulerTest, AMasterKeepsOffTheOnlyNodeThatHoldsItsTask) {
  AddNode(1, {1000, 4});
  AddNode(2, {200, 1});
  Submit(1, kTask);
  EXPECT_THAT(Placements(), ElementsAre(Pair(0, 2)));
}

TEST_F(SchedulerTest, PreemptsTheYoungestMasterThatBlocksAnUnannouncedTask) {
  AddNode(1, {1250, 1});
  for (int app = 1; app <= 3; ++app) StartApp(app);
  scheduler_.SetRequest(App(1), {.id = 1, .size = kTask});
  const ContainerId youngest{App(3), 1};
  EXPECT_THAT(scheduler_.Schedule(MonoTime() + 1s).preemptions, ElementsAre(youngest));
  EXPECT_THAT(scheduler_.Schedule(MonoTime() + 2s).preemptions, IsEmpty());
  scheduler_.Release(youngest);
  EXPECT_THAT(Placements(), ElementsAre(Pair(1, 1)));
}

}  // namespace
}  // namespace tusk::resourcemanager
