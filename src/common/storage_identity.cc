#include "common/storage_identity.h"

#include <algorithm>
#include <map>
#include <vector>

#include "common/crc.h"
#include "common/text.h"

namespace tusk {
namespace {

constexpr std::string_view kFileName = "identity";
constexpr std::string_view kFirstLine = "tusk-storage 1\n";

std::string Encode(const StorageIdentity& identity) {
  const std::string body =
      fmt::format("{}role={}\ncluster={}\npool={}\nuuid={}\nstate={}\n", kFirstLine, identity.role,
                  identity.cluster_id, identity.block_pool, identity.uuid,
                  identity.formatting ? "formatting" : "ready");
  return fmt::format("{}crc32c={:08x}\n", body, Crc32c(body));
}

std::optional<StorageIdentity> Decode(std::string_view text) {
  std::map<std::string_view, std::string> fields;
  for (const std::string_view line : Split(text, '\n')) {
    const size_t equals = line.find('=');
    if (equals != std::string_view::npos) fields[line.substr(0, equals)] = line.substr(equals + 1);
  }
  StorageIdentity identity{.role = fields["role"],
                           .cluster_id = fields["cluster"],
                           .block_pool = fields["pool"],
                           .uuid = fields["uuid"],
                           .formatting = fields["state"] == "formatting"};
  if (Encode(identity) != text) return std::nullopt;
  return identity;
}

absl::Status CheckEmpty(Disk& disk, const std::filesystem::path& folder,
                        const std::vector<DirectoryEntry>& entries) {
  if (disk.Exists(folder / "current" / "VERSION")) {
    return Error(ErrorKind::kInvalidArgument,
                 "{} is a storage folder of Apache Hadoop, and was left as it is; give Tusk an "
                 "empty folder and copy the files over with `tusk fs`",
                 folder.native());
  }
  for (const DirectoryEntry& entry : entries) {
    // A fresh mount has the first, and an interrupted format leaves the second.
    if (entry.name == "lost+found" || entry.name == fmt::format("{}.tmp", kFileName)) continue;
    return Error(ErrorKind::kInvalidArgument,
                 "{} holds \"{}\" but no Tusk identity file, and was left as it is; name an empty "
                 "folder instead",
                 folder.native(), entry.name);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::optional<StorageIdentity>> ReadStorageIdentity(
    Disk& disk, const std::filesystem::path& folder, std::string_view role) {
  const auto entries = disk.List(folder);
  if (Is(entries.status(), ErrorKind::kNotFound)) return std::nullopt;
  RETURN_IF_ERROR(entries.status());
  if (std::ranges::count(*entries, kFileName, &DirectoryEntry::name) == 0) {
    RETURN_IF_ERROR(CheckEmpty(disk, folder, *entries));
    return std::nullopt;
  }

  const std::filesystem::path path = folder / kFileName;
  ASSIGN_OR_RETURN(const std::string text, ReadWholeFile(disk, path));
  std::optional<StorageIdentity> identity = Decode(text);
  if (!identity) {
    return Error(ErrorKind::kCorrupt,
                 "{} is damaged, or of a newer version of Tusk; restore it from a backup",
                 path.native());
  }
  if (identity->role != role) {
    return Error(ErrorKind::kInvalidArgument,
                 "{} belongs to a {}, not a {}; give each daemon a folder of its own",
                 folder.native(), identity->role, role);
  }
  return identity;
}

bool HasStorageIdentity(Disk& disk, const std::filesystem::path& folder) {
  return disk.Exists(folder / kFileName);
}

absl::Status WriteStorageIdentity(Disk& disk, const std::filesystem::path& folder,
                                  const StorageIdentity& identity) {
  RETURN_IF_ERROR(disk.MakeDirectories(folder));
  return WriteFileAtomically(disk, folder / kFileName, Encode(identity));
}

absl::Status CheckStorageIdentity(const std::filesystem::path& folder, const StorageIdentity& found,
                                  const StorageIdentity& expected) {
  for (const auto& [what, field] : {std::pair("cluster", &StorageIdentity::cluster_id),
                                    std::pair("block pool", &StorageIdentity::block_pool),
                                    std::pair("node", &StorageIdentity::uuid)}) {
    if (found.*field == expected.*field) continue;
    return Error(ErrorKind::kInvalidArgument,
                 "{} belongs to {} {}, not {}, and was left as it is; check the daemon's folders "
                 "and the NameNode's address",
                 folder.native(), what, found.*field, expected.*field);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::filesystem::path> ParseStorageFolder(std::string_view entry) {
  std::string_view path = entry;
  for (const std::string_view scheme : {"file://", "file:"}) {
    if (path.starts_with(scheme)) path.remove_prefix(scheme.size());
  }
  if (!path.starts_with('/')) {
    return Error(ErrorKind::kInvalidArgument,
                 "\"{}\" cannot be a storage folder; give an absolute path or a file:/// URI",
                 entry);
  }
  const std::filesystem::path normal = std::filesystem::path(path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

}  // namespace tusk
