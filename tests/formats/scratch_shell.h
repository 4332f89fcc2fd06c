#pragma once

#include <set>

#include "tests/support/test_cluster.h"

namespace tusk::test {

// Runs command lines in a scratch folder, with `tusk` and the example programs on the path.
class ScratchShellTest : public testing::Test {
 protected:
  CommandResult Sh(const std::string& line) const {
    return RunningCommand({"/bin/sh", "-c",
                           fmt::format("cd {0} && PATH={1}:{1}/../example-bin:$PATH && {2}",
                                       dir.path().native(),
                                       BuiltExecutable("tusk").parent_path().native(), line)})
        .Wait();
  }

  // Of the scratch folder's entries, without checksum files.
  std::set<std::string> Names() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(dir.path())) {
      if (entry.path().extension() != ".crc") names.insert(entry.path().filename());
    }
    return names;
  }

  static auto Prints(const std::string& out) { return testing::FieldsAre(0, out, ""); }
  static auto Fails(const std::string& text) {
    return testing::FieldsAre(1, testing::_, testing::HasSubstr(text));
  }

  const TempDir dir;
};

}  // namespace tusk::test
