#include "mapreduce/submit/splits.h"

#include <algorithm>

#include <absl/strings/match.h>

#include "common/keys/mapreduce.h"
#include "common/text.h"
#include "fs/glob.h"
#include "fs/paths.h"
#include "io/text_split.h"

namespace tusk::mapreduce {
namespace {

constexpr double kLastSplitSlack = 1.1;
constexpr size_t kMaxSplits = 500'000;
constexpr std::string_view kArchiveSuffixes[] = {".xz", ".zip", ".tgz", ".tar.gz"};

bool IsHidden(const fs::FileStatus& status) {
  const std::string name = fs::BaseName(status.path);
  return name.starts_with('_') || name.starts_with('.') || name.ends_with("._COPYING_");
}

bool IsArchive(std::string_view path) {
  return std::ranges::any_of(kArchiveSuffixes, [&](std::string_view suffix) {
    return absl::EndsWithIgnoreCase(ToAbsl(path), ToAbsl(suffix));
  });
}

// Splits at the commas that are neither escaped nor inside a glob's braces.
std::vector<std::string> SplitList(std::string_view list) {
  std::vector<std::string> names(1);
  int depth = 0;
  for (size_t i = 0; i < list.size(); ++i) {
    const char c = list[i];
    depth += c == '{' ? 1 : c == '}' ? -1 : 0;
    if (c == ',' && depth == 0) {
      names.emplace_back();
    } else {
      names.back() += c == '\\' ? list.substr(i++, 2) : list.substr(i, 1);
    }
  }
  return names;
}

class Planner {
 public:
  explicit Planner(const Configuration& configuration)
      : min_size_(configuration.Get(keys::kMinSplitSize)),
        max_size_(configuration.Get(keys::kMaxSplitSize)),
        delimiter_(configuration.Get(keys::kRecordDelimiter)),
        recursive_(configuration.Get(keys::kRecursiveInput)),
        ignore_subfolders_(configuration.Get(keys::kIgnoreInputSubfolders)) {}

  absl::Status AddInput(const fs::Location& pattern) {
    ASSIGN_OR_RETURN(std::vector<fs::FileStatus> matches, fs::Glob(pattern));
    if (matches.empty()) {
      return Error(
          ErrorKind::kNotFound,
          "Input path does not exist: {}; check its name with `tusk fs -ls`{}", pattern.Uri(),
          fs::HasWildcard(pattern.path) ? ", and put \\ before any literal * ? [ or {" : "");
    }
    std::erase_if(matches, IsHidden);
    if (matches.empty()) {
      return Error(ErrorKind::kNotFound,
                   "Input path {} is hidden from jobs, since its name starts with _ or . or it is "
                   "being uploaded; rename it",
                   pattern.Uri());
    }
    for (const fs::FileStatus& match : matches) {
      RETURN_IF_ERROR(match.is_directory ? AddFolder(pattern.fs, match.path)
                                         : AddFile(pattern.fs, match));
    }
    return absl::OkStatus();
  }

  std::vector<pb::InputSplit> Finish() {
    std::ranges::stable_sort(splits_, std::greater(), &pb::InputSplit::length);
    return std::move(splits_);
  }

 private:
  absl::Status AddFolder(const std::shared_ptr<fs::FileSystem>& fs, const std::string& folder) {
    ASSIGN_OR_RETURN(const std::vector<fs::FileStatus> entries, fs->List(folder));
    for (const fs::FileStatus& entry : entries) {
      if (IsHidden(entry)) continue;
      if (!entry.is_directory) {
        RETURN_IF_ERROR(AddFile(fs, entry));
      } else if (recursive_) {
        RETURN_IF_ERROR(AddFolder(fs, entry.path));
      } else if (!ignore_subfolders_) {
        return Error(ErrorKind::kIsDirectory,
                     "the input has a subfolder, {}{}; to read it too, give -D {}=true", fs->uri(),
                     entry.path, keys::kRecursiveInput.name());
      }
    }
    return absl::OkStatus();
  }

  absl::Status AddFile(const std::shared_ptr<fs::FileSystem>& fs, const fs::FileStatus& file) {
    if (io::IsIndexFile(file.path)) return absl::OkStatus();
    const std::string uri = fs->uri() + file.path;
    if (IsArchive(file.path)) {
      return Error(ErrorKind::kUnsupported,
                   "{} is in a format that jobs cannot read; unpack it first", uri);
    }
    ASSIGN_OR_RETURN(const std::vector<fs::BlockLocation> blocks, fs->BlockLocations(file.path));
    ASSIGN_OR_RETURN(const bool is_splittable, io::IsSplittable({fs, file.path}, delimiter_));
    const int64_t size =
        is_splittable ? std::max({int64_t{1}, min_size_, std::min(max_size_, file.block_size)})
                      : INT64_MAX;
    int64_t start = 0;
    do {  // Even an empty file has a split.
      if (splits_.size() == kMaxSplits) {
        return Error(ErrorKind::kInvalidArgument,
                     "the input has over {} splits; raise {}, or use fewer files", kMaxSplits,
                     keys::kMinSplitSize.name());
      }
      const int64_t left = file.length - start;
      pb::InputSplit& split = splits_.emplace_back();
      split.set_uri(uri);
      split.set_start(start);
      split.set_length(static_cast<double>(left) / size > kLastSplitSlack ? size : left);
      const auto after = std::ranges::upper_bound(blocks, start, {}, &fs::BlockLocation::offset);
      if (after != blocks.begin()) {
        split.mutable_hosts()->Assign(after[-1].hosts.begin(), after[-1].hosts.end());
        split.mutable_racks()->Assign(after[-1].racks.begin(), after[-1].racks.end());
      }
      start += split.length();
    } while (start < file.length);
    return absl::OkStatus();
  }

  const int64_t min_size_;
  const int64_t max_size_;
  const std::string delimiter_;
  const bool recursive_;
  const bool ignore_subfolders_;
  std::vector<pb::InputSplit> splits_;
};

}  // namespace

absl::StatusOr<std::vector<pb::InputSplit>> PlanSplits(std::span<const std::string> inputs,
                                                       const Configuration& configuration,
                                                       fs::FileSystems& file_systems) {
  Planner planner(configuration);
  for (const std::string& list : inputs) {
    for (const std::string& name : SplitList(list)) {
      ASSIGN_OR_RETURN(const fs::Location pattern, file_systems.Resolve(name));
      RETURN_IF_ERROR(planner.AddInput(pattern));
    }
  }
  return planner.Finish();
}

}  // namespace tusk::mapreduce
