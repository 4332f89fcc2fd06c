#include "shuffle/output_file.h"

#include <array>

#include "common/bytes.h"
#include "common/crc.h"

namespace tusk::shuffle {
namespace {

// The file ends with the index's length, its CRC32C, and this magic and version.
constexpr std::string_view kMagic = "TUSKMAP1";
constexpr int64_t kFooterBytes = 2 * sizeof(uint32_t) + kMagic.size();

}  // namespace

std::filesystem::path OutputPath(const std::filesystem::path& folder, std::string_view attempt) {
  return folder / fmt::format("{}.out", attempt);
}

absl::Status AppendIndex(File& file, const pb::MapOutputIndex& index) {
  std::string bytes = index.SerializeAsString();
  const uint32_t crc = Crc32c(bytes);
  AppendBigEndian(bytes, static_cast<uint32_t>(bytes.size()));
  AppendBigEndian(bytes, crc);
  bytes += kMagic;
  ASSIGN_OR_RETURN(const int64_t size, file.Size());
  return file.WriteAt(size, bytes);
}

absl::StatusOr<pb::MapOutputIndex> ReadIndex(File& file) {
  const auto damaged = [&] {
    return Error(ErrorKind::kCorrupt, "{} is not whole map output", file.path().native());
  };
  ASSIGN_OR_RETURN(const int64_t size, file.Size());
  if (size < kFooterBytes) return damaged();
  std::array<char, kFooterBytes> footer{};
  RETURN_IF_ERROR(file.ReadExactlyAt(size - kFooterBytes, footer));
  const int64_t length = LoadBigEndian<uint32_t>(footer.data());
  if (!std::string_view(footer.data(), footer.size()).ends_with(kMagic) ||
      length > size - kFooterBytes) {
    return damaged();
  }
  std::string bytes(length, '\0');
  RETURN_IF_ERROR(file.ReadExactlyAt(size - kFooterBytes - length, bytes));
  pb::MapOutputIndex index;
  if (Crc32c(bytes) != LoadBigEndian<uint32_t>(footer.data() + sizeof(uint32_t)) ||
      !index.ParseFromString(bytes)) {
    return damaged();
  }
  return index;
}

}  // namespace tusk::shuffle
