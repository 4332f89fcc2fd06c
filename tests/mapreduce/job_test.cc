#include "mrapp/job.h"

#include "tests/support/testing.h"

namespace tusk::mrapp {
namespace {

using mapreduce::TaskKind;
using test::FailsWith;
using testing::AllOf;
using testing::HasSubstr;

// Tasks are written "m0" and "r1".
class JobTest : public testing::Test {
 protected:
  void Begin(int maps, int reduces) {
    for (int i = 0; i < maps; ++i)
      plan_.add_splits()->add_ranges()->set_uri(fmt::format("/in/{}", i));
    plan_.mutable_spec()->set_reduces(reduces);
    job_.emplace(plan_, Job::Options{.number = "1_0001", .max_map_failures = 2});
  }

  void Allocate(const std::string& task, const std::string& host) {
    containers_[task] = {.number = ++last_container_};
    job_->OnAllocated({task[0] == 'm' ? TaskKind::kMap : TaskKind::kReduce, task[1] - '0'},
                      {.id = containers_[task], .node = {host, 1}});
    attempts_[task] = std::get<Launch>(job_->TakeCommands().at(0)).attempt;
  }
  pb::TaskSpec Start(const std::string& task, const std::string& host = "a") {
    Allocate(task, host);
    job_->OnStarted(attempts_[task], pb::ShuffleEndpoint());
    return test::Must(job_->OnGetTask(attempts_[task]));
  }
  absl::Status Report(const std::string& task, pb::TaskReport::State state, int unreadable = -1) {
    pb::TaskReport report;
    report.set_attempt(attempts_[task]);
    report.set_state(state);
    report.set_error("it broke");
    if (task[0] == 'r' || plan_.spec().reduces() == 0) report.add_files("part");
    if (unreadable >= 0) report.set_unreadable_map(unreadable);
    mapreduce::Counters counters;
    counters.Add(mapreduce::counter::kMapInputRecords, task[0] == 'm' ? 10 : 0);
    *report.mutable_counters() = counters.ToProto();
    return job_->OnReport(report);
  }
  void Complete(const std::string& task, const std::string& host = "a") {
    Start(task, host);
    test::Must(Report(task, pb::TaskReport::SUCCEEDED));
  }

  std::string Commands() {
    std::vector<std::string> words;
    const auto add = [&](std::string_view verb, const auto* command) {
      if (command == nullptr) return;
      words.push_back(fmt::format("{} {}{}", verb, command->task.letter(), command->task.index));
    };
    for (const Command& command : job_->TakeCommands()) {
      add("ask", std::get_if<RequestContainer>(&command));
      add("withdraw", std::get_if<WithdrawRequest>(&command));
      add("commit", std::get_if<CommitTask>(&command));
      if (std::holds_alternative<CommitJob>(command)) words.emplace_back("commit job");
      if (const auto* fail = std::get_if<FailJob>(&command)) words.push_back(fail->reason);
    }
    return fmt::to_string(fmt::join(words, ", "));
  }

  pb::JobPlan plan_;
  std::optional<Job> job_;
  std::map<std::string, std::string> attempts_;
  std::map<std::string, yarn::ContainerId> containers_;
  int64_t last_container_ = 0;
};

TEST_F(JobTest, ReducesFollowMapsAndTheJobCommitsLast) {
  Begin(2, 1);
  EXPECT_EQ(Commands(), "ask m0, ask m1");
  Complete("m1", "b");
  EXPECT_EQ(Commands(), "");
  Complete("m0");
  EXPECT_EQ(Commands(), "ask r0");
  EXPECT_EQ(Start("r0").map_outputs(1).attempt(), "attempt_1_0001_m_000001_0");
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
  EXPECT_EQ(Commands(), "ask m0");
  Start("m0");
  job_->OnContainerExit({.id = containers_["m0"], .status = yarn::kExitAborted});
  EXPECT_EQ(Commands(), "ask m0");
  EXPECT_THAT(Report("m0", pb::TaskReport::SUCCEEDED), FailsWith(ErrorKind::kAttemptNotFound, ""));
  Start("m0");
  ASSERT_OK(Report("m0", pb::TaskReport::FAILED));
  job_->OnContainerExit({.id = containers_["m0"], .status = 1});
  EXPECT_EQ(Commands(), "ask m0");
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
  EXPECT_EQ(Commands(), "withdraw r0, ask m1");
  Complete("m1", "a");
  EXPECT_EQ(Commands(), "ask r0");
  EXPECT_EQ(job_->TotalCounters().Get(mapreduce::counter::kMapInputRecords), 20);
}

TEST_F(JobTest, UnreadableOutputIsMadeAgainOnceHoweverManyReducesComplain) {
  Begin(3, 2);
  Commands();
  Complete("m0", "a");
  Complete("m1", "b");
  Complete("m2", "b");
  Commands();
  Start("r0");
  Start("r1");
  ASSERT_OK(Report("r0", pb::TaskReport::FAILED, /*unreadable=*/2));
  EXPECT_EQ(Commands(), "ask m2, ask m1");
  Complete("m1");
  Complete("m2");
  EXPECT_EQ(Commands(), "ask r0");
  ASSERT_OK(Report("r1", pb::TaskReport::FAILED, /*unreadable=*/2));
  EXPECT_EQ(Commands(), "ask r1");
}

}  // namespace
}  // namespace tusk::mrapp
