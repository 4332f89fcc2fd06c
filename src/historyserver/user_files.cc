#include "historyserver/user_files.h"

#include <algorithm>

#include "common/keys/logs.h"
#include "fs/glob.h"
#include "yarn/collected_logs.h"

namespace tusk::historyserver {
namespace {

absl::Status UnlessGone(const absl::Status& status) {
  return Is(status, ErrorKind::kNotFound) ? absl::OkStatus() : status;
}

}  // namespace

absl::Status TrimCollectedLogs(const Configuration& configuration, int64_t now_millis) {
  ASSIGN_OR_RETURN(const fs::Location pattern,
                   fs::FileSystems(configuration)
                       .Resolve(yarn::CollectedLogsFolder(configuration, "*") + "/application_*"));
  ASSIGN_OR_RETURN(std::vector<fs::FileStatus> folders, fs::Glob(pattern));
  std::ranges::sort(folders, std::greater(), &fs::FileStatus::modified_millis);
  const int64_t max_age = ToMillis(configuration.Get(keys::kCollectedLogsMaxAge));
  const int64_t max_bytes = configuration.Get(keys::kCollectedLogsMaxBytes);
  int64_t total = 0;
  absl::Status status;
  for (const fs::FileStatus& folder : folders) {
    bool keep =
        total <= max_bytes && (max_age < 0 || now_millis - folder.modified_millis <= max_age);
    if (keep) {
      const int64_t bytes = pattern.fs->Summarize(folder.path).value_or(fs::Summary()).length;
      // One that could never fit goes alone, and does not take all the older ones with it.
      if (bytes <= max_bytes) total += bytes;
      keep = std::max(bytes, total) <= max_bytes;
    }
    if (!keep) status.Update(UnlessGone(pattern.fs->Delete(folder.path, /*recursive=*/true)));
  }
  return status;
}

absl::Status TrimShippedFiles(const Configuration& configuration, const std::string& homes,
                              int64_t now_millis) {
  ASSIGN_OR_RETURN(const fs::Location pattern,
                   fs::FileSystems(configuration).Resolve(homes + "/*/.tusk/shipped/*"));
  ASSIGN_OR_RETURN(const std::vector<fs::FileStatus> files, fs::Glob(pattern));
  const int64_t oldest = now_millis - ToMillis(configuration.Get(keys::kShippedMaxAge));
  absl::Status status;
  for (const fs::FileStatus& file : files) {
    if (file.is_directory || file.modified_millis >= oldest) continue;
    // A client may have reused it since the listing.
    if (pattern.fs->Stat(file.path).value_or(file).modified_millis >= oldest) continue;
    status.Update(UnlessGone(pattern.fs->Delete(file.path, /*recursive=*/false)));
  }
  return status;
}

}  // namespace tusk::historyserver
