#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "common/clock.h"
#include "common/disk.h"

namespace tusk::journal {

// A Disk for one folder that may hang, as one on NFS does. Operations run on other threads, and one
// that takes too long is abandoned as kTimedOut. Until it returns, all others fail at once, so that
// it cannot undo them. Thread-safe. It must outlive its files.
class TimedDisk : public Disk {
 public:
  // `disk` must outlive abandoned operations too. `may_abandon` is asked, with the error, whenever
  // an operation has taken another `patience`.
  TimedDisk(Disk& disk, Path folder, Duration patience,
            std::function<bool(const absl::Status&)> may_abandon = nullptr);
  ~TimedDisk() override;

  // Makes every later operation fail.
  void Close();
  absl::StatusOr<UniqueFd> Lock(const Path& path);

  absl::StatusOr<std::unique_ptr<File>> Open(const Path& path, OpenMode mode) override;
  absl::Status Rename(const Path& from, const Path& to) override;
  absl::Status Remove(const Path& path) override;
  absl::Status MakeDirectory(const Path& path, unsigned mode) override;
  absl::Status SyncDirectory(const Path& path) override;
  absl::StatusOr<std::vector<DirectoryEntry>> List(const Path& path) override;
  absl::StatusOr<FileInfo> Stat(const Path& path) override;
  absl::StatusOr<DiskSpace> Space(const Path& path) override;

 private:
  struct Workers;
  class TimedFile;

  // `operation` may outlive the call, so it must own all that it uses.
  template <typename Operation>
  std::invoke_result_t<Operation> Run(Operation operation) {
    auto result = std::make_shared<std::optional<std::invoke_result_t<Operation>>>();
    RETURN_IF_ERROR(Await([result, run = std::move(operation)] { result->emplace(run()); }));
    return std::move(**result);
  }
  absl::Status Await(std::function<void()> operation);

  Disk& disk_;
  const Path folder_;
  const Duration patience_;
  const std::function<bool(const absl::Status&)> may_abandon_;
  const std::shared_ptr<Workers> workers_;
};

}  // namespace tusk::journal
