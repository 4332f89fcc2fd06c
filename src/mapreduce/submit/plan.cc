#include "mapreduce/submit/plan.h"

#include <algorithm>

#include "common/keys/mapreduce.h"
#include "io/codec/codec.h"
#include "io/text_split.h"
#include "mapreduce/output_committer.h"
#include "mapreduce/submit/splits.h"
#include "mapreduce/task/task.h"

namespace tusk::mapreduce {
namespace {

using Splits = std::vector<pb::InputSplit>;

constexpr int64_t kMinTaskMemoryMb = 64;
constexpr int64_t kDefaultTaskMemoryMb = 1024;

constexpr int64_t kMinBytesPerReduce = 32 * kMiB;
constexpr int64_t kMaxBytesPerReduce = 4 * kGiB;

constexpr int64_t kSampleWindowBytes = 4 * kKiB;
constexpr int64_t kMinSampleWindows = 64;
constexpr int64_t kSampleWindowsPerReduce = 8;
constexpr size_t kMaxBoundaryBytes = 1024;

absl::StatusOr<int64_t> TaskMemoryMb(const IntKey& key, const Configuration& configuration,
                                     const yarn::Resource& capacity) {
  const int64_t given = configuration.Get(key);
  if (given >= kMinTaskMemoryMb) return given;
  if (given >= 0) {
    return Error(ErrorKind::kInvalidArgument, "{} cannot be {}; make it at least {}", key.name(),
                 given, kMinTaskMemoryMb);
  }
  if (capacity.vcores == 0) return kDefaultTaskMemoryMb;
  return std::clamp(capacity.memory_mb / capacity.vcores, 2 * kMinTaskMemoryMb,
                    kDefaultTaskMemoryMb);
}

// One for each core, if the input is worth it, and more only to bound the cost of a retry.
int64_t ChooseReduces(const JobRequest& request, int64_t input_bytes, int64_t cores) {
  if (request.configuration.IsSet(keys::kReduces)) return request.configuration.Get(keys::kReduces);
  if (request.code.reduces != kAutoReduces) return request.code.reduces;
  return std::min(keys::kReduces.spec().max,
                  std::max({int64_t{1}, std::min(cores, input_bytes / kMinBytesPerReduce),
                            input_bytes / kMaxBytesPerReduce}));
}

// Adds the keys of about `bytes` of text at `offset` in the split. Compressed text is sampled from
// the split's start.
absl::Status SampleAt(const JobRequest& request, const pb::InputSplit& split, fs::Reader& file,
                      int64_t offset, int64_t bytes, std::vector<std::string>& keys) {
  io::LineReaderOptions options{.delimiter = request.configuration.Get(keys::kRecordDelimiter)};
  const bool is_plain = io::CodecOfPath(split.uri()) == nullptr;
  ASSIGN_OR_RETURN(const fs::Location input, request.file_systems.Resolve(split.uri()));
  io::TextSplit text(input, file, split.start() + (is_plain ? offset : 0),
                     is_plain ? std::min(bytes, split.length() - offset) : split.length(),
                     std::move(options));
  if (!is_plain) text.lines().EndAt(bytes);
  const absl::Status mapped = RunUserCode([&] {
    for (const std::string& key : request.code.map_to_keys(text.lines())) {
      keys.push_back(key.substr(0, kMaxBoundaryBytes));
    }
    return text.lines().status();
  });
  return WithContext(mapped, "while sampling {}", split.uri());
}

// Maps small windows, evenly spaced over the whole input, and returns their keys.
absl::StatusOr<std::vector<std::string>> SampleKeys(const JobRequest& request, const Splits& splits,
                                                    int64_t stride) {
  std::vector<std::string> keys;
  int64_t next = 0;  // From the current split's start.
  for (const pb::InputSplit& split : splits) {
    const int64_t windows = std::max<int64_t>(0, (split.length() - next + stride - 1) / stride);
    if (windows > 0) {
      ASSIGN_OR_RETURN(const fs::Location input, request.file_systems.Resolve(split.uri()));
      ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> file, input.fs->Open(input.path));
      const int64_t joined = io::CodecOfPath(split.uri()) == nullptr ? 1 : windows;
      for (int64_t i = 0; i < windows; i += joined) {
        RETURN_IF_ERROR(
            SampleAt(request, split, *file, next + i * stride, joined * kSampleWindowBytes, keys));
      }
    }
    next += windows * stride - split.length();
  }
  return keys;
}

absl::Status ChooseBoundaries(const JobRequest& request, const Splits& splits, int64_t input_bytes,
                              pb::JobSpec& spec) {
  const int64_t windows = std::max(kMinSampleWindows, kSampleWindowsPerReduce * spec.reduces());
  ASSIGN_OR_RETURN(
      std::vector<std::string> keys,
      SampleKeys(request, splits, std::max(kSampleWindowBytes, input_bytes / windows)));
  std::ranges::sort(keys);
  for (int partition = 1; partition < spec.reduces() && !keys.empty(); ++partition) {
    spec.add_boundaries(keys[keys.size() * partition / spec.reduces()]);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<pb::JobPlan> PlanJob(const JobRequest& request, const yarn::Resource& capacity) {
  const Configuration& configuration = request.configuration;
  ASSIGN_OR_RETURN(const fs::Location output, request.file_systems.Resolve(request.output));
  RETURN_IF_ERROR(OutputCommitter::CheckAbsent(output));
  ASSIGN_OR_RETURN(Splits splits, PlanSplits(request.inputs, configuration, request.file_systems));
  int64_t input_bytes = 0;
  for (const pb::InputSplit& split : splits) input_bytes += split.length();

  pb::JobPlan plan;
  plan.set_output_uri(output.Uri());
  pb::JobSpec& spec = *plan.mutable_spec();
  spec.set_name(request.code.name);
  for (const auto& [name, value] : configuration.All()) {
    pb::JobSpec::Setting& setting = *spec.add_settings();
    setting.set_name(name);
    setting.set_value(value);
  }
  ASSIGN_OR_RETURN(const int64_t map_mb, TaskMemoryMb(keys::kMapMemoryMb, configuration, capacity));
  ASSIGN_OR_RETURN(const int64_t reduce_mb,
                   TaskMemoryMb(keys::kReduceMemoryMb, configuration, capacity));
  RETURN_IF_ERROR(MapOutputCodec(configuration).status());
  if (configuration.Get(keys::kCompressOutput)) {
    ASSIGN_OR_RETURN(const io::Codec* const codec,
                     io::CodecNamed(configuration.Get(keys::kOutputCodec)));
    spec.set_output_codec(codec->class_name());
    spec.set_output_suffix(codec->suffix());
  }
  spec.set_map_memory_mb(map_mb);
  spec.set_reduce_memory_mb(reduce_mb);
  spec.set_reduces(static_cast<int32_t>(ChooseReduces(request, input_bytes, capacity.vcores)));
  if (request.code.total_order && spec.reduces() > 1) {
    RETURN_IF_ERROR(ChooseBoundaries(request, splits, input_bytes, spec));
  }
  for (pb::InputSplit& split : splits) *plan.add_splits() = std::move(split);
  return plan;
}

}  // namespace tusk::mapreduce
