// `tusk lzo-index`, `pack`, `unpack` and `fs -text`, on the local file system.
#include <csignal>

#include "io/avro/writer.h"
#include "io/sequence_file/writer.h"
#include "io/writable/scalars.h"
#include "tests/formats/scratch_shell.h"
#include "tests/io/has_lzo.h"

namespace tusk::io {
namespace {

using test::Must;
using testing::AllOf;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

class FormatCommandTest : public test::ScratchShellTest {
 protected:
  FormatCommandTest() {
    test::WriteFile(dir / "in/.empty", "");
    test::WriteFile(dir / "in/a b", "x");
    test::WriteFile(dir / "in/sub/\xff", test::SeededBytes(5000, 1));
  }

  fs::Location At(const std::string& name) const {
    return Must(fs::FileSystems(test::MakeConfiguration()).Resolve(dir / name));
  }

  void WritePack(const std::vector<std::string>& names) const {
    SequenceWriteOptions options;
    options.header.key_class = Text::kClassName;
    options.header.value_class = BytesWritable::kClassName;
    auto writer = Must(SequenceWriter::Create(At("p.seq"), options, {.overwrite = true}));
    for (const std::string& name : names) Must(writer.Append(Text{name}, BytesWritable{"x"}));
    Must(writer.Close());
  }

