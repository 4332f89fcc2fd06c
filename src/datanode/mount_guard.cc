#include "datanode/mount_guard.h"

#include <algorithm>
#include <sstream>

#include <absl/strings/str_replace.h>

#include "common/crc.h"
#include "common/text.h"

namespace tusk::datanode {
namespace {

using Path = std::filesystem::path;

constexpr std::string_view kListName = "mounts";
constexpr std::string_view kMountTable = "/proc/self/mounts";
constexpr std::string_view kFstab = "/etc/fstab";

std::string EncodeList(const std::set<Path>& mount_points) {
  std::string body = "tusk-mounts 1\n";
  for (const Path& mount_point : mount_points) body += mount_point.native() + "\n";
  return fmt::format("{}crc32c={:08x}\n", body, Crc32c(body));
}

// Without symbolic links or a trailing slash, as the kernel lists it.
Path Resolved(const Path& path) {
  std::error_code error;
  Path resolved = std::filesystem::weakly_canonical(path, error);
  if (error) resolved = path.lexically_normal();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

// The mount points other than / in a file of fstab's format. None if it cannot be read.
std::set<Path> ReadMountPoints(Disk& disk, const Path& table) {
  std::set<Path> mount_points;
  std::istringstream lines(ReadWholeFile(disk, table).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    std::string device;
    std::string folder;
    std::istringstream(line) >> device >> folder;
    if (device.starts_with('#') || !folder.starts_with('/') || folder == "/") continue;
    mount_points.insert(
        absl::StrReplaceAll(folder, {{"\\040", " "}, {"\\011", "\t"}, {"\\134", "\\"}}));
  }
  return mount_points;
}

bool Contains(const Path& folder, const Path& path) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

void MountGuard::Recall(const Volume& volume) {
  const std::string text = ReadWholeFile(volume.disk(), volume.StatePath(kListName)).value_or("");
  std::set<Path> listed;
  for (const std::string_view line : Split(text, '\n')) {
    if (line.starts_with('/')) listed.insert(line);
  }
  if (EncodeList(listed) == text) seen_.merge(listed);
}

void MountGuard::Learn(const Volume& volume) {
  Recall(volume);
  const Path root = Resolved(volume.root());
  for (const Path& mount_point : ReadMountPoints(volume.disk(), kMountTable)) {
    if (Contains(mount_point, root)) seen_.insert(mount_point);
  }
}

absl::Status MountGuard::Save(const Volume& volume) const {
  const Path path = volume.StatePath(kListName);
  const std::string text = EncodeList(seen_);
  if (seen_.empty() || ReadWholeFile(volume.disk(), path).value_or("") == text) {
    return absl::OkStatus();
  }
  return WriteFileAtomically(volume.disk(), path, text);
}

absl::Status MountGuard::CheckMounted(const Volume& volume) const {
  const Path root = Resolved(volume.root());
  const std::set<Path> mounted = ReadMountPoints(volume.disk(), kMountTable);
  const auto check = [&](const std::set<Path>& expected, std::string_view remedy) {
    for (const Path& listed : expected) {
      const Path mount_point = Resolved(listed);
      if (!Contains(mount_point, root) || mounted.contains(mount_point)) continue;
      return Error(ErrorKind::kNotFound,
                   "nothing is mounted on {}, so {} was not formatted; mount the disk, or {}",
                   mount_point.native(), volume.root().native(), remedy);
    }
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(check(ReadMountPoints(volume.disk(), kFstab), "take it out of /etc/fstab"));
  return check(seen_, "stop the DataNode and remove state/mounts from its other folders");
}

}  // namespace tusk::datanode
