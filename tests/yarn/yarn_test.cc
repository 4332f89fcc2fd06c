#include "tests/support/testing.h"
#include "yarn/launch_context.h"
#include "yarn/local_resources.h"
#include "yarn/records.h"

namespace tusk::yarn {
namespace {

using test::FailsWith;
using test::Must;

TEST(RecordsTest, IdsHaveHadoopsTextForms) {
  const ContainerId id{{{1700000000000, 7}, 2}, 45};
  EXPECT_EQ(id.application().ToString(), "application_1700000000000_0007");
  EXPECT_EQ(id.attempt.ToString(), "appattempt_1700000000000_0007_000002");
  EXPECT_EQ(id.ToString(), "container_1700000000000_0007_02_000045");
}

TEST(RecordsTest, IdsWiderThanTheirPaddingSurviveTextAndProto) {
  const ContainerId id{{{1700000000000, 123456}, 100}, int64_t{1} << 39};
  EXPECT_EQ(Must(ParseContainerId(id.ToString())), id);
  EXPECT_EQ(Must(ParseApplicationId(id.application().ToString())), id.application());
  EXPECT_EQ(FromProto(ToProto(id)), id);
}

TEST(RecordsTest, RefusesMalformedIds) {
  for (const char* text : {"", "application_1", "application_1_2_3", "job_1_2", "application_1_x",
                           "application_1_-2", "application_1_4294967297"}) {
    EXPECT_THAT(ParseApplicationId(text), FailsWith(ErrorKind::kInvalidArgument, "write one like"))
        << text;
  }
}

TEST(LaunchContextTest, ExpandsEachMarkerOnceAndLeavesOtherText) {
  const Environment environment = {{"A", "{{B}}"}, {"B", "b"}, {"LOG_DIRS", "/logs"}};
  EXPECT_EQ(ExpandVariables("{{A}}<CPS>{{B}}/{{UNSET}}<LOG_DIR>", environment), "{{B}}:b//logs");
  EXPECT_EQ(ExpandVariables("awk '{{print $1}}' {{{B}} <in {{", environment),
            "awk '{{print $1}}' {b <in {{");
}

TEST(LaunchContextTest, RefusesNamesThatLeaveTheirFolder) {
  pb::ContainerLaunchContext context;
  EXPECT_THAT(CheckLaunchContext(context, "ann"), FailsWith(ErrorKind::kInvalidArgument, "argv"));
  context.add_argv("true");
  EXPECT_OK(CheckLaunchContext(context, "ann"));
  for (const char* name : {"", "..", "a/b"}) {
    EXPECT_THAT(CheckLaunchContext(context, name), FailsWith(ErrorKind::kInvalidArgument, "user"));
    pb::ContainerLaunchContext with_file = context;
    (*with_file.mutable_local_resources())[name] = InlineResource("");
    EXPECT_THAT(CheckLaunchContext(with_file, "ann"),
                FailsWith(ErrorKind::kInvalidArgument, "plain file name"));
  }
  (*context.mutable_local_resources())["job"].set_sha256("../job");
  EXPECT_THAT(CheckLaunchContext(context, "ann"), FailsWith(ErrorKind::kInvalidArgument, "hex"));
}

TEST(LocalResourcesTest, HashesAsSha256AndNamesFilesByUri) {
  const test::TempDir folder;
  test::WriteFile(folder / "abc", "abc");
  fs::FileSystems file_systems{Configuration()};
  const fs::Location file = Must(file_systems.Resolve(folder / "abc"));
  EXPECT_EQ(Must(ReadAndHash(*Must(file.fs->Open(file.path)))),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(UriOf(Must(FileResource(file)).resource()), file.Uri());
  EXPECT_THAT(FileResource({file.fs, folder.path()}), FailsWith(ErrorKind::kIsDirectory, "folder"));
}

}  // namespace
}  // namespace tusk::yarn
