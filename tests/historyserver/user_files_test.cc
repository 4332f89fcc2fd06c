#include "historyserver/user_files.h"

#include "tests/support/testing.h"

namespace tusk::historyserver {
namespace {

namespace stdfs = std::filesystem;

void Age(const stdfs::path& path, int days) {
  stdfs::last_write_time(path, stdfs::file_time_type::clock::now() - days * 24h);
}

TEST(UserFilesTest, CollectedLogsGoByAgeAndThenOldestFirstBySize) {
  const test::TempDir root;
  const auto add = [&](const char* user, int days, int bytes) {
    const stdfs::path folder = root / fmt::format("{}/tusk-logs/application_1_{}", user, days);
    test::WriteFile(folder / "node", std::string(bytes, 'x'));
    Age(folder, days);
    return folder;
  };
  const auto trim = [&](const char* max_bytes) {
    EXPECT_OK(TrimCollectedLogs(
        test::MakeConfiguration({{"yarn.nodemanager.remote-app-log-dir", root.path()},
                                 {"tusk.log-aggregation.max.bytes", max_bytes}}),
        RealClock().WallMillis()));
  };
  const std::vector<stdfs::path> folders = {add("ann", 1, 5000), add("bob", 2, 1000),
                                            add("ann", 3, 1000), add("bob", 8, 1)};
  const auto kept = [&] {
    std::string marks;
    for (const stdfs::path& folder : folders) marks += stdfs::exists(folder) ? 'y' : 'n';
    return marks;
  };
  trim("1m");
  EXPECT_EQ(kept(), "yyyn");
  trim("1500");
  EXPECT_EQ(kept(), "nynn");
}

TEST(UserFilesTest, ShippedFilesGoAfterAWeekUnused) {
  const test::TempDir homes;
  for (const auto& [name, days] : {std::pair("shipped/old", 8), {"shipped/new", 6}, {"other", 8}}) {
    test::WriteFile(homes / "ann/.tusk/" + name, "x");
    Age(homes / "ann/.tusk/" + name, days);
  }
  EXPECT_OK(TrimShippedFiles(test::MakeConfiguration(), homes.path(), RealClock().WallMillis()));
  EXPECT_FALSE(stdfs::exists(homes / "ann/.tusk/shipped/old"));
  EXPECT_TRUE(stdfs::exists(homes / "ann/.tusk/shipped/new"));
  EXPECT_TRUE(stdfs::exists(homes / "ann/.tusk/other"));
}

}  // namespace
}  // namespace tusk::historyserver
