#include "datanode/scan_log.h"

#include <absl/container/flat_hash_map.h>

#include "common/bytes.h"
#include "common/crc.h"

namespace tusk::datanode {
namespace {

constexpr std::string_view kHeader("TKSL\0\1", 6);
constexpr size_t kEntryBytes = 20;

std::string Encode(const ScanLog::Entry& entry) {
  std::string bytes;
  AppendBigEndian(bytes, entry.block_id);
  AppendBigEndian(bytes, entry.verified_millis);
  AppendBigEndian(bytes, Crc32c(bytes));
  return bytes;
}

}  // namespace

std::vector<ScanLog::Entry> ScanLog::Load(const std::vector<int64_t>& block_ids) {
  const std::string file = ReadWholeFile(disk_, path_).value_or("");
  const bool readable = file.starts_with(kHeader);
  absl::flat_hash_map<int64_t, int64_t> times;
  for (size_t at = kHeader.size(); readable && at + kEntryBytes <= file.size(); at += kEntryBytes) {
    const Entry entry{LoadBigEndian<int64_t>(&file[at]), LoadBigEndian<int64_t>(&file[at + 8])};
    if (file.compare(at, kEntryBytes, Encode(entry)) == 0) {
      times[entry.block_id] = entry.verified_millis;
    }
  }
  std::vector<Entry> entries;
  entries.reserve(block_ids.size());
  for (const int64_t block_id : block_ids) entries.push_back({block_id, times[block_id]});

  if (!file.empty() &&
      (!readable || file.size() > kHeader.size() + 2 * kEntryBytes * entries.size())) {
    std::string compacted(kHeader);
    for (const Entry& entry : entries) compacted += Encode(entry);
    WriteFileAtomically(disk_, path_, compacted).IgnoreError();  // The old file still serves.
  }
  return entries;
}

absl::Status ScanLog::Append(const Entry& entry) {
  ASSIGN_OR_RETURN(
      const std::unique_ptr<File> file,
      disk_.Open(path_, disk_.Exists(path_) ? OpenMode::kReadWrite : OpenMode::kCreateNew));
  ASSIGN_OR_RETURN(const size_t size, file->Size());
  if (size < kHeader.size()) return file->WriteAt(0, std::string(kHeader) + Encode(entry));
  // Over any torn entry at the end.
  const size_t end = size - (size - kHeader.size()) % kEntryBytes;
  return file->WriteAt(static_cast<int64_t>(end), Encode(entry));
}

}  // namespace tusk::datanode
