#include <malloc.h>

#include <random>

#include "journal/local_journal.h"
#include "namenode/loading.h"
#include "tests/namenode/namesystem_fixture.h"
#include "tests/support/power_loss_disk.h"

namespace tusk::namenode {
namespace {

using test::FailsWith;
using test::Must;
using testing::ElementsAre;
using testing::IsEmpty;

class NamespaceTest : public NamesystemTest {
 protected:
  bool Rename(const std::string& from, const std::string& to) {
    return Must(Do(&Namesystem::Rename, fmt::format("from: '{}' to: '{}'", from, to))).result();
  }
  absl::Status Rename2(const std::string& from, const std::string& to, bool overwrite) {
    return Do(&Namesystem::Rename2,
              fmt::format("from: '{}' to: '{}' overwrite: {}", from, to, overwrite))
        .status();
  }
  pb::HdfsFileStatus Stat(const std::string& path) {
    return Must(Do(&Namesystem::GetFileInfo, fmt::format("path: '{}'", path))).status();
  }
  // Makes one call that may well be refused.
  void DoSomething(std::mt19937& random);
  // Concatenates, truncates and appends to files beside `path`.
  void ChangeContents(const std::string& path, std::mt19937& random);

 private:
  std::vector<std::pair<int64_t, std::optional<pb::ExtendedBlock>>> writers_;
};

TEST_F(NamespaceTest, RefusesBadPaths) {
  std::string deep;
  for (int i = 0; i < 1000; ++i) deep += "/d";
  for (const std::string& path : std::vector<std::string>{
           "", "a", "//", "/a//b", "/a/./b", "/a/..", "/a:b", "/\xff", "/\xc3", "/\xc0\xaf",
           "/\xed\xa0\x80", deep + "/d", std::string(8001, '/')}) {
    EXPECT_THAT(Mkdirs(path), FailsWith(ErrorKind::kInvalidPath, "path")) << path;
  }
  EXPECT_THAT(Mkdirs("/" + std::string(256, 'n')),
              FailsWith(ErrorKind::kPathComponentTooLong, "the limit is 255"));
  EXPECT_THAT(log_, IsEmpty());
  EXPECT_OK(Mkdirs(deep));
  EXPECT_OK(Mkdirs("/" + std::string(255, 'n') + "/a b+%2F;#\U0001F418/"));
}

TEST_F(NamespaceTest, ListsInPagesInTheOrderOfSignedBytes) {
  Restart({{"dfs.ls.limit", "2"}});
  for (const char* name : {"b", "ü", "a", "ab", "Z"}) ASSERT_OK(Create(fmt::format("/d/{}", name)));
  EXPECT_THAT(List("/d"), ElementsAre("ü", "Z", "a", "ab", "b"));
  EXPECT_EQ(Must(Do(&Namesystem::GetListing, "path: '/d'")).listing().remaining(), 3);
  EXPECT_THAT(List("/d/a"), ElementsAre(""));
  EXPECT_FALSE(Must(Do(&Namesystem::GetListing, "path: '/missing'")).has_listing());
  EXPECT_FALSE(Exists("/d/a/below"));
}

TEST_F(NamespaceTest, MakesParentsOnlyWhenAskedAndPossible) {
  EXPECT_THAT(Create("/a/b/f", "create_parent: false"), FailsWith(ErrorKind::kNotFound, "parent"));
  ASSERT_OK(Do(&Namesystem::Mkdirs, "path: '/a/b' permission {mode: 0444} create_parent: true"));
  EXPECT_EQ(Stat("/a").permission().mode(), 0744);
  EXPECT_EQ(Stat("/a/b").permission().mode(), 0444);
  EXPECT_EQ(Stat("/a/b").owner(), "alice");
  EXPECT_EQ(Stat("/a/b").group(), "staff");
  ASSERT_OK(Create("/a/f"));
  EXPECT_THAT(Mkdirs("/a/f"), FailsWith(ErrorKind::kAlreadyExists, "/a/f"));
  EXPECT_THAT(Mkdirs("/a/f/g/h"), FailsWith(ErrorKind::kNotDirectory, "/a/f (is not"));
  EXPECT_THAT(Create("/a", "flags: 3"), FailsWith(ErrorKind::kAlreadyExists, "directory"));
  EXPECT_THAT(Create("/g", "block_size: 512"), FailsWith(ErrorKind::kIo, "min-block-size"));
  EXPECT_THAT(Create("/g", "replication: 0"), FailsWith(ErrorKind::kIo, "replication"));
}

TEST_F(NamespaceTest, RenameMovesIntoFoldersAndRefusesWithFalse) {
  ASSERT_OK(Create("/a/f"));
  ASSERT_OK(Create("/b/g"));
  EXPECT_FALSE(Rename("/missing", "/x"));
  EXPECT_FALSE(Rename("/a/f", "/missing/f"));
  EXPECT_FALSE(Rename("/a/f", "/b/g"));
  EXPECT_FALSE(Rename("/a", "/a/inside"));
  EXPECT_FALSE(Rename("/", "/b"));
  EXPECT_TRUE(Rename("/a/f", "/a"));
  EXPECT_TRUE(Rename("/a", "/b"));
  EXPECT_TRUE(Rename("/b/a/f", "/"));
  EXPECT_THAT(List("/"), ElementsAre("b", "f"));
  EXPECT_THAT(List("/b"), ElementsAre("a", "g"));
}

TEST_F(NamespaceTest, Rename2ReplacesOnlyLikeWithLike) {
  const int64_t file = Must(Create("/a/f"));
  ASSERT_OK(Create("/b/g"));
  ASSERT_OK(Mkdirs("/empty"));
  EXPECT_THAT(Rename2("/a", "/empty", false), FailsWith(ErrorKind::kAlreadyExists, "/empty"));
  EXPECT_THAT(Rename2("/a", "/a", true), FailsWith(ErrorKind::kAlreadyExists, "/a"));
  EXPECT_THAT(Rename2("/a", "/b", true), FailsWith(ErrorKind::kDirectoryNotEmpty, "/b"));
  EXPECT_THAT(Rename2("/a", "/", true), FailsWith(ErrorKind::kDirectoryNotEmpty, "/"));
  EXPECT_THAT(Rename2("/a/f", "/empty", true), FailsWith(ErrorKind::kIo, "directory"));
  EXPECT_THAT(Rename2("/", "/x", true), FailsWith(ErrorKind::kIo, "into itself"));
  ASSERT_OK(Rename2("/a/f", "/b/g", true));
  ASSERT_OK(Rename2("/b", "/empty", true));
  EXPECT_EQ(Stat("/empty/g").file_id(), file);
  EXPECT_THAT(List("/"), ElementsAre("a", "empty"));
}

TEST_F(NamespaceTest, DeleteSparesTheRootAndFullFolders) {
  ASSERT_OK(Create("/a/f"));
  EXPECT_THAT(Do(&Namesystem::Delete, "path: '/a'"),
              FailsWith(ErrorKind::kDirectoryNotEmpty, "/a"));
  EXPECT_FALSE(Must(Delete("/")));
  EXPECT_FALSE(Must(Delete("/missing")));
  EXPECT_TRUE(Must(Delete("/a")));
  EXPECT_THAT(List("/"), IsEmpty());
}

TEST_F(NamespaceTest, ChangesOnlyTheAttributesGiven) {
  ASSERT_OK(Create("/f"));
  ASSERT_OK(Create("/other"));
  ASSERT_OK(Do(&Namesystem::SetOwner, "path: '/f' group: 'team'"));
  ASSERT_OK(Do(&Namesystem::SetPermission, "path: '/f' permission {mode: 01600}"));
  ASSERT_OK(Do(&Namesystem::SetTimes, "path: '/f' modified_millis: 5 accessed_millis: -1"));
  EXPECT_TRUE(Must(Do(&Namesystem::SetReplication, "path: '/f' replication: 5")).result());
  EXPECT_FALSE(Must(Do(&Namesystem::SetReplication, "path: '/' replication: 5")).result());
  Restart();
  const pb::HdfsFileStatus status = Stat("/f");
  EXPECT_EQ(status.owner() + ":" + status.group(), "alice:team");
  EXPECT_EQ(status.permission().mode(), 01600);
  EXPECT_EQ(status.modified_millis(), 5);
  EXPECT_EQ(status.accessed_millis(), clock_.WallMillis());
  EXPECT_EQ(status.replication(), 5);
  EXPECT_EQ(Stat("/other").replication(), 3);
}

TEST_F(NamespaceTest, RetriedCallsTakeEffectOnceEvenAfterARestart) {
  const int64_t file = Must(Create("/f"));
  ASSERT_OK(Mkdirs("/a"));
  ASSERT_TRUE(Rename("/a", "/b"));
  ASSERT_TRUE(Must(Delete("/b")));
  ASSERT_OK(Mkdirs("/b"));
  Advance(9min);
  Restart();
  const size_t edits = log_.size();
  Resend(1);
  EXPECT_EQ(Must(Create("/f")), file);
  Resend(3);
  EXPECT_TRUE(Rename("/a", "/b"));
  Resend(4);
  EXPECT_TRUE(Must(Delete("/b")));
  EXPECT_EQ(log_.size(), edits);

  Advance(7min);
  Resend(3);
  EXPECT_FALSE(Rename("/a", "/b"));
}

TEST_F(NamespaceTest, LargeDeleteVanishesAtOnceAndIsFreedInSlices) {
  StartNodes(1);
  const int64_t open = Must(Create("/big/0/open"));
  for (int i = 0; i < 3000; ++i) ASSERT_OK(Mkdirs(fmt::format("/big/{}/{}", 1 + i % 7, i)));
  ASSERT_TRUE(Must(Delete("/big")));
  EXPECT_FALSE(Exists("/big"));
  ASSERT_TRUE(namesystem_->has_work());
  EXPECT_THAT(AddBlock(open), FailsWith(ErrorKind::kNotFound, "removed"));
  FinishWork();
  EXPECT_EQ(namesystem_->metadata().tree().size(), 1);
  EXPECT_THAT(namesystem_->metadata().open_files(), IsEmpty());
}

TEST_F(NamespaceTest, SummaryGoesOnAcrossChanges) {
  StartNodes(1);
  WriteFile("/top/a/gone");
  WriteFile("/top/b/f", {kBlockSize, 7});
  WriteFile("/top/c", {3});
  SummaryWalk walk = Must(namesystem_->StartSummary(user_, Parse<pb::PathRequest>("path: '/top'")));
  ASSERT_FALSE(walk.Advance(1));
  ASSERT_TRUE(Must(Delete("/top/a")));
  WriteFile("/elsewhere/in-the-freed-slots");
  while (!walk.Advance(1)) {
  }
  EXPECT_EQ(walk.result()->summary().files(), 2);
  EXPECT_EQ(walk.result()->summary().length(), kBlockSize + 10);
  EXPECT_EQ(walk.result()->summary().space_consumed(), 3 * (kBlockSize + 10));
}

void NamespaceTest::ChangeContents(const std::string& path, std::mt19937& random) {
  const std::string target = path + "t";
  const std::string source = path + "s";
  for (const std::string& name : {target, source}) {
    const auto file = Create(name, "flags: 3");
    const auto added = file.ok() ? AddBlock(*file) : file.status();
    if (!added.ok()) return;
    const pb::ExtendedBlock last = Finalize(*added, 100);
    ASSERT_TRUE(Must(Complete(*file, &last)));
  }
  Do(&Namesystem::Concat, fmt::format("target: '{}' sources: '{}'", target, source)).IgnoreError();
  const std::string file = fmt::format("path: '{}' client_name: 'writer' ", target);
  ASSERT_OK(Do(&Namesystem::Truncate, fmt::format("{} length: {}", file, random() % 3 * 50)));

  const auto appended = Do(&Namesystem::Append, file);
  if (!appended.ok() || !appended->has_block()) return;
  const std::string block = "block {" + appended->block().block().DebugString() + "} ";
  const auto stamped =
      Must(Do(&Namesystem::UpdateBlockForPipeline, "client_name: 'writer' " + block));
  ASSERT_OK(Do(&Namesystem::UpdatePipeline, "client_name: 'writer' old_" + block + "new_block {" +
                                                stamped.block().block().DebugString() + "}"));
  ASSERT_OK(Do(&Namesystem::Fsync, file + "last_block_length: 101"));
  if (random() % 2 == 0) Must(Do(&Namesystem::RecoverLease, file));
}

void NamespaceTest::DoSomething(std::mt19937& random) {
  const auto path = [&] {
    std::string text;
    for (int depth = 1 + random() % 3; depth > 0; --depth) {
      text += "/" + std::string(1 + random() % 3 * 4, 'n');
    }
    return text;
  };
  const auto kind = random() % 15;
  if (kind >= 12) return ChangeContents(path(), random);
  if (kind == 0) Mkdirs(path()).IgnoreError();
  if (kind == 1) Delete(path()).IgnoreError();
  if (kind == 2)
    Do(&Namesystem::Rename, fmt::format("from: '{}' to: '{}'", path(), path())).IgnoreError();
  if (kind == 3) Rename2(path(), path(), true).IgnoreError();
  if (kind == 4) {
    Do(&Namesystem::SetReplication, fmt::format("path: '{}' replication: 2", path())).IgnoreError();
  }
  if (kind == 4 && random() % 2 == 0) {
    Do(&Namesystem::SetQuota, fmt::format("path: '{}' name_quota: {} space_quota: {}", path(),
                                          2 + random() % 20, random() % 50 * kBlockSize))
        .IgnoreError();
  }
  if (kind == 5 || kind == 6) {
    if (const auto file = Create(path(), "flags: 3"); file.ok()) {
      writers_.emplace_back(*file, std::nullopt);
    }
  }
  if (kind < 7 || writers_.empty()) return;

  auto& [file, last] =
      writers_[writers_.size() - 1 - random() % std::min<size_t>(3, writers_.size())];
  if (kind == 7) return Complete(file, last ? &*last : nullptr).IgnoreError();
  const auto added = AddBlock(file, last ? &*last : nullptr);
  if (!added.ok()) return;
  if (kind == 8) {
    ASSERT_OK(
        Do(&Namesystem::AbandonBlock, fmt::format("client_name: 'writer' file_id: {} block {{{}}}",
                                                  file, added->block().DebugString())));
  } else {
    last = Finalize(*added, 1 + random() % 1000);
  }
}

TEST_F(NamespaceTest, ReplayAndImagesEqualTheLiveNamespace) {
  const test::TempDir dir;
  test::PowerLossDisk disk(dir.path());
  const auto log = Must(journal::MakeLocalJournal(disk, dir.path())->Create("log"));
  ASSERT_OK(log->WriteSnapshot(0, [&](const journal::RecordSink& sink) {
    return WriteImage(namesystem_->metadata(), sink);
  }));
  StartNodes(4);
  std::mt19937 random(1);
  for (int round = 0; round < 30; ++round) {
    for (int i = 0; i < 100; ++i) DoSomething(random);
    clock_.Advance(1min);
    for (int node = 1; node <= 4; ++node) Heartbeat(node);
    {
      const auto writer = Must(log->BecomeWriter());
      for (size_t i = log->committed(); i < log_.size(); ++i) writer->Append(log_[i]);
    }
    if (round % 3 == 2) Must(Checkpoint(*log, log_.size() - round % 2));
    const LoadedMetadata loaded = Must(LoadMetadata(*log, log_.size()));
    const Metadata& live = namesystem_->metadata();
    ASSERT_EQ(ImageOf(*loaded.metadata), ImageOf(live)) << round;
    ASSERT_EQ(loaded.metadata->tree().size(), live.tree().size());
    ASSERT_EQ(loaded.metadata->blocks().census().complete, live.blocks().census().complete);
    ASSERT_EQ(loaded.metadata->open_files().size(), live.open_files().size());
    // What is counted as it changes equals what is counted afresh from an image.
    const auto fresh =
        Must(ReadImage([&](const journal::RecordSink& sink) { return WriteImage(live, sink); }));
    ASSERT_TRUE(fresh->quotas().UsageOf(Tree::kRoot) == live.quotas().UsageOf(Tree::kRoot))
        << round;
  }
  EXPECT_GT(log_.size(), 1000);
}

TEST(MetadataTest, OneBlockFileTakesUnder150Bytes) {
  constexpr int kFiles = 128'000;
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const size_t before = allocated();
  Metadata metadata("root", "staff", 0);
  auto create = Parse<pb::NamespaceEdit>("create_file {make_parents: true replication: 3}");
  auto add = Parse<pb::NamespaceEdit>("write {step: ADD_BLOCK}");
  auto close = Parse<pb::NamespaceEdit>("write {step: CLOSE}");
  for (int i = 0; i < kFiles; ++i) {
    create.mutable_create_file()->set_path(fmt::format("/{}/{:024}", i / 1000, i));
    Must(metadata.Apply(create));
    add.mutable_write()->set_file_id(metadata.counters().inode_id);
    add.mutable_write()->set_block_id(metadata.counters().block_id + 1);
    Must(metadata.Apply(add));
    metadata.mutable_blocks().SetHolders(metadata.blocks().Find(add.write().block_id()), {1, 2, 3});
    close.mutable_write()->set_file_id(add.write().file_id());
    Must(metadata.Apply(close));
  }
  EXPECT_LT((allocated() - before) / kFiles, 150);
}

}  // namespace
}  // namespace tusk::namenode
