#include "mapreduce/task/task.h"

#include "common/keys/mapreduce.h"
#include "io/codec/streams.h"
#include "io/text_split.h"

namespace tusk::mapreduce {
namespace {

// A long line is held up to three times over: while its buffer grows, and on its way out.
constexpr int64_t kMemoryPerLineByte = 8;

}  // namespace

absl::Status RunUserCode(const std::function<absl::Status()>& run) {
  try {
    return run();
  } catch (const std::exception& thrown) {
    return Error(ErrorKind::kIo, "the job threw: {}", thrown.what());
  } catch (...) {
    return Error(ErrorKind::kIo, "the job threw something that is not a std::exception");
  }
}

absl::StatusOr<const io::Codec*> MapOutputCodec(const Configuration& configuration) {
  if (!configuration.Get(keys::kCompressMapOutput)) return nullptr;
  return io::CodecNamed(configuration.Get(keys::kMapOutputCodec));
}

float Task::progress() const {
  const int64_t total = bytes_total_;
  return total == 0 ? 0 : std::min(1.0F, static_cast<float>(bytes_done_) / total);
}

// Half of the task's memory is left for the job's own code and for I/O.
int64_t Task::SortBytes(int64_t memory_mb) const {
  return std::min(job_.configuration.Get(keys::kSortMb) * kMiB, memory_mb * kMiB / 2);
}

absl::Status Task::ReadSplit(const pb::InputSplit& split,
                             const std::function<absl::Status(io::LineReader&)>& consume) {
  bytes_total_ = split.length();
  ASSIGN_OR_RETURN(const fs::Location input, job_.file_systems.Resolve(split.uri()));
  ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> file, input.fs->Open(input.path));
  io::TextSplit text(
      input, *file, split.start(), split.length(),
      {.delimiter = job_.configuration.Get(keys::kRecordDelimiter),
       .max_line_bytes = static_cast<size_t>(job_.spec.map_memory_mb() * kMiB / kMemoryPerLineByte),
       .bytes_read = &bytes_done_});
  io::LineReader& lines = text.lines();
  const absl::Status consumed = RunUserCode([&] { return consume(lines); });
  RETURN_IF_ERROR(WithContext(lines.status(), "{}", split.uri()));
  RETURN_IF_ERROR(WithContext(consumed, "at byte {} of {}", lines.offset(), split.uri()));
  counters_.Add(counter::kMapInputRecords, lines.lines());
  counters_.Add(counter::kBytesRead, bytes_done_);
  return absl::OkStatus();
}

absl::Status Task::WriteOutput(const std::string& uri, const CounterName& records,
                               const std::function<absl::Status(io::TextWriter&)>& produce) {
  ASSIGN_OR_RETURN(const fs::Location output, job_.file_systems.Resolve(uri));
  // An attempt that outlives its job must not bring the job's folder back.
  ASSIGN_OR_RETURN(std::unique_ptr<fs::Writer> file,
                   output.fs->Create(output.path, {.make_parents = false}));
  if (job_.spec.has_output_codec()) {
    ASSIGN_OR_RETURN(const io::Codec* const codec, io::CodecNamed(job_.spec.output_codec()));
    file = io::Compressing(*codec, std::move(file));
  }
  io::TextWriter text(*file, job_.configuration.Get(keys::kOutputSeparator));
  RETURN_IF_ERROR(produce(text));
  RETURN_IF_ERROR(text.Flush());
  counters_.Add(records, text.records());
  counters_.Add(counter::kBytesWritten, text.bytes_flushed());
  return file->Close();
}

