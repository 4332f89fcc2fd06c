// Output that appears whole or not at all.
#pragma once

#include "fs/file_system.h"

namespace tusk::fs {

// A hidden name beside `target`, under which to build a file or a folder. Whatever is still there
// is deleted on destruction. Thread-safe.
class StagedOutput {
 public:
  explicit StagedOutput(Location target);
  ~StagedOutput() { Discard(); }
  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;

  const Location& location() const { return staged_; }
  // Atomically gives it the target's name. Without `overwrite`, anything there is kAlreadyExists.
  absl::Status Commit(bool overwrite) const;
  void Discard() const;

 private:
  const Location target_;
  const Location staged_;
};

}  // namespace tusk::fs
