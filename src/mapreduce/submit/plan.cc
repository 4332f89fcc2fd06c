#include "mapreduce/submit/plan.h"

#include <algorithm>

#include "common/keys/mapreduce.h"
#include "mapreduce/job_spec.h"
#include "mapreduce/output_committer.h"
#include "mapreduce/submit/rehearsal.h"
#include "mapreduce/submit/splits.h"
#include "mapreduce/task/task.h"

namespace tusk::mapreduce {
namespace {

constexpr int64_t kMinTaskMemoryMb = 64;
constexpr int64_t kDefaultTaskMemoryMb = 1024;

constexpr int64_t kMinBytesPerReduce = 32 * kMiB;
constexpr int64_t kMaxBytesPerReduce = 4 * kGiB;

int64_t TaskMemoryMb(const IntKey& key, const Configuration& configuration,
                     const yarn::Resource& capacity) {
  const int64_t given = configuration.Get(key);
  if (given >= kMinTaskMemoryMb) return given;
  if (given >= 0) {
    ThrowInvalid("{} cannot be {}; make it at least {}", key.name(), given, kMinTaskMemoryMb);
  }
  if (capacity.vcores == 0) return kDefaultTaskMemoryMb;
  return std::clamp(capacity.memory_mb / capacity.vcores, 2 * kMinTaskMemoryMb,
                    kDefaultTaskMemoryMb);
}

// One for each core, if the input is worth it, and more only to bound the cost of a retry.
int64_t ChooseReduces(const JobRequest& request, const pb::JobPlan& plan, int64_t cores) {
  if (request.configuration.IsSet(keys::kReduces)) return request.configuration.Get(keys::kReduces);
  if (request.code->reduces != kAutoReduces) return request.code->reduces;
  int64_t input_bytes = 0;
  for (const pb::InputSplit& split : plan.splits()) input_bytes += LengthOf(split);
  return std::min(keys::kReduces.spec().max,
                  std::max({int64_t{1}, std::min(cores, input_bytes / kMinBytesPerReduce),
                            input_bytes / kMaxBytesPerReduce}));
}

}  // namespace

pb::JobPlan PlanJob(const JobRequest& request, fs::FileSystems& file_systems, SideFiles& side_files,
                    const yarn::Resource& capacity) {
  const Configuration& configuration = request.configuration;
  const fs::Location output = OrThrow(file_systems.Resolve(request.output));
  OrThrow(OutputCommitter::CheckAbsent(output));
  OrThrow(MapOutputCodec(configuration).status());

  pb::JobPlan plan;
  plan.set_output_uri(output.Uri());
  for (pb::InputSplit& split : PlanSplits(request, file_systems, capacity.vcores)) {
    *plan.add_splits() = std::move(split);
  }
  pb::JobSpec& spec = *plan.mutable_spec();
  spec.set_code(request.code->name);
  *spec.mutable_settings() = ToProto(configuration.All());
  for (const JobInput& input : request.inputs) {
    pb::JobSpec::Input& added = *spec.add_inputs();
    added.set_code(input.code->name);
    *added.mutable_settings() = ToProto(input.settings);
  }
  spec.set_map_memory_mb(TaskMemoryMb(keys::kMapMemoryMb, configuration, capacity));
  spec.set_reduce_memory_mb(TaskMemoryMb(keys::kReduceMemoryMb, configuration, capacity));
  spec.set_reduces(static_cast<int32_t>(ChooseReduces(request, plan, capacity.vcores)));

  Rehearsal rehearsal(request, plan, file_systems, side_files);
  rehearsal.TryOutput();
  if (request.code->total_order && spec.reduces() > 1) {
    for (std::string& boundary : rehearsal.ChooseBoundaries()) {
      spec.add_boundaries(std::move(boundary));
    }
  }
  return plan;
}

}  // namespace tusk::mapreduce
