#include "journal/timed_disk.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace tusk::journal {
namespace {

// Patience is counted in slices, so that a pause of the whole process uses up only one.
constexpr int kSlices = 10;

}  // namespace

// As many threads as there have been operations at once. They are detached, since one may hang.
struct TimedDisk::Workers : std::enable_shared_from_this<Workers> {
  // Needs the lock.
  void Post(std::function<void()> task) {
    tasks.push_back(std::move(task));
    if (tasks.size() <= idle) return wake.notify_one();
    std::thread([self = shared_from_this()] { self->Work(); }).detach();
  }

  void Work() {
    std::unique_lock lock(mutex);
    while (true) {
      ++idle;
      wake.wait(lock, [this] { return closed || !tasks.empty(); });
      --idle;
      if (tasks.empty()) return;
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
    }
  }

  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::function<void()>> tasks;
  size_t idle = 0;
  int abandoned = 0;
  bool closed = false;
};

class TimedDisk::TimedFile : public File {
 public:
  TimedFile(TimedDisk& disk, std::shared_ptr<File> file) : disk_(disk), file_(std::move(file)) {}
  // Closing may hang too.
  ~TimedFile() override {
    const std::lock_guard lock(disk_.workers_->mutex);
    disk_.workers_->Post([file = std::move(file_)] {});
  }

  absl::StatusOr<size_t> ReadAt(int64_t offset, std::span<char> buffer) override {
    const auto bytes = std::make_shared<std::string>(buffer.size(), '\0');
    ASSIGN_OR_RETURN(const size_t count, disk_.Run([file = file_, offset, bytes] {
      return file->ReadAt(offset, *bytes);
    }));
    return bytes->copy(buffer.data(), count);
  }
  absl::Status WriteAt(int64_t offset, std::string_view data) override {
    return disk_.Run(
        [file = file_, offset, bytes = std::string(data)] { return file->WriteAt(offset, bytes); });
  }
  absl::Status Truncate(int64_t size) override {
    return disk_.Run([file = file_, size] { return file->Truncate(size); });
  }
  absl::StatusOr<int64_t> Size() override {
    return disk_.Run([file = file_] { return file->Size(); });
  }
  absl::Status Sync() override {
    return disk_.Run([file = file_] { return file->Sync(); });
  }
  void StartWriteback(int64_t offset, int64_t length) override {
    disk_.Await([file = file_, offset, length] { file->StartWriteback(offset, length); })
        .IgnoreError();
  }
  int fd() const override { return file_->fd(); }
  const Path& path() const override { return file_->path(); }

 private:
  TimedDisk& disk_;
  std::shared_ptr<File> file_;
};

TimedDisk::TimedDisk(Disk& disk, Path folder, Duration patience,
                     std::function<bool(const absl::Status&)> may_abandon)
    : disk_(disk),
      folder_(std::move(folder)),
      patience_(patience),
      may_abandon_(std::move(may_abandon)),
      workers_(std::make_shared<Workers>()) {}

TimedDisk::~TimedDisk() { Close(); }

void TimedDisk::Close() {
  const std::lock_guard lock(workers_->mutex);
  workers_->closed = true;
  workers_->wake.notify_all();
}

absl::Status TimedDisk::Await(std::function<void()> operation) {
  struct Progress {
    std::condition_variable ended;
    bool has_ended = false;
    bool is_abandoned = false;
  };
  const auto overdue = [this] {
    return Error(ErrorKind::kTimedOut, "{} has not answered for {} ms; check its disk or server",
                 folder_.native(), ToMillis(patience_));
  };
  const auto progress = std::make_shared<Progress>();
  std::unique_lock lock(workers_->mutex);
  if (workers_->closed) return Error(ErrorKind::kCancelled, "{} is closed", folder_.native());
  if (workers_->abandoned > 0) return overdue();
  workers_->Post([workers = workers_.get(), progress, run = std::move(operation)]() mutable {
    std::exchange(run, nullptr)();
    const std::lock_guard ending(workers->mutex);
    progress->has_ended = true;
    if (progress->is_abandoned) --workers->abandoned;
    progress->ended.notify_one();
  });
  for (int slice = 1;; ++slice) {
    if (progress->ended.wait_for(lock, patience_ / kSlices, [&] { return progress->has_ended; })) {
      return absl::OkStatus();
    }
    if (slice % kSlices == 0 && (!may_abandon_ || may_abandon_(overdue()))) break;
  }
  progress->is_abandoned = true;
  ++workers_->abandoned;
  return overdue();
}

absl::StatusOr<UniqueFd> TimedDisk::Lock(const Path& path) {
  return Run([path] { return LockDirectory(path); });
}

absl::StatusOr<std::unique_ptr<File>> TimedDisk::Open(const Path& path, OpenMode mode) {
  ASSIGN_OR_RETURN(std::unique_ptr<File> file,
                   Run([disk = &disk_, path, mode] { return disk->Open(path, mode); }));
  return std::make_unique<TimedFile>(*this, std::move(file));
}

absl::Status TimedDisk::Rename(const Path& from, const Path& to) {
  return Run([disk = &disk_, from, to] { return disk->Rename(from, to); });
}

absl::Status TimedDisk::Remove(const Path& path) {
  return Run([disk = &disk_, path] { return disk->Remove(path); });
}

absl::Status TimedDisk::MakeDirectory(const Path& path, unsigned mode) {
  return Run([disk = &disk_, path, mode] { return disk->MakeDirectory(path, mode); });
}

absl::Status TimedDisk::SyncDirectory(const Path& path) {
  return Run([disk = &disk_, path] { return disk->SyncDirectory(path); });
}

absl::StatusOr<std::vector<DirectoryEntry>> TimedDisk::List(const Path& path) {
  return Run([disk = &disk_, path] { return disk->List(path); });
}

absl::StatusOr<FileInfo> TimedDisk::Stat(const Path& path) {
  return Run([disk = &disk_, path] { return disk->Stat(path); });
}

absl::StatusOr<DiskSpace> TimedDisk::Space(const Path& path) {
  return Run([disk = &disk_, path] { return disk->Space(path); });
}

}  // namespace tusk::journal
