#include "mapreduce/task/task.h"

#include "common/keys/mapreduce.h"

namespace tusk::mapreduce {

class Task::TrackedWriter final : public fs::Writer {
 public:
  TrackedWriter(std::unique_ptr<fs::Writer> file, Task& task)
      : file_(std::move(file)),
        task_(task),
        bytes_(task.context_.counters().At(counter::kBytesWritten)) {}

  absl::Status Write(std::string_view data) override {
    bytes_ += std::ssize(data);
    task_.context_.Progress();
    return file_->Write(data);
  }
  absl::Status Flush() override { return file_->Flush(); }
  absl::Status Sync() override { return file_->Sync(); }
  absl::Status Close() override {
    if (is_closed_) return absl::OkStatus();
    RETURN_IF_ERROR(file_->Close());
    is_closed_ = true;
    ++task_.closed_files_;
    return absl::OkStatus();
  }

 private:
  const std::unique_ptr<fs::Writer> file_;
  Task& task_;
  int64_t& bytes_;
  bool is_closed_ = false;
};

absl::StatusOr<const io::Codec*> MapOutputCodec(const Configuration& configuration) {
  if (!configuration.Get(keys::kCompressMapOutput)) return nullptr;
  return io::CodecNamed(configuration.Get(keys::kMapOutputCodec));
}

Task::Task(const JobContext& job, Attempt attempt)
    : job_(job),
      attempt_(std::move(attempt)),
      configuration_(job.configuration),
      context_({.configuration = configuration_,
                .file_systems = job.file_systems,
                .is_map = attempt_.id.is_map(),
                .partition = attempt_.id.index,
                .reduces = job.spec.reduces(),
                .attempt = attempt_.name,
                .memory_bytes = kMiB * (attempt_.id.is_map() ? job.spec.map_memory_mb()
                                                             : job.spec.reduce_memory_mb()),
                .make_work_folder = job.make_work_folder,
                .create_file = std::bind_front(&Task::CreateFile, this)}) {}

float Task::progress() const {
  const int64_t total = total_;
  return total == 0 ? 0 : std::min(1.0F, static_cast<float>(done_) / total);
}

// The rest of the task's memory is left for the job's own code and for I/O.
int64_t Task::SortBytes() const {
  return std::min(configuration_.Get(keys::kSortMb) * kMiB,
                  context_.facts().memory_bytes / 100 * configuration_.Get(keys::kSortPercent));
}

std::unique_ptr<fs::Writer> Task::CreateFile(const std::string& name) {
  const fs::Location file =
      OrThrow(job_.file_systems.Resolve(fmt::format("{}.{}", attempt_.output_uri, files_.size())));
  files_.push_back(name);
  // An attempt that outlives its job must not bring the job's folder back.
  return std::make_unique<TrackedWriter>(
      OrThrow(file.fs->Create(file.path, {.make_parents = false})), *this);
}

absl::Status Task::Run(const std::function<void()>& run) {
  return Catching([&] {
    run();
    context_.CloseOutputs();
    if (closed_files_ != files_.size()) {
      ThrowInvalid("the output format left a file open; its Close must close what it created");
    }
  });
}

absl::Status Task::Map(const pb::InputSplit& split,
                       const std::function<void(const MapCode&, SplitReader&)>& map) {
  const pb::JobSpec::Input& input = job_.spec.inputs(split.input());
  ASSIGN_OR_RETURN(const MapCode* const code, MapCodeNamed(input.code()));
  if (!input.settings().empty()) {
    ASSIGN_OR_RETURN(configuration_, configuration_.With(FromProto(input.settings())));
  }
  total_ = LengthOf(split);
  SplitReader reader(context_, split, done_);
  return reader.Locate(Run([&] { map(*code, reader); }));
}

absl::StatusOr<pb::MapOutputIndex> Task::MapToShuffle(const pb::InputSplit& split, File& file) {
  ASSIGN_OR_RETURN(const int64_t start, file.Size());
  ASSIGN_OR_RETURN(const io::Codec* const codec, MapOutputCodec(job_.configuration));
  shuffle::RunWriter writer(file, start, codec);
  const std::vector<std::string> boundaries(job_.spec.boundaries().begin(),
                                            job_.spec.boundaries().end());
  pb::MapOutputIndex index;
  RETURN_IF_ERROR(Map(split, [&](const MapCode& code, SplitReader& reader) {
    index = code.to_shuffle(context_, reader,
                            {.writer = writer,
                             .memory_bytes = static_cast<size_t>(SortBytes()),
                             .boundaries = boundaries});
  }));
  context_.counters().Add(counter::kSpilledRecords, writer.records());
  context_.counters().Add(counter::kMapOutputBytes, writer.offset() - start);
  return index;
}

absl::Status Task::MapToOutput(const pb::InputSplit& split) {
  return Map(split,
             [&](const MapCode& code, SplitReader& reader) { code.to_output(context_, reader); });
}

absl::Status Task::Reduce(std::vector<shuffle::Run> runs,
                          const std::filesystem::path& scratch_folder) {
  ASSIGN_OR_RETURN(const JobCode* const code, JobCodeNamed(job_.spec.code()));
  ASSIGN_OR_RETURN(const io::Codec* const codec, MapOutputCodec(job_.configuration));
  for (shuffle::Run& run : runs) {
    run.codec = codec;
    total_ += run.extent.length();
  }
  context_.counters().Add(counter::kShuffleBytes, total_);
  const MergeLimits limits{.runs = static_cast<size_t>(configuration_.Get(keys::kMergeFactor)),
                           .bytes = SortBytes()};
  std::optional<Merger> merger;
  absl::Status reduced = Run([&] {
    code->reduce(context_, [&](const KeyOrder& order) -> Merger& {
      while (MergeableCount(runs, limits) < runs.size()) {
        runs = MergePass(runs, limits, order, scratch_folder);
      }
      return merger.emplace(std::move(runs), Merger::Progress{done_, context_.has_moved()}, order);
    });
  });
  if (!merger) return reduced;
  context_.counters().Add(counter::kReduceInputRecords, merger->records());
  RETURN_IF_ERROR(OutcomeOf(*merger));
  return reduced;
}

// Merges neighbouring runs, which keeps equal keys in order, until the rest would fit one merge.
std::vector<shuffle::Run> Task::MergePass(std::span<const shuffle::Run> runs,
                                          const MergeLimits& limits, const KeyOrder& order,
                                          const std::filesystem::path& folder) {
  const std::shared_ptr<File> file = OrThrow(OpenScratchFile(folder));
  shuffle::RunWriter writer(*file, 0);
  std::vector<shuffle::Run> merged;
  do {
    const std::span<const shuffle::Run> group = runs.first(MergeableCount(runs, limits));
    runs = runs.subspan(group.size());
    for (const shuffle::Run& run : group) total_ += run.extent.length();
    Merger merger({group.begin(), group.end()}, {done_, context_.has_moved()}, order);
    for (shuffle::Record record; merger.Next(record);) writer.Add(record);
    OrThrow(OutcomeOf(merger));
    merged.push_back({.file = file, .extent = writer.EndRun()});
    OrThrow(writer.Flush());
  } while (runs.size() > 1 && merged.size() + runs.size() > MergeableCount(runs, limits));
  merged.insert(merged.end(), runs.begin(), runs.end());
  context_.counters().Add(counter::kSpilledRecords, writer.records());
  return merged;
}

absl::Status Task::OutcomeOf(const Merger& merger) {
  const shuffle::RunReader* failed = merger.failed();
  if (failed == nullptr) return absl::OkStatus();
  if (failed->run().map >= 0) unreadable_map_ = failed->run().map;
  return failed->status();
}

}  // namespace tusk::mapreduce
