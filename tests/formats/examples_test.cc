// The programs in examples/formats.
#include "tests/formats/scratch_shell.h"

namespace tusk {
namespace {

using FormatExampleTest = test::ScratchShellTest;

TEST_F(FormatExampleTest, CompressesAStream) {
  EXPECT_THAT(Sh("seq 99999 >a && compress_stream gzip <a | gunzip | cmp - a"), Prints(""));
  EXPECT_THAT(Sh("compress_stream rar"), Fails("there is no codec rar"));
}

TEST_F(FormatExampleTest, DecompressesAFileByItsSuffix) {
  EXPECT_THAT(Sh("echo hi | bzip2 >a.bz2 && decompress_file a.bz2 && cat a"), Prints("hi\n"));
  EXPECT_THAT(Sh("head -c 20 a.bz2 >b.bz2 && decompress_file b.bz2"), Fails("cut short"));
  EXPECT_THAT(Names(), testing::ElementsAre("a", "a.bz2", "b.bz2"));
}

TEST_F(FormatExampleTest, ShowsASequenceFilesPositionsAndSyncPoints) {
  EXPECT_THAT(Sh("sequence_file a.seq | cut -f 1,2 | xargs"),
              Prints("[85] 1 [112] 2 [139] 3 [166*] 4 [214] 5 [242] 6 [270] 7 [298] 8 [326] 9 "
                     "From the first sync point after byte 100: "
                     "[166*] 4 [214] 5 [242] 6 [270] 7 [298] 8 [326] 9\n"));
}

}  // namespace
}  // namespace tusk