  static auto Warns(const std::string& out) {
    return FieldsAre(0, out, AllOf(HasSubstr("WARN"), HasSubstr("cut short")));
  }
};

TEST_F(FormatCommandTest, PacksAndUnpacksWithEachCompression) {
  for (const std::string type : {"NONE", "RECORD", "BLOCK"}) {
    EXPECT_THAT(Sh(fmt::format("tusk pack -D io.seqfile.compression.type={0} in {0}.seq && "
                               "tusk unpack {0}.seq {0} && diff -r in {0}",
                               type)),
                FieldsAre(0, AllOf(HasSubstr("Packed 3"), HasSubstr("Unpacked 3")), ""));
  }
  EXPECT_THAT(Sh("tusk pack 'in/a*' in/.empty in/p.seq >/dev/null && tusk fs -text in/p.seq"),
              Prints(".empty\t\na b\t78\n"));
}

TEST_F(FormatCommandTest, NeitherReplacesAnything) {
  WritePack({"a"});
  EXPECT_THAT(Sh("tusk pack in p.seq"), Fails("p.seq already exists"));
  EXPECT_THAT(Sh("tusk unpack p.seq in"), Fails("in already exists"));
  EXPECT_THAT(Sh("tusk fs -text p.seq && ls in"), Prints("a\t78\na b\nsub\n"));
}

TEST_F(FormatCommandTest, AFailedPackSaysWhyAndLeavesNothing) {
  test::WriteFile(dir / "other/sub", "a file where `in` has a folder");
  EXPECT_THAT(Sh("tusk pack in 'in/a b' p.seq"), Fails("both need the name a b"));
  EXPECT_THAT(Sh("tusk pack in other p.seq"), Fails("both need the name sub"));
  EXPECT_THAT(Sh("tusk pack -D tusk.io.seqfile.record.limit=4k in p.seq"),
              Fails("5010 bytes, over the limit of 4096"));
  EXPECT_THAT(Sh("tusk pack in absent p.seq"), Fails("absent does not exist"));
  EXPECT_THAT(Sh("mkdir other/none && tusk pack other/none p.seq"), Fails("no files"));
  EXPECT_THAT(Sh("ln -s absent in/z && tusk pack in p.seq"), Fails("in/z"));
  EXPECT_THAT(Sh("tusk pack in"), Fails("usage"));
  EXPECT_THAT(Names(), ElementsAre("in", "other"));
}

TEST_F(FormatCommandTest, AnInterruptedPackLeavesNothing) {
  // The first pipe shows that `pack` has begun, and the second holds it until the signal is sent.
  EXPECT_THAT(Sh("mkfifo in/p1 in/p2 && { tusk pack in p.seq & "
                 ": >in/p1; kill $!; exec 3<>in/p2; wait $!; }"),
              FieldsAre(128 + SIGTERM, "", testing::_));
  EXPECT_THAT(Names(), ElementsAre("in"));
}

TEST_F(FormatCommandTest, UnpackRefusesNamesThatLeaveTheFolderOrClash) {
  for (const std::string& name : std::vector<std::string>{
           "../x", "b/../../x", dir / "x", "", ".", "..", "b/", "b//c", std::string("b\0c", 3)}) {
    WritePack({"a", name});
    EXPECT_THAT(Sh("tusk unpack p.seq out"), Fails("is not a plain path")) << name;
  }
  for (const auto& [first, second] : {std::pair("a", "a"), {"a", "a/b/c"}, {"a/b", "a"}}) {
    WritePack({first, second});
    EXPECT_THAT(Sh("tusk unpack p.seq out"), Fails("clashes")) << first << ' ' << second;
  }
  EXPECT_THAT(Names(), ElementsAre("in", "p.seq"));
  EXPECT_THAT(Sh("sequence_file n.seq && tusk unpack n.seq out"), Fails("not Text names"));
}

TEST_F(FormatCommandTest, ACutSequenceFileNeedsSalvage) {
  WritePack({"a", "b"});
  EXPECT_THAT(Sh("head -c -1 p.seq >cut.seq && tusk fs -text cut.seq"),
              Fails("-D tusk.io.salvage=true"));
  EXPECT_THAT(Sh("tusk unpack cut.seq out"), Fails("-D tusk.io.salvage=true"));
  EXPECT_THAT(Sh("tusk fs -D tusk.io.salvage=true -text cut.seq"), Warns("a\t78\n"));
  EXPECT_THAT(Sh("tusk unpack -D tusk.io.salvage=true cut.seq out >/dev/null && ls out"),
              Warns("a\n"));
}

TEST_F(FormatCommandTest, ACutAvroFileNeedsSalvageAndALargeBlockAHigherLimit) {
  const fs::Location place = At("a.avro");
  const auto file = Must(place.fs->Create(place.path, {}));
  const auto writer =
      Must(AvroWriter::Create(*file, place.path, Must(AvroSchema::Parse(R"("long")")), {}));
  for (int i = 0; i < 2000; ++i) Must(writer->AppendEncoded("\x02"));
  Must(writer->Close());
  EXPECT_THAT(Sh("tusk fs -D tusk.io.avro.block.limit=1k -text a.avro"),
              Fails("raise tusk.io.avro.block.limit"));
  EXPECT_THAT(Sh("head -c -2014 a.avro >cut && tusk fs -text cut"), Fails("tusk.io.salvage=true"));
  EXPECT_THAT(Sh("tusk fs -D tusk.io.salvage=true -text cut"), Warns("1\n1\n"));
}

TEST_F(FormatCommandTest, IndexesLzoFilesInFoldersAndGlobsAndGoesOnAfterADamagedOne) {
  if (!test::HasLzo()) GTEST_SKIP();
  EXPECT_THAT(Sh("tusk lzo-index in"), Fails("no .lzo file"));
  EXPECT_THAT(Sh("seq 99999 | lzop >in/sub/b.lzo && tusk lzo-index in"),
              Prints(fmt::format("Indexed {}: 3 block(s)\n", dir / "in/sub/b.lzo")));
  EXPECT_THAT(Sh("head -c 999 in/sub/b.lzo >in/sub/a.lzo && echo x | lzop >in/sub/b.lzo && "
                 "tusk lzo-index 'in/sub/*'"),
              Fails("a.lzo: the lzop data is cut short at byte 999"));
  EXPECT_THAT(Sh("wc -c in/sub/*.index"), Prints("8 in/sub/b.lzo.index\n"));
}

TEST_F(FormatCommandTest, TextReadsEveryGzipMemberWhenOneEndsOnABufferBoundary) {
  // A name in the header pads the first member to a multiple of any likely buffer.
  std::string first;
  Must(Must(CodecNamed("gzip"))->Compress("one\n", first));
  first[3] |= 0x08;
  first.insert(10, std::string(kMiB - first.size() - 1, 'n') + '\0');
  test::WriteFile(dir / "a.gz", first);
  EXPECT_THAT(Sh("(gzip </dev/null; echo three | gzip) >>a.gz && tusk fs -text a.gz"),
              Prints("one\nthree\n"));
}

TEST_F(FormatCommandTest, TextNamesACutSnappyFileAndReadsPastAnEmptyLz4Stream) {
  EXPECT_THAT(Sh("seq 999 | compress_stream snappy | head -c -9 >a.snappy; tusk fs -text a.snappy"),
              Fails("`a.snappy': the compressed data is cut short"));
  EXPECT_THAT(Sh("(compress_stream lz4 </dev/null; echo two | compress_stream lz4; "
                 "echo three | lz4) >a.lz4 && tusk fs -text a.lz4"),
              Prints("two\nthree\n"));
}

}  // namespace
}  // namespace tusk::io
