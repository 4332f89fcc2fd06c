// The schedulers' files: their faults, and where they send applications.
#include "tests/resourcemanager/simulated_cluster.h"

namespace tusk::resourcemanager {
namespace {

using test::FailsWith;
using test::Must;
using testing::HasSubstr;

constexpr ErrorKind kInvalid = ErrorKind::kInvalidArgument;

// The queue, or the refusal.
std::string Place(const SchedulerConfig& config, const User& user,
                  const std::string& requested = "default") {
  const absl::StatusOr<std::string> queue = Scheduler(config).Place(user, requested);
  return queue.ok() ? *queue : std::string(MessageOf(queue.status()));
}

TEST(SchedulerFilesTest, ACapacityFaultHasItsLine) {
  // Each property takes four lines, after two at the start.
  EXPECT_THAT(
      Capacity({{"root.a.capacity", "50"}, {"root.queues", "a,b"}, {"root.b.capacity", "40"}}),
      FailsWith(kInvalid,
                "capacity-scheduler.xml:7: yarn.scheduler.capacity.root.queues is 'a,b', but their "
                "capacities add up to 90"));
  EXPECT_THAT(Capacity({{"root.queues", "a"}}), FailsWith(kInvalid, "root.a.capacity is not set"));
  EXPECT_THAT(Capacity({{"root.default.maximum-capacity", "50"}}),
              FailsWith(kInvalid, "less than the queue's capacity"));
  EXPECT_THAT(Capacity({{"root.default.user-limit-factor", "two"}}), FailsWith(kInvalid, ":3: "));
  EXPECT_THAT(Capacity({{"queue-mappings", "x:y"}}), FailsWith(kInvalid, "is not u:USER:QUEUE"));
}

TEST(SchedulerFilesTest, AFairFaultHasItsLine) {
  EXPECT_THAT(Fair("<queue name='a'>\n<wieght>2</wieght></queue>"),
              FailsWith(kInvalid, "fair-scheduler.xml:3: <wieght>"));
  EXPECT_THAT(Fair("\n\n<queue name='a'>"), FailsWith(kInvalid, ":4: malformed XML"));
  EXPECT_THAT(Fair("<queue name='a'><maxResources>lots</maxResources></queue>"),
              FailsWith(kInvalid, ":2: <maxResources> must be like"));
  EXPECT_THAT(Fair("<queue name='a'/><queue name='a'/>"), FailsWith(kInvalid, "needs a name"));
  EXPECT_THAT(Fair("<queuePlacementPolicy><rule name='luck'/></queuePlacementPolicy>"),
              FailsWith(kInvalid, "<rule>"));
  EXPECT_THAT(Fair("", {{"yarn.scheduler.fair.allocation.file", "absent.xml"}}),
              FailsWith(ErrorKind::kNotFound, "absent.xml"));
}

TEST(SchedulerFilesTest, CapacitiesMayBeWeightsOrAbsolute) {
  for (const auto& [a, b] :
       {std::pair("1w", "3w"), {"[memory=1000,vcores=1]", "[memory=3000,vcores=3]"}}) {
    Scheduler scheduler(
        Must(Capacity({{"root.queues", "a, b"}, {"root.a.capacity", a}, {"root.b.capacity", b}})));
    scheduler.AddNode({1, "h", "/r", {4000, 4}});
    EXPECT_EQ(scheduler.Queues().at(2).guaranteed, (Resource{3000, 3}));
  }
}

TEST(SchedulerFilesTest, ACapacityFileMayBeAsLooseAsHadoopAllows) {
  Scheduler scheduler(Must(Capacity({{"share", "75"},
                                     {"maximum-am-resource-percent", "100"},
                                     {"root.queues", "a, b,"},
                                     {"root.a.capacity", "25.0f"},
                                     {"root.a.ordering-policy", "fifo-for-pending-apps"},
                                     {"root.b.capacity", "${yarn.scheduler.capacity.share}"},
                                     {"root.acl_submit_applications", "* *"}})));
  scheduler.AddNode({1, "h", "/r", {4000, 4}});
  EXPECT_EQ(scheduler.Queues().at(2).guaranteed, (Resource{3000, 3}));
  EXPECT_OK(scheduler.Place({.name = "ann"}, "a"));
  EXPECT_THAT(Capacity({{"root.queues", ","}}), FailsWith(kInvalid, "must name a queue"));
}

TEST(SchedulerFilesTest, FairAmountsInEveryFormAndNoMemoryClosesAQueue) {
  const auto maximum = [](const std::string& text) {
    Scheduler scheduler(Must(Fair("<queue name='a'><maxAMShare>-1.0f</maxAMShare><maxResources>" +
                                  text + "</maxResources></queue>")));
    scheduler.AddNode({1, "h", "/r", {4000, 4}});
    return scheduler.Queues().at(1).maximum;
  };
  for (const char* half : {"2000 mb 2 vcores", "\n 2vcores,2000MB\n", "50.0%",
                           "50% cpu, 50% memory", "vcores=2, memory-mb=50%"}) {
    EXPECT_EQ(maximum(half), (Resource{2000, 2})) << half;
  }
  EXPECT_EQ(maximum("2000 mb,0vcores"), (Resource{2000, 4}));
  EXPECT_EQ(maximum("0 mb, 0 vcores").memory_mb, 0);
  for (const std::string bad : {"", "2000", "2 gb", "2000 mb,, 2 vcores", "2,000 mb"}) {
    EXPECT_THAT(Fair("<queue name='a'><maxResources>" + bad + "</maxResources></queue>"),
                FailsWith(kInvalid, "must be like"));
  }
}

TEST(SchedulerFilesTest, AQueueMayLimitTheSizeOfAContainer) {
  for (const SchedulerConfig& config :
       {Must(Capacity({{"root.maximum-allocation-mb", "512"}})),
        Must(Fair("<queue name='default'><maxContainerAllocation>512 mb 9 "
                  "vcores</maxContainerAllocation></queue>"))}) {
    Scheduler scheduler(config);
    EXPECT_OK(scheduler.CheckFits("root.default", {512, 0}, {512, 4}));
    EXPECT_THAT(scheduler.CheckFits("root.default", {64, 0}, {513, 1}),
                FailsWith(ErrorKind::kInvalidResourceRequest, "allows each 512 MB"));
  }
}

TEST(SchedulerFilesTest, AQueueThatIsYetToBeCreatedRefusesWhatItCouldNeverHold) {
  Scheduler scheduler(Must(Fair("<queueMaxResourcesDefault>1000 mb</queueMaxResourcesDefault>")));
  scheduler.AddNode({1, "h", "/r", {4000, 4}});
  EXPECT_THAT(scheduler.CheckFits("root.ann", {2000, 0}, {}),
              FailsWith(ErrorKind::kInvalidResourceRequest, "root.ann may have 1000 MB"));
  EXPECT_THAT(scheduler.Queues(), testing::SizeIs(2));
}

TEST(SchedulerFilesTest, CapacityMappingsAndAcls) {
  Settings settings = {{"root.queues", "default,etl,ann,closed"},
                       {"root.default.capacity", "100"},
                       {"root.etl.capacity", "0"},
                       {"root.ann.capacity", "0"},
                       {"root.closed.capacity", "0"},
                       {"root.closed.state", "STOPPED"},
                       {"root.acl_submit_applications", " "},
                       {"root.default.acl_submit_applications", "*"},
                       {"root.default.acl_administer_queue", "*"},
                       {"root.ann.acl_administer_queue", "ann"},
                       {"root.etl.acl_submit_applications", "x,y loaders"},
                       {"queue-mappings", "g:loaders:etl, u:%user:%user"}};
  const SchedulerConfig config = Must(Capacity(settings));
  const User loader{.name = "bob", .groups = {"staff", "loaders"}};
  EXPECT_EQ(Place(config, loader), "root.etl");
  EXPECT_EQ(Place(config, {.name = "ann"}), "root.ann");
  EXPECT_EQ(Place(config, {.name = "cat"}), "root.default");
  EXPECT_THAT(Place(config, {.name = "cat"}, "etl"), HasSubstr("may not submit"));
  EXPECT_THAT(Place(config, loader, "closed"), HasSubstr("is stopped"));
  EXPECT_THAT(Place(config, loader, "absent"), HasSubstr("there is no queue root.absent"));
  EXPECT_TRUE(Scheduler(config).Administers({.name = "ann"}, "root.ann"));
  EXPECT_FALSE(Scheduler(config).Administers({.name = "ann"}, "root.default"));
  settings.emplace_back("queue-mappings-override.enable", "true");
  EXPECT_EQ(Place(Must(Capacity(settings)), loader, "ann"), "root.etl");
}

TEST(SchedulerFilesTest, FairPlacementRules) {
  const User user{.name = "j.doe", .groups = {"eng", "ops"}};
  const auto under = [&](const std::string& rules, const std::string& requested = "default") {
    return Place(Must(Fair("<queue name='root'><queue name='dev'><queue name='eng'/></queue><queue "
                           "name='ops'/></queue>"
                           "<queuePlacementPolicy>" +
                           rules + "</queuePlacementPolicy>")),
                 user, requested);
  };
  EXPECT_EQ(Place(Must(Fair("")), user), "root.j_dot_doe");
  EXPECT_EQ(Place(Must(Fair("")), {.name = "root"}), "root.root");
  EXPECT_EQ(Place(Must(Fair("", {{"yarn.scheduler.fair.user-as-default-queue", "false"}})), user),
            "root.default");
  const std::string strict =
      "<rule name='specified' create='false'/><rule name='primaryGroup' create='false'/>";
  EXPECT_EQ(under(strict + "<rule name='default' queue='dev.eng'/>", "new"), "root.dev.eng");
  EXPECT_EQ(under(strict + "<rule name='reject'/>", "ops"), "root.ops");
  EXPECT_THAT(under(strict + "<rule name='reject'/><rule name='user'/>"), HasSubstr("no queue"));
  EXPECT_THAT(under(strict, "dev"), HasSubstr("only holds other queues"));
  EXPECT_THAT(under("<rule name='default' queue='dev'/>"), HasSubstr("only holds other queues"));
  EXPECT_EQ(under("<rule name='specified'/>", "dev.new"), "root.dev.new");
  EXPECT_EQ(under("<rule name='primaryGroup'/>"), "root.eng");
  EXPECT_EQ(under("<rule name='secondaryGroupExistingQueue'/>"), "root.ops");
  EXPECT_EQ(under("<rule name='nestedUserQueue'><rule name='primaryGroup'/></rule>"),
            "root.eng.j_dot_doe");
}

}  // namespace
}  // namespace tusk::resourcemanager
