#include <mutex>
#include <thread>

#include <absl/cleanup/cleanup.h>

#include "common/interrupt.h"
#include "common/log.h"
#include "common/system.h"
#include "mapreduce/output_committer.h"
#include "mapreduce/submit/job_log.h"
#include "mapreduce/submit/runners.h"
#include "mapreduce/task/task.h"

namespace tusk::mapreduce {
namespace {

class StandaloneJob {
 public:
  StandaloneJob(const JobContext& job, std::string number, const pb::JobPlan& plan,
                const OutputCommitter& committer, JobLog& log, int threads)
      : job_(job),
        number_(std::move(number)),
        plan_(plan),
        committer_(committer),
        log_(log),
        scratch_files_(threads),
        partitions_(job.spec.reduces()) {}

  absl::StatusOr<Counters> Run() {
    RETURN_IF_ERROR(RunPhase(TaskKind::kMap, plan_.splits_size()));
    RETURN_IF_ERROR(RunPhase(TaskKind::kReduce, job_.spec.reduces()));
    return counters_;
  }

 private:
  // Each thread takes the next task until none is left or one has failed.
  absl::Status RunPhase(TaskKind kind, int count) {
    int next = 0;
    int done = 0;
    absl::Status outcome;
    const auto work = [&](std::shared_ptr<File>& scratch_file) {
      for (std::unique_lock lock(mutex_); next < count && outcome.ok();) {
        const TaskId id{kind, next++};
        const std::string attempt = AttemptName(number_, id, 0);
        Task task(job_, {.id = id, .name = attempt, .output_uri = committer_.AttemptUri(attempt)});
        lock.unlock();
        absl::Status ran = RunTask(id, task, scratch_file);
        if (ran.ok()) ran = committer_.CommitTask(attempt, task.files());
        lock.lock();
        outcome.Update(
            WithContext(ran, "{}{}", attempt,
                        id.is_map() ? ", reading " + Describe(plan_.splits(id.index)) : ""));
        if (!outcome.ok()) return;
        counters_.Add(task.counters());
        const float fraction = static_cast<float>(++done) / count;
        log_.Progress(id.is_map() ? fraction : 1, id.is_map() ? 0 : fraction);
      }
    };
    std::vector<std::jthread> threads;
    threads.reserve(scratch_files_.size());
    for (std::shared_ptr<File>& file : scratch_files_) threads.emplace_back(work, std::ref(file));
    threads.clear();
    return outcome;
  }

  absl::Status RunTask(const TaskId& id, Task& task, std::shared_ptr<File>& scratch_file) {
    if (id.is_map() && partitions_.empty()) return task.MapToOutput(plan_.splits(id.index));
    if (id.is_map()) return MapToShuffle(id.index, task, scratch_file);
    std::vector<shuffle::Run>& runs = partitions_[id.index];
    std::ranges::stable_sort(runs, {}, &shuffle::Run::map);
    return task.Reduce(std::move(runs), scratch_folder_);
  }

  absl::Status MapToShuffle(int map, Task& task, std::shared_ptr<File>& scratch_file) {
    if (scratch_file == nullptr) {
      ASSIGN_OR_RETURN(scratch_file, OpenScratchFile(scratch_folder_));
    }
    ASSIGN_OR_RETURN(const pb::MapOutputIndex index,
                     task.MapToShuffle(plan_.splits(map), *scratch_file));
    const std::lock_guard lock(mutex_);
    for (const pb::RunExtent& run : index.runs()) {
      partitions_[run.partition()].push_back({.file = scratch_file, .extent = run, .map = map});
    }
    return absl::OkStatus();
  }

  const JobContext job_;
  const std::string number_;
  const pb::JobPlan& plan_;
  const OutputCommitter& committer_;
  const std::filesystem::path scratch_folder_ = ScratchFolder();

  std::mutex mutex_;
  JobLog& log_;
  std::vector<std::shared_ptr<File>> scratch_files_;  // One for each thread's map output.
  std::vector<std::vector<shuffle::Run>> partitions_;
  Counters counters_;
};

}  // namespace

Counters RunStandalone(const JobRequest& request) {
  fs::FileSystems file_systems(request.configuration);
  SideFiles side_files(request.configuration, file_systems);
  const int cores = UsableCores();
  const pb::JobPlan plan =
      PlanJob(request, file_systems, side_files, {UsableMemoryBytes() / kMiB, cores});
  fs::Location output = OrThrow(file_systems.Resolve(plan.output_uri()));
  const std::string number = fmt::format("local{}_0001", RandomSeed() % INT32_MAX);
  const std::string job = "job_" + number;
  const OutputCommitter committer(std::move(output), job, 1);
  const absl::Cleanup clean_up = [&] { committer.CleanUp(); };
  const OnInterrupt on_interrupt([&] {
    committer.CleanUp();
    side_files.RemoveLocalCopies();
  });
  OrThrow(committer.SetUp());

  LogInfo("number of splits:{}", plan.splits_size());
  JobLog log(job);
  const JobContext context{plan.spec(), request.configuration, file_systems,
                           [&] { return side_files.NewWorkFolder(); }};
  absl::StatusOr<Counters> counters =
      StandaloneJob(context, number, plan, committer, log, cores).Run();
  if (!counters.ok())
    throw Failure(Error(ErrorKind::kCancelled, "Job {} failed: {}", job, counters.status()));
  OrThrow(committer.CommitJob());
  log.Succeeded(*counters, plan.spec().reduces() > 0, plan.output_uri());
  return *counters;
}

}  // namespace tusk::mapreduce
