#include "nodemanager/container_table.h"

#include "tests/support/testing.h"

namespace tusk::nodemanager {
namespace {

using test::FailsWith;
using test::Must;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr ApplicationId kApp{1, 1};
constexpr ContainerId kFirst{{kApp, 1}, 2};
constexpr ContainerId kSecond{{kApp, 1}, 3};

class ContainerTableTest : public testing::Test {
 protected:
  ContainerTableTest() { table_.Register(1); }

  absl::StatusOr<bool> Admit(const ContainerId& id, uint64_t session = 1) {
    pb::ContainerGrant grant;
    *grant.mutable_id() = ToProto(id);
    grant.set_user("ann");
    grant.set_grant_key(session);
    return table_.Admit(grant);
  }

  ContainerTable table_;
};

TEST_F(ContainerTableTest, RunsAndReportsAContainerOnce) {
  EXPECT_TRUE(Must(Admit(kFirst)));
  EXPECT_FALSE(Must(Admit(kFirst)));
  EXPECT_THAT(table_.OnExited({kFirst}).report, SizeIs(1));
  EXPECT_FALSE(Must(Admit(kFirst)));
  EXPECT_THAT(table_.Stop({kFirst, yarn::kExitAborted}).report, IsEmpty());
}

TEST_F(ContainerTableTest, AStopThatOvertakesItsStartWins) {
  EXPECT_THAT(table_.Stop({kFirst, yarn::kExitAborted}).report, SizeIs(1));
  EXPECT_FALSE(Must(Admit(kFirst)));
  EXPECT_THAT(table_.FinishApplication(kApp, {}).clean_up, IsEmpty());
}

TEST_F(ContainerTableTest, ReportsTheFirstReasonToStopOnceTheProcessesHaveGone) {
  Must(Admit(kFirst));
  const Commands stop = table_.Stop({kFirst, yarn::kExitKilledByMaster});
  EXPECT_THAT(stop.kill, ElementsAre(kFirst));
  EXPECT_THAT(stop.report, IsEmpty());
  EXPECT_THAT(table_.Stop({kFirst, yarn::kExitAborted}).kill, IsEmpty());
  EXPECT_EQ(table_.OnExited({kFirst, 143}).report.at(0).status, yarn::kExitKilledByMaster);
}

TEST_F(ContainerTableTest, CleansUpAfterTheLastContainerAndRefusesLateStarts) {
  Must(Admit(kFirst));
  const Commands finish = table_.FinishApplication(kApp, {});
  EXPECT_THAT(finish.kill, ElementsAre(kFirst));
  EXPECT_THAT(finish.clean_up, IsEmpty());
  EXPECT_EQ(table_.OnExited({kFirst}).clean_up.at(0).user, "ann");
  EXPECT_THAT(Admit(kSecond), FailsWith(ErrorKind::kApplicationNotFound, "has ended"));
}

TEST_F(ContainerTableTest, ANewSessionVoidsOldGrantsButNotTheirApplication) {
  Must(Admit(kFirst));
  EXPECT_THAT(table_.EndSession().kill, ElementsAre(kFirst));
  const Commands exited = table_.OnExited({kFirst});
  EXPECT_THAT(exited.report, IsEmpty());
  EXPECT_THAT(exited.clean_up, SizeIs(1));
  table_.Register(2);
  EXPECT_THAT(Admit(kSecond, 1), FailsWith(ErrorKind::kInvalidToken, "ask for another"));
  EXPECT_TRUE(Must(Admit(kSecond, 2)));
}

}  // namespace
}  // namespace tusk::nodemanager
