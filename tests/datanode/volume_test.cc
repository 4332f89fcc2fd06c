// Disks that fail, fill up, are replaced or are not mounted.

#include <map>

#include "tests/datanode/stores.h"

namespace tusk::datanode {
namespace {

namespace stdfs = std::filesystem;
using test::FailsWith;
using test::Must;
using testing::ElementsAre;
using testing::IsEmpty;

// The real disk, with mount tables, sizes and faults of the test's choosing.
class StagedDisk : public Disk {
 public:
  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) override {
    if (path == "/etc/fstab" || path == "/proc/self/mounts") {
      return real_.Open(tables_ / path.filename().native(), mode);
    }
    for (const auto& [root, error] : write_errors) {
      if (mode != OpenMode::kRead && path.native().starts_with(root)) {
        return MakeErrnoError(error, path.native());
      }
    }
    return real_.Open(path, mode);
  }
  absl::StatusOr<DiskSpace> Space(const Path& path) override {
    return DiskSpace{kGiB, available.contains(path) ? available[path] : kGiB};
  }
  absl::Status Rename(const Path& from, const Path& to) override { return real_.Rename(from, to); }
  absl::Status Remove(const Path& path) override { return real_.Remove(path); }
  absl::Status MakeDirectory(const Path& path, unsigned mode) override {
    return real_.MakeDirectory(path, mode);
  }
  absl::Status SyncDirectory(const Path& path) override { return real_.Stat(path).status(); }
  absl::StatusOr<std::vector<DirectoryEntry>> List(const Path& path) override {
    return real_.List(path);
  }
  absl::StatusOr<FileInfo> Stat(const Path& path) override { return real_.Stat(path); }

  void SetTable(const std::string& name, const std::string& mount_point) {
    test::WriteFile(tables_ / name,
                    fmt::format("# disks\n/dev/a / ext4\n/dev/b\t{} xfs defaults\n", mount_point));
  }

  std::map<std::string, int> write_errors;
  std::map<std::string, int64_t> available;

 private:
  Disk& real_ = RealDisk();
  test::TempDir tables_;
};

class VolumeTest : public testing::Test {
 protected:
  void Restart(int64_t reserved_bytes = 0) {
    store.reset();
    store = ReplicaStore::Load(Must(OpenStorage(disk, {a, b}, "cluster", "pool", reserved_bytes)),
                               {.on_change = [this](int64_t id) { changes.push_back(id); }});
  }
  // Block 1 goes to `a`, and block 2 to `b`.
  void StartWithTwoBlocks() {
    Restart();
    Must(Put(*store, 1, "one"));
    Must(Put(*store, 2, "two"));
    changes.clear();
  }
  void Inspect() {
    for (const auto& volume : store->volumes()) store->Inspect(*volume);
  }
  void ExpectWritesGoOnlyTo(const std::string& root) {
    for (int i = 0; i < 2; ++i) {
      ASSERT_OK(Put(*store, ++last_id, "new"));
      EXPECT_EQ(store->Find(last_id)->volume->root(), root);
    }
  }
  // Leaves an empty mount point.
  void Unmount() {
    stdfs::rename(b, dir / "unmounted");
    stdfs::create_directory(b);
    disk.SetTable("mounts", "/elsewhere");
  }

