#include "mapreduce/submit/input_files.h"

#include <algorithm>

#include "common/keys/mapreduce.h"
#include "fs/glob.h"
#include "fs/paths.h"
#include "io/text_split.h"

namespace tusk::mapreduce {
namespace {

bool IsHidden(const fs::FileStatus& status) {
  const std::string name = fs::BaseName(status.path);
  return name.starts_with('_') || name.starts_with('.') || name.ends_with("._COPYING_");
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

class Lister {
 public:
  Lister(const Configuration& configuration, std::string_view file_in_folder)
      : file_in_folder_(file_in_folder),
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
      RETURN_IF_ERROR(match.is_directory ? AddFolder({pattern.fs, match.path}, true)
                                         : AddFile(pattern.fs, match));
    }
    return absl::OkStatus();
  }

  std::vector<ListedFile> Finish() { return std::move(files_); }

 private:
  absl::Status AddFolder(const fs::Location& folder, bool was_named) {
    const bool is_read = was_named || recursive_;
    if (!is_read && file_in_folder_.empty()) return Refuse(folder);
    ASSIGN_OR_RETURN(std::vector<fs::FileStatus> entries, folder.fs->List(folder.path));
    std::erase_if(entries, IsHidden);
    if (const fs::FileStatus* data = MapFileData(entries)) return AddFile(folder.fs, *data);
    if (!is_read) return Refuse(folder);
    for (const fs::FileStatus& entry : entries) {
      RETURN_IF_ERROR(entry.is_directory ? AddFolder({folder.fs, entry.path}, false)
                                         : AddFile(folder.fs, entry));
    }
    return absl::OkStatus();
  }

  // A folder that holds anything more than a MapFile does is not taken for one.
  const fs::FileStatus* MapFileData(const std::vector<fs::FileStatus>& entries) const {
    const fs::FileStatus* data = nullptr;
    for (const fs::FileStatus& entry : entries) {
      const std::string name = fs::BaseName(entry.path);
      if (name == file_in_folder_ && !entry.is_directory) {
        data = &entry;
      } else if (name != "index" && name != "bloom") {
        return nullptr;
      }
    }
    return data;
  }

  absl::Status Refuse(const fs::Location& subfolder) const {
    if (ignore_subfolders_) return absl::OkStatus();
    return Error(ErrorKind::kIsDirectory,
                 "the input has a subfolder, {}; to read it too, give -D {}=true", subfolder.Uri(),
                 keys::kRecursiveInput.name());
  }

  absl::Status AddFile(const std::shared_ptr<fs::FileSystem>& fs, const fs::FileStatus& file) {
    if (io::IsIndexFile(file.path)) return absl::OkStatus();
    files_.push_back({{fs, file.path}, file.length, file.block_size});
    return absl::OkStatus();
  }

  const std::string_view file_in_folder_;
  const bool recursive_;
  const bool ignore_subfolders_;
  std::vector<ListedFile> files_;
};

}  // namespace

absl::StatusOr<std::vector<ListedFile>> ListInput(std::string_view paths,
                                                  std::string_view file_in_folder,
                                                  const Configuration& configuration,
                                                  fs::FileSystems& file_systems) {
  Lister lister(configuration, file_in_folder);
  for (const std::string& name : SplitList(paths)) {
    ASSIGN_OR_RETURN(const fs::Location pattern, file_systems.Resolve(name));
    RETURN_IF_ERROR(lister.AddInput(pattern));
  }
  return lister.Finish();
}

}  // namespace tusk::mapreduce
