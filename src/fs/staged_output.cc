#include "fs/staged_output.h"

#include <random>

#include "fs/paths.h"

namespace tusk::fs {
namespace {

// It does not contain the target's name, which may already be as long as a name can be.
Location HiddenSibling(const Location& target) {
  std::random_device random;
  return Location{target.fs, ParentPath(target.path)}.Child(
      fmt::format("_tusk-staged-{:08x}{:08x}", random(), random()));
}

}  // namespace

StagedOutput::StagedOutput(Location target)
    : target_(std::move(target)), staged_(HiddenSibling(target_)) {}

absl::Status StagedOutput::Commit(bool overwrite) const {
  return staged_.fs->Rename(staged_.path, target_.path, overwrite);
}

void StagedOutput::Discard() const {
  staged_.fs->Delete(staged_.path, /*recursive=*/true).IgnoreError();
}

}  // namespace tusk::fs
