#include "mapreduce/submit/splits.h"

#include <algorithm>
#include <map>

#include "common/keys/mapreduce.h"
#include "mapreduce/job_spec.h"
#include "mapreduce/submit/input_files.h"

namespace tusk::mapreduce {
namespace {

using Splits = std::vector<pb::InputSplit>;

constexpr double kLastSplitSlack = 1.1;
constexpr size_t kMaxSplits = 500'000;
// When files are combined: what opening one is worth, and the bounds of a split.
constexpr int64_t kOpenCostBytes = 64 * kKiB;
constexpr int64_t kMinCombinedBytes = 4 * kMiB;
constexpr int64_t kMaxCombinedBytes = 128 * kMiB;

pb::InputSplit& AddSplit(Splits& splits, const std::string& uri, int64_t start, int64_t end) {
  if (splits.size() == kMaxSplits) {
    ThrowInvalid("the input has over {} splits; raise {}, or use fewer files", kMaxSplits,
                 keys::kMinSplitSize.name());
  }
  pb::FileRange& range = *splits.emplace_back().add_ranges();
  range.set_uri(uri);
  range.set_start(start);
  range.set_length(end - start);
  return splits.back();
}

// The starts of all the file's splits but the first.
std::vector<int64_t> SplitPoints(const InputCode& code, const ListedFile& listed,
                                 const Configuration& configuration) {
  const int64_t size =
      std::max({int64_t{1}, configuration.Get(keys::kMinSplitSize),
                std::min(configuration.Get(keys::kMaxSplitSize), listed.block_size)});
  InputFile file{.configuration = configuration,
                 .location = listed.location,
                 .uri = listed.location.Uri(),
                 .length = listed.length,
                 .max_record_bytes = kGiB};
  std::vector<int64_t> points;
  if (code.split_points != nullptr) {
    const std::unique_ptr<fs::Reader> reader = OrThrow(file.location.fs->Open(file.location.path));
    file.reader = reader.get();
    OrThrow(WithContext(Catching([&] { points = code.split_points(file, size); }),
                        "cannot split {}", file.uri));
    std::erase_if(points, [&](int64_t point) { return point <= 0 || point >= listed.length; });
    if (std::ranges::adjacent_find(points, std::greater_equal()) != points.end()) {
      ThrowInvalid("SplitPoints must return rising offsets, and did not for {}", file.uri);
    }
  } else if (code.is_splittable != nullptr && code.is_splittable(file)) {
    for (int64_t start = 0; static_cast<double>(listed.length - start) / size > kLastSplitSlack &&
                            points.size() < kMaxSplits;) {
      points.push_back(start += size);
    }
  }
  return points;
}

void AddFile(const InputCode& code, const ListedFile& file, const Configuration& configuration,
             Splits& splits) {
  std::vector<int64_t> ends = SplitPoints(code, file, configuration);
  ends.push_back(file.length);  // Even an empty file has a split.
  const std::vector<fs::BlockLocation> blocks =
      OrThrow(file.location.fs->BlockLocations(file.location.path));
  const std::string uri = file.location.Uri();
  for (int64_t start = 0; const int64_t end : ends) {
    pb::InputSplit& split = AddSplit(splits, uri, start, end);
    const auto after = std::ranges::upper_bound(blocks, start, {}, &fs::BlockLocation::offset);
    if (after != blocks.begin()) {
      split.mutable_hosts()->Assign(after[-1].hosts.begin(), after[-1].hosts.end());
      split.mutable_racks()->Assign(after[-1].racks.begin(), after[-1].racks.end());
    }
    start = end;
  }
}

// Joins splits that lie on one host, but leaves enough of them for the cores.
Splits Combine(Splits pieces, const Configuration& configuration, int64_t cores) {
  const auto cost_of = [](const pb::InputSplit& split) { return LengthOf(split) + kOpenCostBytes; };
  int64_t total = 0;
  for (const pb::InputSplit& piece : pieces) total += cost_of(piece);
  const int64_t target = configuration.IsSet(keys::kMaxSplitSize)
                             ? configuration.Get(keys::kMaxSplitSize)
                             : std::clamp(total / cores + 1, kMinCombinedBytes, kMaxCombinedBytes);
  struct Open {
    size_t index;
    int64_t cost;
  };
  std::map<std::string, Open> by_host;  // The splits that have room.
  Splits splits;
  for (pb::InputSplit& piece : pieces) {
    const int64_t cost = cost_of(piece);
    auto open = by_host.end();
    if (piece.hosts().empty()) open = by_host.find("");
    for (const std::string& host : piece.hosts()) {
      if (open == by_host.end()) open = by_host.find(host);
    }
    if (open != by_host.end()) {
      *splits[open->second.index].add_ranges() = piece.ranges(0);
    } else {
      if (!piece.hosts().empty()) {
        piece.mutable_hosts()->DeleteSubrange(1, piece.hosts_size() - 1);
      }
      open = by_host.emplace(piece.hosts().empty() ? "" : piece.hosts(0), Open{splits.size(), 0})
                 .first;
      splits.push_back(std::move(piece));
    }
    open->second.cost += cost;
    if (open->second.cost >= target) by_host.erase(open);
  }
  return splits;
}

Splits SplitsOf(const JobInput& input, const Configuration& configuration,
                fs::FileSystems& file_systems, int64_t cores) {
  const InputCode& code = input.code->input;
  Splits splits;
  if (code.is_generated) {
    const int64_t wanted = configuration.Get(keys::kGeneratedMaps);
    const int64_t maps = std::min(wanted > 0 ? wanted : cores, std::max<int64_t>(input.count, 1));
    const auto start_of = [&](int64_t map) {
      return input.count / maps * map + std::min(map, input.count % maps);
    };
    for (int64_t map = 0; map < maps; ++map) AddSplit(splits, "", start_of(map), start_of(map + 1));
    return splits;
  }
  for (const ListedFile& file :
       OrThrow(ListInput(input.paths, code.file_in_folder, configuration, file_systems))) {
    AddFile(code, file, configuration, splits);
  }
  if (!configuration.Get(keys::kCombineInputFiles)) return splits;
  return Combine(std::move(splits), configuration, cores);
}

}  // namespace

Splits PlanSplits(const JobRequest& request, fs::FileSystems& file_systems, int64_t cores) {
  Splits splits;
  for (int number = 0; const JobInput& input : request.inputs) {
    const Configuration configuration = OrThrow(request.configuration.With(input.settings));
    for (pb::InputSplit& split :
         SplitsOf(input, configuration, file_systems, std::max<int64_t>(cores, 1))) {
      split.set_input(number);
      splits.push_back(std::move(split));
    }
    ++number;
  }
  std::ranges::stable_sort(splits, std::greater(), LengthOf);
  return splits;
}

}  // namespace tusk::mapreduce
