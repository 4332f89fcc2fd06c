#include "mrapp/job.h"

#include "tests/support/testing.h"

namespace tusk::mrapp {
namespace {

namespace counter = mapreduce::counter;
using test::FailsWith;
using testing::AllOf;
using testing::HasSubstr;

// Tasks are written "m0" and "r1". A second attempt beside the first is "m0'".
class JobTest : public testing::Test {
 protected:
  void Begin(int maps, int reduces, const std::vector<pb::FinishedTask>& recovered = {}) {
    plan_.Clear();
    for (int i = 0; i < maps; ++i)
      plan_.add_splits()->add_ranges()->set_uri(fmt::format("/in/{}", i));
    plan_.mutable_spec()->set_reduces(reduces);
    job_.emplace(plan_, options_, recovered, now_);
  }

  void Allocate(const std::string& task, const std::string& host) {
    Take();
    containers_[task] = {.number = ++last_container_};
    job_->OnAllocated({task[0] == 'm' ? TaskKind::kMap : TaskKind::kReduce, task[1] - '0'},
                      {.id = containers_[task], .node = {host, 1}});
    attempts_[task] = std::get<Launch>(Take().at(0)).attempt;
  }
  void Start(const std::string& task, const std::string& host = "a") {
    Allocate(task, host);
    job_->OnStarted(attempts_[task], pb::ShuffleEndpoint());
    test::Must(job_->OnGetTask(attempts_[task]));
  }
  pb::TaskReport ReportOf(const std::string& task, pb::TaskReport::State state) {
    pb::TaskReport report;
    report.set_attempt(attempts_[task]);
    report.set_state(state);
    report.set_error("it broke");
    if (task[0] == 'r' || plan_.spec().reduces() == 0) report.add_files("part");
    mapreduce::Counters counters;
    counters.Add(counter::kMapInputRecords, task[0] == 'm' ? 10 : 0);
    *report.mutable_counters() = counters.ToProto();
    return report;
  }
  absl::Status Report(const std::string& task, pb::TaskReport::State state) {
    return job_->OnReport(ReportOf(task, state));
  }
  void Move(const std::string& task, float progress, bool has_moved = true,
            bool has_input = false) {
    pb::TaskReport report = ReportOf(task, pb::TaskReport::RUNNING);
    report.set_progress(progress);
    report.set_moved(has_moved);
    report.set_fetched_all(has_input);
    test::Must(job_->OnReport(report));
  }
  void Complete(const std::string& task, const std::string& host = "a") {
    Start(task, host);
    test::Must(Report(task, pb::TaskReport::SUCCEEDED));
  }
  // Each map that the reduce is told of, with its host. It may first complain of one.
  std::string Outputs(const std::string& reduce, const std::string& unreadable = "") {
    pb::GetMapOutputsRequest request;
    request.set_attempt(attempts_[reduce]);
    if (!unreadable.empty()) {
      request.mutable_unreadable()->set_map(unreadable[1] - '0');
      request.mutable_unreadable()->set_attempt(attempts_[unreadable]);
    }
    std::string text;
    const pb::MapOutputs outputs = test::Must(job_->OnGetMapOutputs(request));
    for (const auto& output : outputs.outputs()) {
      text += fmt::format("{}{} ", output.map(), output.location().host());
    }
    return text;
  }
  void Pass(Duration time) {
    job_->SetTime(now_ += time);
    job_->Tick();
  }