absl::StatusOr<pb::MapOutputIndex> Task::MapToShuffle(const pb::InputSplit& split, File& file) {
  ASSIGN_OR_RETURN(const int64_t start, file.Size());
  ASSIGN_OR_RETURN(const io::Codec* const codec, MapOutputCodec(job_.configuration));
  shuffle::RunWriter writer(file, start, codec);
  const std::vector<std::string> boundaries(job_.spec.boundaries().begin(),
                                            job_.spec.boundaries().end());
  const ShuffleTarget target{
      .writer = writer,
      .memory_bytes = static_cast<size_t>(SortBytes(job_.spec.map_memory_mb())),
      .partitions = job_.spec.reduces(),
      .boundaries = boundaries};
  absl::StatusOr<pb::MapOutputIndex> index;
  RETURN_IF_ERROR(ReadSplit(split, [&](io::LineReader& lines) {
    index = job_.code.map_to_shuffle(lines, target, counters_);
    return index.status();
  }));
  counters_.Add(counter::kSpilledRecords, writer.records());
  counters_.Add(counter::kMapOutputBytes, writer.offset() - start);
  return index;
}

absl::Status Task::MapToOutput(const pb::InputSplit& split, const std::string& output_uri) {
  return WriteOutput(output_uri, counter::kMapOutputRecords, [&](io::TextWriter& text) {
    return ReadSplit(split, [&](io::LineReader& lines) {
      job_.code.map_to_text(lines, text);
      return absl::OkStatus();
    });
  });
}

absl::Status Task::Reduce(std::vector<shuffle::Run> runs,
                          const std::filesystem::path& scratch_folder,
                          const std::string& output_uri) {
  ASSIGN_OR_RETURN(const io::Codec* const codec, MapOutputCodec(job_.configuration));
  for (shuffle::Run& run : runs) {
    run.codec = codec;
    bytes_total_ += run.extent.length();
  }
  counters_.Add(counter::kShuffleBytes, bytes_total_);
  const MergeLimits limits{.runs = static_cast<size_t>(job_.configuration.Get(keys::kMergeFactor)),
                           .bytes = SortBytes(job_.spec.reduce_memory_mb())};
  while (MergeableCount(runs, limits) < runs.size()) {
    ASSIGN_OR_RETURN(runs, MergePass(runs, limits, scratch_folder));
  }
  return WriteOutput(output_uri, counter::kReduceOutputRecords, [&](io::TextWriter& text) {
    Merger merger(std::move(runs), bytes_done_);
    absl::Status reduced = RunUserCode([&] {
      counters_.Add(counter::kReduceInputGroups, job_.code.reduce(merger, text));
      return absl::OkStatus();
    });
    counters_.Add(counter::kReduceInputRecords, merger.records());
    RETURN_IF_ERROR(OutcomeOf(merger));
    return reduced;
  });
}

// Merges neighbouring runs, which keeps equal keys in order, until the rest would fit one merge.
absl::StatusOr<std::vector<shuffle::Run>> Task::MergePass(std::span<const shuffle::Run> runs,
                                                          const MergeLimits& limits,
                                                          const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const std::shared_ptr<File> file, OpenScratchFile(folder));
  shuffle::RunWriter writer(*file, 0);
  std::vector<shuffle::Run> merged;
  do {
    const std::span<const shuffle::Run> group = runs.first(MergeableCount(runs, limits));
    runs = runs.subspan(group.size());
    for (const shuffle::Run& run : group) bytes_total_ += run.extent.length();
    Merger merger({group.begin(), group.end()}, bytes_done_);
    for (shuffle::Record record; merger.Next(record);) writer.Add(record);
    RETURN_IF_ERROR(OutcomeOf(merger));
    merged.push_back({.file = file, .extent = writer.EndRun()});
    RETURN_IF_ERROR(writer.Flush());
  } while (runs.size() > 1 && merged.size() + runs.size() > MergeableCount(runs, limits));
  merged.insert(merged.end(), runs.begin(), runs.end());
  counters_.Add(counter::kSpilledRecords, writer.records());
  return merged;
}

absl::Status Task::OutcomeOf(const Merger& merger) {
  const shuffle::RunReader* failed = merger.failed();
  if (failed == nullptr) return absl::OkStatus();
  if (failed->run().map >= 0) unreadable_map_ = failed->run().map;
  return failed->status();
}

}  // namespace tusk::mapreduce