  const test::TempDir dir;
  const std::string a = dir / "a";
  const std::string b = dir / "b";
  StagedDisk disk;
  std::vector<int64_t> changes;
  int64_t last_id = 10;
  std::unique_ptr<ReplicaStore> store;
};

TEST_F(VolumeTest, ALostVolumeTakesOnlyItsOwnReplicasAndCanBeReplaced) {
  StartWithTwoBlocks();
  Must(Put(*store, 3, "three"));
  const auto writer = Must(store->Create(Block(4), kCrc32c));
  changes.clear();
  stdfs::remove_all(b);
  Inspect();
  Inspect();
  EXPECT_THAT(changes, ElementsAre(2, 4));
  EXPECT_THAT(store->Usage().failed_volumes(), ElementsAre(b));
  EXPECT_EQ(store->Usage().used(), 8);
  EXPECT_FALSE(Write(*writer, 0, "lost").ok());
  EXPECT_EQ(ContentsOf(*store, 1), "one");
  ExpectWritesGoOnlyTo(a);
  EXPECT_FALSE(stdfs::exists(b));

  stdfs::create_directory(b);
  Inspect();
  EXPECT_THAT(store->Usage().failed_volumes(), IsEmpty());
  disk.available[a] = 0;
  ExpectWritesGoOnlyTo(b);
}

TEST_F(VolumeTest, AVolumeThatCannotBeWrittenLeavesAndComesBackWithItsReplicas) {
  StartWithTwoBlocks();
  disk.write_errors[b] = EROFS;
  ExpectWritesGoOnlyTo(a);
  Inspect();
  Inspect();
  EXPECT_FALSE(store->Find(2));
  changes.clear();
  disk.write_errors.clear();
  Inspect();
  EXPECT_THAT(changes, ElementsAre(2));
  EXPECT_EQ(ContentsOf(*store, 2), "two");
}

TEST_F(VolumeTest, OfTwoLikeReplicasTheIntactOneIsKept) {
  StartWithTwoBlocks();
  stdfs::rename(b, dir / "away");
  Inspect();
  Must(Put(*store, 2, "two"));
  FlipByte(*store, 2, 0);
  stdfs::rename(dir / "away", b);
  Inspect();
  EXPECT_EQ(ContentsOf(*store, 2), "two");
  EXPECT_FALSE(stdfs::exists(a + "/blocks/00/blk_2"));
  EXPECT_EQ(store->Usage().used(), 6);
}

TEST_F(VolumeTest, StartsWithoutABadVolumeButNotWithoutAny) {
  StartWithTwoBlocks();
  for (const bool identity_exists : {true, false}) {
    test::WriteFile(a + "/identity", "rotten");
    if (!identity_exists) stdfs::remove(a + "/identity");
    Restart();
    EXPECT_THAT(store->Usage().failed_volumes(), ElementsAre(a));
    EXPECT_THAT(store->BlockIds(), ElementsAre(2));
  }
  store.reset();
  disk.write_errors[b] = EIO;
  EXPECT_THAT(OpenStore(disk, {a, b}), FailsWith(ErrorKind::kIo, "no folder"));
}

TEST_F(VolumeTest, NothingIsWrittenWhereADiskWasMounted) {
  disk.SetTable("mounts", b);
  StartWithTwoBlocks();
  Unmount();
  ExpectWritesGoOnlyTo(a);  // Before the loss is noticed.
  Inspect();
  Inspect();
  ExpectWritesGoOnlyTo(a);
  Restart();
  Inspect();
  ExpectWritesGoOnlyTo(a);
  EXPECT_TRUE(stdfs::is_empty(b));

  disk.SetTable("mounts", b);  // A new disk.
  Inspect();
  EXPECT_THAT(store->Usage().failed_volumes(), IsEmpty());
}

TEST_F(VolumeTest, NothingIsFormattedUnderAnEmptyMountPointOfFstab) {
  disk.SetTable("fstab", dir / "disk\\0401/");
  EXPECT_THAT(OpenStore(disk, {dir / "disk 1/tusk"}),
              FailsWith(ErrorKind::kNotFound, "nothing is mounted on " + dir / "disk 1"));
  EXPECT_FALSE(stdfs::exists(dir / "disk 1"));
  EXPECT_OK(OpenStore(disk, {dir / "disk 10/tusk"}));
  disk.SetTable("mounts", dir / "disk\\0401");
  EXPECT_OK(OpenStore(disk, {dir / "disk 1/tusk"}));
}

TEST_F(VolumeTest, AFullVolumeServesReadsAndDeletesAndLaterWrites) {
  StartWithTwoBlocks();
  disk.write_errors[b] = ENOSPC;
  ExpectWritesGoOnlyTo(a);
  Inspect();
  Restart();
  EXPECT_THAT(store->Usage().failed_volumes(), IsEmpty());
  EXPECT_EQ(ContentsOf(*store, 2), "two");
  EXPECT_OK(store->Delete(2));
  EXPECT_TRUE(stdfs::is_empty(b + "/blocks/00"));

  disk.write_errors = {{a, ENOSPC}};
  ExpectWritesGoOnlyTo(b);
}

TEST_F(VolumeTest, LeavesTheReservedSpaceFree) {
  Restart(/*reserved_bytes=*/100 * kMiB);
  disk.available = {{a, 101 * kMiB}, {b, 99 * kMiB}};
  EXPECT_EQ(store->Usage().capacity(), 924 * kMiB);
  EXPECT_EQ(store->Usage().remaining(), kMiB);
  ExpectWritesGoOnlyTo(a);
  pb::ExtendedBlock block = Block(1);
  block.set_num_bytes(kMiB + 1);
  EXPECT_THAT(store->Create(block, kCrc32c), FailsWith(ErrorKind::kNoSpace, "no volume has room"));
}

TEST_F(VolumeTest, NoRoomStaysHeldHoweverAWriteEnds) {
  Restart();
  const auto held = [&] {
    return store->volumes()[0]->held_bytes() + store->volumes()[1]->held_bytes();
  };
  for (int id = 0; id < 1000; ++id) {
    pb::ExtendedBlock block = Block(id);
    block.set_num_bytes(128 * kMiB);
    auto writer =
        Must(id % 4 == 0 ? store->CreateCopy(block, kCrc32c) : store->Create(block, kCrc32c));
    Must(Flush(*writer, "abandoned", 9));
    ASSERT_EQ(held(), 128 * kMiB - 9);
    if (id % 4 == 1) Must(store->Delete(id));
    if (id % 100 == 2) writer = Must(store->Reopen(block, {1002, 9, 9}));
    if (id % 100 == 3) Must(writer->Finalize());
  }
  EXPECT_EQ(held(), 0);
}

}  // namespace
}  // namespace tusk::datanode
