#include "mapreduce/in_memory.h"

#include <sys/mman.h>

#include <optional>

namespace tusk::mapreduce {
namespace {

constexpr int64_t kTaskBytes = 256 * kMiB;

class StringWriter final : public fs::Writer {
 public:
  explicit StringWriter(std::string& contents) : contents_(contents) {}

  absl::Status Write(std::string_view data) override {
    contents_ += data;
    return absl::OkStatus();
  }
  absl::Status Flush() override { return absl::OkStatus(); }
  absl::Status Sync() override { return absl::OkStatus(); }
  absl::Status Close() override { return absl::OkStatus(); }

 private:
  std::string& contents_;
};

}  // namespace

void RunCodeInMemory(const MapCode& map, const JobCode& job, int64_t records, Settings settings,
                     InMemoryOutcome& outcome) {
  settings.insert(settings.begin(), {keys::kReduces.name(), std::to_string(std::abs(job.reduces))});
  const Configuration configuration = OrThrow(Configuration().With(settings));
  const auto reduces = static_cast<int>(configuration.Get(keys::kReduces));
  fs::FileSystems file_systems(configuration);
  const auto run = [&](bool is_map, int partition, const std::function<void(Context&)>& task) {
    Context context({.configuration = configuration,
                     .file_systems = file_systems,
                     .is_map = is_map,
                     .partition = partition,
                     .reduces = reduces,
                     .memory_bytes = kTaskBytes,
                     .make_work_folder = [] { return std::filesystem::current_path(); },
                     .create_file =
                         [&](const std::string& name) {
                           return std::make_unique<StringWriter>(outcome.files[name]);
                         }});
    task(context);
    context.CloseOutputs();
    outcome.counters.Add(context.counters());
  };

  UniqueFd memory(memfd_create("map output", MFD_CLOEXEC));
  if (memory.get() < 0) throw Failure(ErrnoError("cannot make room for map output"));
  const std::shared_ptr<File> file = AdoptFile(std::move(memory), "map output");
  std::atomic<int64_t> done = 0;
  pb::MapOutputIndex index;
  run(true, 0, [&](Context& context) {
    pb::InputSplit split;
    split.add_ranges()->set_length(records);
    SplitReader reader(context, split, done);
    if (reduces == 0) {
      map.try_output(context);
      return map.to_output(context, reader);
    }
    shuffle::RunWriter writer(*file, 0);
    index = map.to_shuffle(context, reader, {.writer = writer, .memory_bytes = kTaskBytes / 2});
  });
  for (int partition = 0; partition < reduces; ++partition) {
    std::vector<shuffle::Run> runs;
    for (const pb::RunExtent& extent : index.runs()) {
      if (extent.partition() == partition) runs.push_back({.file = file, .extent = extent});
    }
    run(false, partition, [&](Context& context) {
      std::optional<Merger> merger;
      job.reduce(context, [&](const KeyOrder& order) -> Merger& {
        return merger.emplace(std::move(runs), Merger::Progress{done, context.has_moved()}, order);
      });
    });
  }
}

}  // namespace tusk::mapreduce
