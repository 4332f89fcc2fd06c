#include "mapreduce/submit/side_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "common/bytes.h"
#include "common/disk.h"
#include "common/keys/side_files.h"
#include "common/system.h"
#include "fs/file_util.h"
#include "fs/paths.h"
#include "mapreduce/api/failure.h"
#include "yarn/archives.h"
#include "yarn/local_resources.h"

namespace tusk::mapreduce {
namespace {

using Path = std::filesystem::path;

// A file this small travels with each task's launch.
constexpr int64_t kMaxInlineBytes = 16 * kKiB;
// One this large is data, which need not be copied to be made executable.
constexpr int64_t kMaxScriptBytes = 16 * kMiB;

}  // namespace

Path ScratchFolder() { return GetEnv("TMPDIR").value_or("/var/tmp"); }

SideFiles::SideFiles(const Configuration& configuration, fs::FileSystems& file_systems)
    : file_systems_(file_systems) {
  for (const ListKey* key : {&keys::kGivenFiles, &keys::kCacheFiles}) {
    for (const std::string& given : configuration.Get(*key)) Add(given, /*is_archive=*/false);
  }
  for (const ListKey* key : {&keys::kGivenArchives, &keys::kCacheArchives}) {
    for (const std::string& given : configuration.Get(*key)) Add(given, /*is_archive=*/true);
  }
}

void SideFiles::Add(const std::string& given, bool is_archive) {
  const size_t hash = given.rfind('#');
  const bool has_name = hash != std::string::npos && given.find('/', hash) == std::string::npos;
  const fs::Location location =
      OrThrow(file_systems_.Resolve(has_name ? given.substr(0, hash) : given));
  const std::string name = has_name ? given.substr(hash + 1) : fs::BaseName(location.path);
  const absl::StatusOr<fs::FileStatus> status = location.fs->Stat(location.path);
  OrThrow(WithContext(status.status(), "cannot ship {}", given));
  if (name.empty() || name == "." || name == ".." || name.starts_with(".tusk-")) {
    ThrowInvalid("'{}' cannot name a side file; put another name after {}#", name, location.Uri());
  }
  const Entry entry{location, *status, is_archive && !status->is_directory};
  if (status->is_directory && !entry.is_local()) {
    ThrowInvalid("{} is a folder that is not local; pack it, and give it to -archives", given);
  }
  const auto [place, is_new] = entries_.emplace(name, entry);
  if (!is_new && place->second.location.Uri() != location.Uri()) {
    ThrowInvalid("{} and {} would both be called '{}'; put #NAME after one",
                 place->second.location.Uri(), location.Uri(), name);
  }
}

Path SideFiles::NewScratchPath() {
  const std::lock_guard lock(mutex_);
  if (!scratch_) {
    std::string name = std::filesystem::absolute(ScratchFolder()) / "tusk-job-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw Failure(ErrnoError("cannot make {}", name));
    scratch_ = name;
  }
  return *scratch_ / std::to_string(scratch_paths_++);
}

void SideFiles::RemoveLocalCopies() {
  const std::lock_guard lock(mutex_);
  if (scratch_) RealDisk().RemoveTree(*scratch_).IgnoreError();
}

pb::LocalResource SideFiles::ResourceOf(const Entry& entry) {
  if (!entry.is_local()) return OrThrow(yarn::FileResource(entry.location));
  if (entry.status.is_directory) {
    const Path archive = NewScratchPath();
    OrThrow(yarn::PackFolder(entry.location.path, archive));
    return OrThrow(yarn::ShipFile(file_systems_, archive));
  }
  if (entry.is_archive || entry.status.length > kMaxInlineBytes) {
    return OrThrow(yarn::ShipFile(file_systems_, entry.location.path));
  }
  return yarn::InlineResource(OrThrow(fs::ReadAll(entry.location)));
}

void SideFiles::Ship(pb::JobPlan& plan) {
  for (const auto& [name, entry] : entries_) {
    pb::LocalResource& resource = (*plan.mutable_resources())[name] = ResourceOf(entry);
    if (entry.is_archive || entry.status.is_directory)
      resource.set_type(pb::LocalResource::ARCHIVE);
  }
}

// As on a node, a file is executable.
Path SideFiles::LocalCopyOf(const Entry& entry) {
  Path path = entry.location.path;
  if (entry.status.is_directory) return path;
  if (!entry.is_local() || (!entry.is_archive && entry.status.length <= kMaxScriptBytes &&
                            access(path.c_str(), X_OK) != 0)) {
    path = NewScratchPath();
    OrThrow(fs::Copy(entry.location, OrThrow(file_systems_.Resolve("file://" + path.native())),
                     {.crc_file = false}));
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  }
  if (!entry.is_archive) return path;
  Path folder = NewScratchPath();
  OrThrow(WithContext(yarn::UnpackArchive(path, folder), "cannot unpack {}", entry.location.Uri()));
  return folder;
}

Path SideFiles::NewWorkFolder() {
  if (entries_.empty()) return std::filesystem::current_path();
  const std::lock_guard lock(mutex_);
  Path folder = NewScratchPath();
  std::filesystem::create_directory(folder);
  for (const auto& [name, entry] : entries_) {
    if (!local_copies_.contains(name)) local_copies_.emplace(name, LocalCopyOf(entry));
    std::filesystem::create_symlink(local_copies_[name], folder / name);
  }
  return folder;
}

}  // namespace tusk::mapreduce