  std::vector<Command> Take() {
    std::vector<Command> commands = job_->TakeCommands();
    for (const Command& command : commands) {
      const auto add = [&](std::string_view verb, const auto* on) {
        if (on != nullptr)
          words_.push_back(fmt::format("{} {}{}", verb, on->task.letter(), on->task.index));
      };
      const auto* ask = std::get_if<RequestContainer>(&command);
      add("ask", ask);
      if (ask != nullptr && !ask->avoided_hosts.empty()) {
        words_.back() += fmt::format(" off {}", fmt::join(ask->avoided_hosts, " "));
      }
      add("withdraw", std::get_if<WithdrawRequest>(&command));
      add("stop", std::get_if<StopAttempt>(&command));
      if (const auto* commit = std::get_if<CommitTask>(&command)) {
        kept_.push_back(commit->kept);
        if (!commit->files.empty()) add("commit", commit);
      }
      if (std::holds_alternative<CommitJob>(command)) words_.emplace_back("commit job");
      if (const auto* abort = std::get_if<AbortJob>(&command)) words_.push_back(abort->reason);
    }
    return commands;
  }
  // Since the last call.
  std::string Commands() {
    Take();
    return fmt::to_string(fmt::join(std::exchange(words_, {}), ", "));
  }

  Job::Options options_{.number = "1_0001", .maps = {.max_failures = 2}, .timeout = 60s};
  MonoTime now_;
  pb::JobPlan plan_;
  std::optional<Job> job_;
  std::vector<std::string> words_;
  std::vector<pb::FinishedTask> kept_;
  std::map<std::string, std::string> attempts_;
  std::map<std::string, yarn::ContainerId> containers_;
  int64_t last_container_ = 0;
};

TEST_F(JobTest, ReducesStartOnceEveryMapHasRoomAndHearOfMapsAsTheyEnd) {
  Begin(3, 1);
  EXPECT_EQ(Commands(), "ask m0, ask m1, ask m2");
  Complete("m1", "b");
  Start("m0");
  EXPECT_EQ(Commands(), "");
  Start("m2");
  EXPECT_EQ(Commands(), "ask r0");
  Start("r0");
  EXPECT_EQ(Outputs("r0"), "1b ");
  for (const char* task : {"m2", "m0"}) ASSERT_OK(Report(task, pb::TaskReport::SUCCEEDED));
  EXPECT_EQ(Outputs("r0"), "1b 2a 0a ");
  ASSERT_OK(Report("r0", pb::TaskReport::SUCCEEDED));
  EXPECT_EQ(Commands(), "commit r0, commit job");
}

TEST_F(JobTest, WithoutInputOrReducesItCommitsAtOnce) {
  Begin(0, 0);
  EXPECT_EQ(Commands(), "commit job");
}

TEST_F(JobTest, SuccessAndExitMayComeBeforeTheNodeConfirmsTheStart) {
  Begin(1, 0);
  Commands();
  Allocate("m0", "a");
  ASSERT_OK(Report("m0", pb::TaskReport::SUCCEEDED));
  job_->OnContainerExit({.id = containers_["m0"]});
  EXPECT_EQ(Commands(), "");
  job_->OnStarted(attempts_["m0"], pb::ShuffleEndpoint());
  EXPECT_EQ(Commands(), "commit m0, commit job");
}

TEST_F(JobTest, OnlyATasksOwnFailuresCountTowardsItsLimit) {
  Begin(1, 0);
  Commands();
  Allocate("m0", "dead");
  job_->OnStarted(attempts_["m0"], Error(ErrorKind::kUnreachable, "refused"));
  EXPECT_EQ(Commands(), "ask m0 off dead");
  Start("m0");
  job_->OnContainerExit({.id = containers_["m0"], .status = yarn::kExitAborted});
  EXPECT_EQ(Commands(), "ask m0 off dead");
  EXPECT_THAT(Report("m0", pb::TaskReport::SUCCEEDED), FailsWith(ErrorKind::kAttemptNotFound, ""));
  Start("m0");
  ASSERT_OK(Report("m0", pb::TaskReport::FAILED));
  job_->OnContainerExit({.id = containers_["m0"], .status = 1});
  EXPECT_EQ(Commands(), "ask m0 off a dead");
  Pass(9s);
  EXPECT_EQ(Commands(), "");
  Pass(1s);
  EXPECT_EQ(Commands(), "withdraw m0, ask m0");
  Start("m0", "host-b");
  job_->OnContainerExit({.id = containers_["m0"], .status = 139, .diagnostics = "crashed"});
  EXPECT_THAT(Commands(), AllOf(HasSubstr("2 times"), HasSubstr("host-b"), HasSubstr("/in/0"),
                                HasSubstr("crashed")));
}

TEST_F(JobTest, ALostNodesMapsRunAgainAndAreCountedOnce) {
  Begin(2, 1);
  Commands();
  Complete("m0", "a");
  Complete("m1", "b");
  EXPECT_EQ(Commands(), "ask r0");
  job_->OnNodeLost({"b", 1});
  EXPECT_EQ(Commands(), "ask m1 off b, withdraw r0");
  Complete("m1", "a");
  EXPECT_EQ(Commands(), "ask r0");
  EXPECT_EQ(job_->TotalCounters().Get(counter::kMapInputRecords), 20);
}

TEST_F(JobTest, MapsDoNotRunAgainForReducesThatHaveTheirInput) {
  Begin(1, 1);
  Complete("m0", "b");
  Start("r0");
  Move("r0", 0.5, true, /*has_input=*/true);
  Commands();
  job_->OnNodeLost({"b", 1});
  EXPECT_EQ(Commands(), "");
}

TEST_F(JobTest, UnreadableOutputIsMadeAgainOnceHoweverManyReducesComplain) {
  Begin(3, 2);
  Complete("m0", "a");
  Complete("m1", "b");
  Complete("m2", "b");
  Start("r0");
  Start("r1");
  EXPECT_EQ(Outputs("r0"), "0a 1b 2b ");
  Commands();
  EXPECT_EQ(Outputs("r0", /*unreadable=*/"m2"), "0a ");
  EXPECT_EQ(Commands(), "ask m2 off b, ask m1 off b");
  attempts_["m2 before"] = attempts_["m2"];
  Complete("m1", "c");
  Complete("m2", "c");
  EXPECT_EQ(Outputs("r1", /*unreadable=*/"m2 before"), "0a 1c 2c ");
  EXPECT_EQ(Commands(), "");
}

TEST_F(JobTest, UnreadableOutputEndsTheJobOnlyIfItRecurs) {
  options_.maps.max_failures = 1;
  Begin(1, 1);
  Complete("m0", "a");
  Start("r0");
  Commands();
  Outputs("r0", /*unreadable=*/"m0");
  EXPECT_EQ(Commands(), "ask m0 off a");
  Complete("m0", "b");
  EXPECT_ANY_THROW(Outputs("r0", /*unreadable=*/"m0"));  // The reduce ends with the job.
  EXPECT_THAT(Commands(), HasSubstr("a task failed 2 times"));
}

TEST_F(JobTest, NodesThatStayUnreachableEndTheJob) {
  Begin(1, 0);
  for (int minute = 0; minute < 5; ++minute) {
    ASSERT_FALSE(job_->has_ended());
    Commands();
    Allocate("m0", "walled");
    job_->OnStarted(attempts_["m0"], Error(ErrorKind::kUnreachable, "no route"));
    Pass(1min);
  }
  EXPECT_THAT(Commands(), AllOf(HasSubstr("walled"), HasSubstr("no route")));
}

TEST_F(JobTest, AReduceMakesWayForALostMapAtNoCostToItsRetries) {
  options_.reduces.max_failures = 1;
  Begin(1, 2);
  Complete("m0", "b");
  Start("r0");
  Start("r1");
  job_->OnNodeLost({"b", 1});
  Commands();
  Pass(900ms);
  EXPECT_EQ(Commands(), "");
  Pass(100ms);
  EXPECT_EQ(Commands(), "stop r1");
  Complete("m0");
  EXPECT_EQ(Commands(), "ask r1");
  EXPECT_EQ(job_->TotalCounters().Get(counter::kFailedReduces), 0);
}

TEST_F(JobTest, AnAttemptThatShowsNoProgressTimesOut) {
  options_.maps.speculates = false;
  Begin(1, 0);
  Start("m0");
  Commands();
  Pass(59s);
  Move("m0", 0.1);
  Pass(59s);
  Move("m0", 0.1, /*has_moved=*/false);
  EXPECT_EQ(Commands(), "");
  Pass(1s);
  EXPECT_EQ(Commands(), "stop m0, ask m0 off a");
  EXPECT_THAT(job_->Progress().recent_failures(0), HasSubstr("mapreduce.task.timeout"));
}

TEST_F(JobTest, ASlowAttemptGetsABackupAndTheFirstToEndWins) {
  Begin(3, 0);
  for (const char* task : {"m0", "m1", "m2"}) Start(task);
  Pass(4s);
  ASSERT_OK(Report("m0", pb::TaskReport::SUCCEEDED));
  Move("m1", 0.6);
  Move("m2", 0.1);
  Commands();
  Pass(2s);
  EXPECT_EQ(Commands(), "ask m2 off a") << "m1 will end before a new attempt could";
  ASSERT_OK(Report("m1", pb::TaskReport::SUCCEEDED));
  Commands();
  Complete("m2'", "b");
  EXPECT_EQ(Commands(), "stop m2, commit m2, commit job");
  EXPECT_THAT(Report("m2", pb::TaskReport::SUCCEEDED), FailsWith(ErrorKind::kAttemptNotFound, ""));
  EXPECT_EQ(job_->TotalCounters().Get(counter::kMapInputRecords), 30);
}

TEST_F(JobTest, ASilentAttemptGetsABackupWhichIsWithdrawnIfItEnds) {
  Begin(1, 1);
  Start("m0");
  Commands();
  Pass(5s);
  EXPECT_EQ(Commands(), "ask m0 off a");
  ASSERT_OK(Report("m0", pb::TaskReport::SUCCEEDED));
  EXPECT_EQ(Commands(), "withdraw m0, ask r0");
}

TEST_F(JobTest, AShareOfMapsMayBeLeftOut) {
  options_.maps = {.max_failures = 1, .failed_tasks_percent = 25};
  Begin(4, 1);
  Complete("m0");
  for (const char* task : {"m1", "m2", "m3", "r0"}) Start(task);
  Commands();
  ASSERT_OK(Report("m1", pb::TaskReport::FAILED));
  EXPECT_EQ(Commands(), "");
  EXPECT_EQ(Outputs("r0"), "0a 1 ");
  ASSERT_OK(Report("m2", pb::TaskReport::FAILED));
  EXPECT_THAT(Commands(), HasSubstr("a task failed"));
}

TEST_F(JobTest, ALaterMasterLeavesOutTheMapThatAFinishedReduceLacks) {
  options_.maps = {.max_failures = 1, .failed_tasks_percent = 50};
  Begin(2, 2);
  Complete("m0");
  Start("m1");
  ASSERT_OK(Report("m1", pb::TaskReport::FAILED));
  Complete("r0");
  Commands();
  options_.master_attempt = 2;
  Begin(2, 2, kept_);
  ASSERT_EQ(Commands(), "ask r1");
  Start("r1");
  EXPECT_EQ(Outputs("r1"), "0a 1 ");
  EXPECT_EQ(job_->TotalCounters().Get(counter::kAbandonedMaps), 1);
}

TEST_F(JobTest, ALaterMasterRunsOnlyWhatWasNotFinished) {
  Begin(2, 2);
  Complete("m0", "a");
  Complete("m1", "b");
  Complete("r1");
  Commands();
  options_.master_attempt = 2;
  Begin(2, 2, kept_);
  EXPECT_EQ(Commands(), "ask r0");
  Start("r0");
  EXPECT_EQ(attempts_["r0"], "attempt_1_0001_r_000000_1000");
  EXPECT_EQ(Outputs("r0"), "0a 1b ");
  job_->OnNodeLost({"b", 1});
  EXPECT_EQ(Commands(), "ask m1 off b");
  EXPECT_EQ(job_->TotalCounters().Get(counter::kMapInputRecords), 20);
}

}  // namespace
}  // namespace tusk::mrapp
