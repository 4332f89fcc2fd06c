// How each scheduler shares a cluster, in simulated time.
#include <random>

#include "tests/resourcemanager/simulated_cluster.h"

namespace tusk::resourcemanager {
namespace {

using test::FailsWith;
using test::Must;
using testing::HasSubstr;
using Job = SimulatedCluster::Job;

constexpr Resource kNode{10'100, 10};
const Settings kPreemption = {{"yarn.scheduler.fair.preemption", "true"}};

Settings ProdAndDev(const Settings& more = {}) {
  Settings settings = {{"root.queues", "prod,dev"},        {"root.prod.capacity", "40"},
                       {"root.dev.capacity", "60"},        {"root.dev.maximum-capacity", "75"},
                       {"root.dev.queues", "eng,science"}, {"root.dev.eng.capacity", "50"},
                       {"root.dev.science.capacity", "50"}};
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

TEST(SharingTest, UnderFifoASmallJobWaitsForALargeOne) {
  SimulatedCluster cluster(SchedulerConfig::Fifo(), 10, kNode);
  const Job& large = cluster.Submit({.tasks = 300});
  const Job& small = cluster.Submit({.queue = "other", .tasks = 1});
  cluster.Pass(29s);
  EXPECT_EQ(large.running, 100);
  EXPECT_EQ(small.running + small.done, 0);
  EXPECT_THAT(cluster.scheduler().WhyWaiting(small.id),
              HasSubstr("waiting for a node to have 1000 MB"));
  cluster.Pass(1s);
  EXPECT_EQ(small.running, 1);
}

TEST(SharingTest, UnderCapacityItStartsAtOnceInItsOwnQueue) {
  SimulatedCluster cluster(Must(Capacity(ProdAndDev())), 10, kNode);
  EXPECT_EQ(cluster.Submit({.queue = "prod"}).running, 40);
  EXPECT_EQ(cluster.Submit({.queue = "eng", .tasks = 5}).running, 5);
}

TEST(SharingTest, UnderFairItGetsHalfAndThenGivesItBack) {
  SimulatedCluster cluster(Must(Fair("")), 10, kNode);
  const Job& large = cluster.Submit({.user = "first"});
  EXPECT_EQ(large.running, 100);
  const Job& small = cluster.Submit({.user = "second", .tasks = 100});
  EXPECT_EQ(small.queue, "root.second");
  cluster.Pass(11s);
  EXPECT_EQ(std::pair(large.running, small.running), std::pair(50, 50));
  cluster.Pass(20s);
  EXPECT_EQ(std::pair(large.running, small.done), std::pair(100, 100));
}

TEST(SharingTest, AFortySixtySplitWithAMaximumOfSeventyFiveHolds) {
  SimulatedCluster cluster(Must(Capacity(ProdAndDev({{"user-limit-factor", "10"}}))), 10, kNode);
  const Job& eng = cluster.Submit({.queue = "eng"});
  EXPECT_EQ(eng.running, 75);
  const Job& science = cluster.Submit({.queue = "root.dev.science"});
  EXPECT_THAT(cluster.scheduler().WhyWaiting(science.id), HasSubstr("queue root.dev, which uses"));
  const Job& prod = cluster.Submit({.queue = "prod"});
  EXPECT_EQ(prod.running, 25);
  cluster.Pass(11s);
  EXPECT_THAT((std::array{prod.running, eng.running, science.running}),
              testing::ElementsAre(40, 30, 30));
}

TEST(SharingTest, UsersDivideAQueueDownToTheirMinimumShare) {
  SimulatedCluster cluster(Must(Capacity({{"root.default.minimum-user-limit-percent", "40"}})), 10,
                           kNode);
  const Job& first = cluster.Submit({.user = "a"});
  const Job& second = cluster.Submit({.user = "b"});
  cluster.Pass(11s);
  EXPECT_EQ(std::pair(first.running, second.running), std::pair(50, 50));
  const Job& third = cluster.Submit({.user = "c"});
  cluster.Pass(10s);
  EXPECT_THAT((std::array{first.running, second.running, third.running}),
              testing::ElementsAre(40, 40, 20));
}

TEST(SharingTest, DominantResourceFairness) {
  SimulatedCluster cluster(
      Must(Fair("<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>")), 1,
      {18 * 1024 + 2, 9});
  const Job& a = cluster.Submit({.task = {4096, 1}});
  const Job& b = cluster.Submit({.task = {1024, 3}});
  cluster.Pass(11s);
  EXPECT_EQ(std::pair(a.running, b.running), std::pair(3, 2));
}

TEST(SharingTest, WeightsMinimumsAndMaximums) {
  SimulatedCluster cluster(Must(Fair(R"(
      <queue name="heavy"><weight>3</weight></queue> <queue name="light"/>
      <queue name="promised"><weight>0.01</weight><minResources>30000 mb, 0 vcores</minResources></queue>
      <queue name="capped"><weight>9</weight><maxResources>vcores=10</maxResources></queue>)")),
                           10, kNode);
  std::vector<const Job*> jobs;
  for (const char* queue : {"heavy", "light", "promised", "capped"})
    jobs.push_back(&cluster.Submit({.queue = queue}));
  cluster.Pass(11s);
  EXPECT_THAT((std::array{jobs[0]->running, jobs[1]->running, jobs[2]->running, jobs[3]->running}),
              testing::ElementsAre(45, 15, 30, 10));
}

TEST(SharingTest, TheQueueFurthestBelowItsMinimumIsServedFirst) {
  SimulatedCluster cluster(Must(Fair(R"(<queue name="a"><minResources>20000mb</minResources></queue>
                                        <queue name="b"><minResources>80000mb</minResources></queue>)")),
                           10, kNode);
  cluster.Submit({.tasks = 90, .task_time = 1h});
  cluster.Submit({.tasks = 10});
  const Job& a = cluster.Submit({.queue = "a"});
  const Job& b = cluster.Submit({.queue = "b"});
  cluster.Pass(11s);
  EXPECT_EQ(std::pair(a.running, b.running), std::pair(2, 8));
}

TEST(SharingTest, ApplicationsBeyondTheLimitsWaitAndSayWhy) {
  SimulatedCluster cluster(Must(Fair(R"(<queue name="q"><maxRunningApps>1</maxRunningApps></queue>
                                        <user name="busy"><maxRunningApps>1</maxRunningApps></user>)")),
                           1, kNode);
  cluster.Submit({.queue = "q", .user = "busy", .tasks = 1});
  const Job& same_queue = cluster.Submit({.queue = "q", .tasks = 1});
  const Job& same_user = cluster.Submit({.user = "busy", .tasks = 1});
  EXPECT_THAT(cluster.scheduler().WhyWaiting(same_queue.id), HasSubstr("root.q may run 1"));
  EXPECT_THAT(cluster.scheduler().WhyWaiting(same_user.id), HasSubstr("a user may run 1"));
  cluster.Pass(10s);
  EXPECT_EQ(same_queue.running + same_user.running, 2);
}

TEST(SharingTest, PreemptionStartsAfterItsTimeoutAndNotBefore) {
  const std::string allocations = R"(
      <defaultFairSharePreemptionTimeout>20</defaultFairSharePreemptionTimeout>
      <queue name="late"><minResources>10000mb</minResources><minSharePreemptionTimeout>5</minSharePreemptionTimeout>
        <fairSharePreemptionThreshold>0.8</fairSharePreemptionThreshold></queue>)";
  for (const bool is_on : {true, false}) {
    SimulatedCluster cluster(Must(Fair(allocations, is_on ? kPreemption : Settings())), 10, kNode);
    const Job& early = cluster.Submit({.task_time = 1h});
    const Job& late = cluster.Submit({.queue = "late", .task_time = 1h});
    cluster.Pass(5s);
    EXPECT_EQ(early.preempted, 0);
    cluster.Pass(15s);
    EXPECT_EQ(late.running, is_on ? 10 : 0);
    cluster.Pass(60s);
    EXPECT_EQ(late.running, is_on ? 40 : 0);
    EXPECT_EQ(std::pair(early.preempted, late.preempted), std::pair(late.running, 0));
  }
}

TEST(SharingTest, SmallContainersDoNotStarveALargeOne) {
  SimulatedCluster cluster(Must(Fair("")), 2, kNode);
  for (int i = 0; i < 20; ++i) {
    cluster.Submit({.tasks = 1, .task_time = 1s * (i + 1)});
  }
  const Job& small = cluster.Submit({.task_time = 3s});
  const Job& large = cluster.Submit({.user = "other", .tasks = 1, .task = {9000, 9}});
  cluster.Pass(25s);
  EXPECT_EQ(large.running + large.done, 1);
  EXPECT_GT(small.done, 0);
}

TEST(SharingTest, NorDoTheyUnderAQueuesMaximum) {
  SimulatedCluster cluster(
      Must(Fair("<queue name='q'><maxResources>10100 mb</maxResources></queue>")), 10, kNode);
  for (int i = 0; i < 10; ++i)
    cluster.Submit({.queue = "q", .tasks = 1, .task_time = 1s * (i + 1)});
  const Job& small = cluster.Submit({.queue = "q", .task_time = 10s});
  cluster.Pass(10s);
  const Job& large = cluster.Submit({.queue = "q", .tasks = 1, .task = {4000, 1}});
  cluster.Pass(5s);
  EXPECT_EQ(std::pair(large.running, small.running), std::pair(1, 6));
}

TEST(SharingTest, AUserAtTheLimitHasNoHeadroom) {
  SimulatedCluster cluster(Must(Capacity(ProdAndDev())), 10, kNode);
  EXPECT_EQ(cluster.scheduler().Headroom(cluster.Submit({.queue = "prod"}).id), Resource());
}

// Many small jobs keep the cluster full. Returns the share of tasks that ran on their data.
double LocalityUnder(SchedulerConfig config) {
  SimulatedCluster cluster(std::move(config), 50, {4100, 4});
  std::mt19937 random(1);
  const auto places = [&] {
    std::vector<std::string> hosts(3);
    for (std::string& host : hosts) host = fmt::format("h{}", random() % 50);
    return hosts;
  };
  std::vector<const Job*> jobs(300);
  for (const Job*& job : jobs) {
    job =
        &cluster.Submit({.tasks = 3, .task_time = 100ms * (50 + random() % 100), .places = places});
  }
  while (!cluster.IsIdle()) cluster.Pass(1s);
  double local = 0;
  for (const Job* job : jobs) local += job->local;
  return local / 900;
}

TEST(SharingTest, DelaySchedulingRaisesLocalityOnABusyCluster) {
  EXPECT_LT(LocalityUnder(Must(Capacity({{"node-locality-delay", "0"}}))), 0.6);
  EXPECT_GT(LocalityUnder(Must(Capacity({}))), 0.8);
  EXPECT_LT(LocalityUnder(Must(Fair(""))), 0.6);
  EXPECT_GT(LocalityUnder(Must(Fair("", {{"yarn.scheduler.fair.locality.threshold.node", "0.8"}}))),
            0.8);
}

TEST(SharingTest, TheWaitForLocalityIsBoundedAndAnIdleClusterHasNone) {
  const auto on_first = [] { return std::vector<std::string>{"h0", "/r0"}; };
  SimulatedCluster idle(Must(Capacity({})), 20, {1100, 1});
  EXPECT_EQ(idle.Submit({.tasks = 15, .places = on_first}).running, 15);

  SimulatedCluster busy(Must(Capacity({})), 20, {1100, 1});
  int next = 0;
  busy.Submit({.tasks = 19, .task_time = 1h, .places = [&] {
                 return std::vector{fmt::format("h{}", next++)};
               }});
  const Job& choosy = busy.Submit({.tasks = 1, .places = on_first});
  busy.Pass(2900ms);
  EXPECT_EQ(choosy.running, 0);
  busy.Pass(100ms);
  EXPECT_EQ(choosy.running, 1);
}

TEST(SharingTest, NewQueuesTakeEffectUnlessTheyWouldOrphanAnApplication) {
  SimulatedCluster cluster(Must(Capacity(ProdAndDev())), 10, kNode);
  const Job& prod = cluster.Submit({.queue = "prod"});
  EXPECT_THAT(cluster.scheduler().Reconfigure(Must(Capacity({}))),
              FailsWith(ErrorKind::kInvalidArgument, "is in root.prod"));
  ASSERT_OK(cluster.scheduler().Reconfigure(
      Must(Capacity(ProdAndDev({{"root.prod.user-limit-factor", "2"}})))));
  cluster.Pass(100ms);
  EXPECT_EQ(prod.running, 80);
  EXPECT_THAT(cluster.scheduler().CheckFits("root.dev.eng", {1, 0}, {1000, 76}),
              FailsWith(ErrorKind::kInvalidResourceRequest, "root.dev may have"));
}

TEST(SharingTest, RandomWorkloadsKeepEveryLimitAndAllFinish) {
  const std::vector<SchedulerConfig> configs = {
      SchedulerConfig::Fifo(), Must(Capacity(ProdAndDev())),
      Must(Capacity(ProdAndDev({{"user-limit-factor", "3"},
                                {"minimum-user-limit-percent", "25"},
                                {"maximum-am-resource-percent", "1"}}))),
      Must(Fair(R"(<defaultFairSharePreemptionTimeout>1</defaultFairSharePreemptionTimeout>
                   <defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>
                   <queue name="prod"><schedulingPolicy>drf</schedulingPolicy><minResources>40%</minResources></queue>
                   <queue name="eng"><maxResources>60%</maxResources><maxAMShare>-1</maxAMShare></queue>)",
                kPreemption))};
  for (uint64_t seed = 0; seed < 160; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const auto between = [&](int low, int high) {
      return std::uniform_int_distribution(low, high)(random);
    };
    SimulatedCluster cluster(configs[seed % configs.size()], between(1, 6),
                             {between(3000, 4000), between(4, 6)});
    for (int job = 0; job < 14; ++job) {
      cluster.Submit({.queue = std::array{"prod", "eng", "science"}[between(0, 2)],
                      .user = fmt::format("u{}", between(0, 2)),
                      .tasks = between(1, 6),
                      .task_time = 100ms * between(1, 20),
                      .task = {between(100, 1400), between(1, 2)},
                      .master = {between(50, 400), 0},
                      .announces_task = between(0, 1) == 0,
                      .places = [&] { return std::vector{fmt::format("h{}", between(0, 6))}; }});
      cluster.Pass(100ms * between(0, 2));
      if (job == 7) Must(cluster.scheduler().Reconfigure(configs[seed % configs.size()]));
    }
    for (int second = 0; !cluster.IsIdle(); ++second) {
      ASSERT_LT(second, 300) << "something starves";
      ASSERT_NO_FATAL_FAILURE(cluster.Pass(1s));
    }
    for (const QueueReport& queue : cluster.scheduler().Queues()) ASSERT_EQ(queue.used, Resource());
  }
}

// Nodes, attempts, requests and the queues themselves come and go at any moment.
class Upheaval {
 public:
  Upheaval(const std::vector<SchedulerConfig>& configs, uint64_t seed)
      : configs_(configs), random_(seed), scheduler_(configs[seed % configs.size()]) {}

  void Step() {
    const int event = Below(100);
    if (event < 4) {
      free_[++last_] = {3000 + Below(1000), 2 + Below(4)};
      scheduler_.AddNode({last_, fmt::format("h{}", last_ % 5), "/r", free_[last_]});
    } else if (event < 9 && !free_.empty()) {
      event < 6 ? RemoveNode(Any(free_)) : scheduler_.SetNodeOpen(Any(free_), Below(3) > 0);
    } else if (event < 12) {
      scheduler_.Reconfigure(configs_[Below(configs_.size())]).IgnoreError();
    } else if (event < 22) {
      AddAttempt();
    } else if (event < 28 && !has_master_.empty()) {
      RemoveAttempt(Any(has_master_));
    } else if (event < 70 && !has_master_.empty()) {
      Ask(Any(has_master_));
    } else if (!held_.empty()) {
      Release(Any(held_));
    }
    now_ += 100ms * Below(4);
    for (const Allocation& made : scheduler_.Schedule(now_).allocations) {
      ASSERT_TRUE(made.size.FitsIn(free_.at(made.node)));
      ASSERT_TRUE(held_.emplace(made.id, made).second);
      free_[made.node] -= made.size;
      has_master_.at(made.id.attempt) = true;
    }
  }

  void EndAll() {
    while (!has_master_.empty()) RemoveAttempt(Any(has_master_));
    while (!free_.empty()) RemoveNode(Any(free_));
    for (const QueueReport& queue : scheduler_.Queues()) {
      EXPECT_EQ(queue.used, Resource());
      EXPECT_EQ(std::pair(queue.running_applications, queue.waiting_applications), std::pair(0, 0));
    }
  }

 private:
  int Below(size_t bound) { return static_cast<int>(random_() % bound); }
  template <typename Map>
  typename Map::key_type Any(const Map& map) {
    return std::next(map.begin(), Below(map.size()))->first;
  }

  void AddAttempt() {
    const AttemptSpec spec{.id = {{1, ++last_}, 1},
                           .user = fmt::format("u{}", Below(3)),
                           .queue = Below(2) == 0 ? "root.prod" : "root.dev.eng",
                           .master = {50 + Below(900), Below(2)}};
    Must(scheduler_.AddAttempt(spec));
    has_master_[spec.id] = false;
  }
  void RemoveAttempt(AttemptId id) {
    if (has_master_.erase(id) > 0) scheduler_.RemoveAttempt(id);
  }
  void Ask(AttemptId id) {
    scheduler_.WhyWaiting(id);
    if (!has_master_[id]) return;
    scheduler_.SetRequest(id, {.id = Below(4),
                               .priority = Below(2),
                               .size = {500 * (1 + Below(5)), Below(3)},
                               .count = Below(5),
                               .places = {fmt::format("h{}", Below(6))},
                               .anywhere = Below(8) > 0});
  }
  void Release(ContainerId id) {
    const Allocation made = held_.extract(id).mapped();
    free_[made.node] += made.size;
    scheduler_.Release(id);
    if (IsMaster(id)) RemoveAttempt(id.attempt);
  }
  void RemoveNode(NodeKey key) {
    for (const auto& [id, made] : std::map(held_)) {
      if (made.node == key) Release(id);
    }
    scheduler_.RemoveNode(key);
    free_.erase(key);
  }

  const std::vector<SchedulerConfig>& configs_;
  std::mt19937_64 random_;
  Scheduler scheduler_;
  MonoTime now_;
  int last_ = 0;
  std::map<NodeKey, Resource> free_;
  std::map<AttemptId, bool> has_master_;
  std::map<ContainerId, Allocation> held_;
};

TEST(SharingTest, TheBooksBalanceAfterAnyUpheaval) {
  const std::string eager =
      R"(<defaultFairSharePreemptionTimeout>0</defaultFairSharePreemptionTimeout>
      <defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>)";
  const std::vector<SchedulerConfig> configs = {
      Must(Capacity(ProdAndDev())), Must(Fair(eager, kPreemption)),
      Must(Fair(eager + "<queue name='prod'><maxResources>50%</maxResources></queue>",
                kPreemption))};
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Upheaval upheaval(configs, seed);
    for (int step = 0; step < 1000; ++step) ASSERT_NO_FATAL_FAILURE(upheaval.Step());
    upheaval.EndAll();
  }
}

}  // namespace
}  // namespace tusk::resourcemanager
