#include "mapreduce/submit/rehearsal.h"

#include <algorithm>
#include <map>

#include "mapreduce/job_spec.h"

namespace tusk::mapreduce {
namespace {

constexpr int64_t kMinStride = 4 * kKiB;
constexpr int64_t kMinWindows = 64;
constexpr int64_t kWindowsPerReduce = 8;
constexpr int64_t kRecordsPerWindow = 100;

class DiscardingWriter final : public fs::Writer {
 public:
  absl::Status Write(std::string_view /*data*/) override { return absl::OkStatus(); }
  absl::Status Flush() override { return absl::OkStatus(); }
  absl::Status Sync() override { return absl::OkStatus(); }
  absl::Status Close() override { return absl::OkStatus(); }
};

}  // namespace

Context::Facts Rehearsal::FactsWith(const Configuration& configuration) const {
  return {.configuration = configuration,
          .file_systems = file_systems_,
          .reduces = plan_.spec().reduces(),
          .attempt = "submitter",
          .memory_bytes = plan_.spec().map_memory_mb() * kMiB,
          .make_work_folder = [this] { return side_files_.NewWorkFolder(); },
          .create_file =
              [](const std::string& /*name*/) { return std::make_unique<DiscardingWriter>(); }};
}

void Rehearsal::TryOutput() const {
  Context context(FactsWith(request_.configuration));
  if (plan_.spec().reduces() > 0) return request_.code->try_output(context);
  for (const JobInput& input : request_.inputs) input.code->try_output(context);
}

void Rehearsal::Sample(int input, const Configuration& configuration, const pb::InputSplit& windows,
                       int64_t records_each, std::vector<std::string>& keys) const {
  Context context(FactsWith(configuration));
  std::atomic<int64_t> done = 0;
  SplitReader reader(context, windows, done, records_each);
  const MapCode& code = *request_.inputs[input].code;
  OrThrow(WithContext(reader.Locate(Catching([&] { code.to_keys(context, reader, keys); })),
                      "while sampling"));
}

std::vector<std::string> Rehearsal::ChooseBoundaries() const {
  const int reduces = plan_.spec().reduces();
  int64_t total = 0;
  for (const pb::InputSplit& split : plan_.splits()) total += LengthOf(split);
  const int64_t stride =
      std::max(kMinStride, total / std::max(kMinWindows, kWindowsPerReduce * reduces));

  std::vector<std::string> keys;
  int64_t next = 0;  // From the current range's start.
  for (int input = 0; input < std::ssize(request_.inputs); ++input) {
    const InputCode& code = request_.inputs[input].code->input;
    const Configuration configuration =
        OrThrow(request_.configuration.With(request_.inputs[input].settings));
    const auto can_seek = [&](const std::string& uri) {
      if (code.is_generated) return true;
      return code.is_splittable != nullptr && code.split_points == nullptr &&
             io::CodecOfPath(uri) == nullptr &&
             code.is_splittable({configuration, OrThrow(file_systems_.Resolve(uri)), uri});
    };
    // By how many windows each range stands for. One that can be read only from its start stands
    // for all that fall in it.
    std::map<int64_t, pb::InputSplit> samples;
    for (const pb::InputSplit& split : plan_.splits()) {
      if (split.input() != input) continue;
      for (const pb::FileRange& range : split.ranges()) {
        const int64_t windows = std::max<int64_t>(0, (range.length() - next + stride - 1) / stride);
        if (windows > 0 && !can_seek(range.uri())) {
          *samples[windows].add_ranges() = range;
        } else {
          for (int64_t offset = next; offset < range.length(); offset += stride) {
            pb::FileRange& window = *samples[1].add_ranges() = range;
            window.set_start(range.start() + offset);
            window.set_length(std::min(stride, range.length() - offset));
          }
        }
        next += windows * stride - range.length();
      }
    }
    for (const auto& [weight, windows] : samples) {
      Sample(input, configuration, windows, weight * kRecordsPerWindow, keys);
    }
  }

  Context context(FactsWith(request_.configuration));
  request_.code->sort_keys(context, keys);
  std::vector<std::string> boundaries;
  for (int partition = 1; partition < reduces && !keys.empty(); ++partition) {
    boundaries.push_back(keys[keys.size() * partition / reduces]);
  }
  return boundaries;
}

}  // namespace tusk::mapreduce
