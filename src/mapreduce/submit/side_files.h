#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "fs/file_system.h"
#include "proto/mapreduce.pb.h"

namespace tusk::mapreduce {

// What -files and -archives give a job's tasks. Thread-safe. It fails by throwing.
class SideFiles {
 public:
  // Checks that they are all there, under different names.
  SideFiles(const Configuration& configuration, fs::FileSystems& file_systems);
  ~SideFiles() { RemoveLocalCopies(); }

  // Makes them reachable from the cluster, and adds them to the plan's resources.
  void Ship(pb::JobPlan& plan);
  // For a task in this process: a new folder that has them. If there are none, the current one.
  std::filesystem::path NewWorkFolder();
  void RemoveLocalCopies();

 private:
  struct Entry {
    fs::Location location;
    fs::FileStatus status;
    bool is_archive = false;

    bool is_local() const { return location.fs->uri() == "file://"; }
  };

  void Add(const std::string& given, bool is_archive);
  pb::LocalResource ResourceOf(const Entry& entry);
  std::filesystem::path LocalCopyOf(const Entry& entry);
  std::filesystem::path NewScratchPath();

  fs::FileSystems& file_systems_;
  std::map<std::string, Entry> entries_;  // By their names in a task's folder.

  std::recursive_mutex mutex_;
  std::optional<std::filesystem::path> scratch_;
  int scratch_paths_ = 0;
  std::map<std::string, std::filesystem::path> local_copies_;
};

// Where the submitting process keeps its temporary files.
std::filesystem::path ScratchFolder();

}  // namespace tusk::mapreduce
