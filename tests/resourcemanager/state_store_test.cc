#include "resourcemanager/state_store.h"

#include <future>

#include "tests/support/testing.h"

namespace tusk::resourcemanager {
namespace {

using test::Must;

pb::ResourceManagerEdit Stored(int number, const std::string& name = "") {
  pb::ResourceManagerEdit edit;
  edit.mutable_application()->mutable_report()->mutable_application_id()->set_id(number);
  if (!name.empty()) edit.mutable_application()->mutable_context()->set_application_name(name);
  return edit;
}

TEST(StateStoreTest, GivesBackWhatWasCommittedThroughSnapshotsAndReopenings) {
  const test::TempDir dir;
  for (int run = 1; run <= 3; ++run) {
    StoredState state;
    const auto store =
        Must(StateStore::Open(RealDisk(), dir / "state", state, /*snapshot_bytes=*/300));
    EXPECT_EQ(store->epoch(), run);
    ASSERT_EQ(state.applications.size(), 25 * (run - 1));
    for (const auto& [id, stored] : state.applications) {
      EXPECT_EQ(stored.context().application_name(), std::to_string(id.number));
    }
    for (int number = 50 * run; number < 50 * (run + 1); ++number) {
      StateStore::Edits edits = {Stored(number, std::to_string(number)), Stored(number)};
      if (number % 2 == 1) edits.emplace_back().mutable_forgotten_application()->set_id(number - 1);
      for (const auto& edit : edits) state.Apply(edit);
      store->Append(edits, [&] {
        StateStore::Edits whole;
        for (const auto& [id, stored] : state.applications)
          *whole.emplace_back().mutable_application() = stored;
        return whole;
      });
    }
    std::promise<absl::Status> committed;
    store->WhenCommitted([&](const absl::Status& status) { committed.set_value(status); });
    ASSERT_OK(committed.get_future().get());
    ASSERT_TRUE(test::Eventually([&] {
      return std::ranges::any_of(
          Must(RealDisk().List(dir / "state/applications")),
          [](const DirectoryEntry& entry) { return entry.name.starts_with("snapshot"); });
    }));
  }
}

TEST(StateStoreTest, RefusesAFolderThatHoldsSomethingElse) {
  const test::TempDir dir;
  test::WriteFile(dir / "precious", "x");
  StoredState state;
  EXPECT_FALSE(StateStore::Open(RealDisk(), dir.path(), state).ok());
  EXPECT_THAT(Must(RealDisk().List(dir.path())), testing::SizeIs(1));
}

}  // namespace
}  // namespace tusk::resourcemanager
