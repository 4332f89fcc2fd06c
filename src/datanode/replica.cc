#include "datanode/replica.h"

#include <algorithm>
#include <vector>

#include "common/bytes.h"
#include "common/crc.h"
#include "common/text.h"
#include "datanode/volume.h"
#include "transfer/protocol.h"

namespace tusk::datanode {
namespace {

using transfer::ChunkChecksum;

constexpr std::string_view kMagic = "TKCS";
constexpr uint16_t kFormatVersion = 1;
constexpr int64_t kHeaderBytes = 24;

std::string EncodeHeader(int64_t block_id, uint16_t type, uint32_t chunk_bytes) {
  std::string header(kMagic);
  AppendBigEndian(header, kFormatVersion);
  AppendBigEndian(header, type);
  AppendBigEndian(header, chunk_bytes);
  AppendBigEndian(header, block_id);
  AppendBigEndian(header, Crc32c(header));
  return header;
}

absl::StatusOr<ChunkChecksum> ReadHeader(File& file, int64_t block_id) {
  std::string header(kHeaderBytes, '\0');
  RETURN_IF_ERROR(file.ReadAt(0, header).status());
  const auto type = LoadBigEndian<uint16_t>(&header[6]);
  const auto chunk_bytes = LoadBigEndian<uint32_t>(&header[8]);
  if (header != EncodeHeader(block_id, type, chunk_bytes) || !pb::ChecksumType_IsValid(type)) {
    return Error(ErrorKind::kCorrupt, "the header of {} is damaged", file.path().native());
  }
  return ChunkChecksum::FromSpec(
      ChunkChecksum(static_cast<pb::ChecksumType>(type), chunk_bytes).ToSpec());
}

// A crash between writing data and its checksum leaves a CRC of only the start of a chunk.
size_t LongestPrefixWithSum(const ChunkChecksum& checksum, std::string_view chunk, uint32_t sum) {
  size_t longest = 0;
  uint32_t crc = 0;
  for (size_t i = 0; i < chunk.size(); ++i) {
    crc = checksum.Extend(crc, chunk.substr(i, 1));
    if (crc == sum) longest = i + 1;
  }
  return longest;
}

}  // namespace

std::string SumsFileName(const Replica& replica) {
  return fmt::format("{}_{}{}.meta", transfer::BlockName(replica.block_id),
                     replica.generation_stamp, replica.finalized() ? "" : ".rbw");
}

std::optional<Replica> ParseSumsFileName(std::string_view name) {
  const std::vector<std::string_view> parts = Split(name.substr(0, name.find('.')), '_');
  if (parts.size() != 3) return std::nullopt;
  const Replica replica{
      .block_id = ParseInt(parts[1]).value_or(0),
      .generation_stamp = ParseInt(parts[2]).value_or(0),
      .state = name.ends_with(".rbw.meta") ? ReplicaState::kInterrupted : ReplicaState::kFinalized};
  if (SumsFileName(replica) != name) return std::nullopt;
  return replica;
}

absl::StatusOr<ReplicaFiles> ReplicaFiles::Create(const Replica& replica,
                                                  const ChunkChecksum& checksum) {
  Volume& volume = *replica.volume;
  RETURN_IF_ERROR(volume.MakeFolderFor(replica));
  ReplicaFiles files{.checksum = checksum};
  ASSIGN_OR_RETURN(files.sums, volume.disk().Open(volume.SumsPath(replica), OpenMode::kOverwrite));
  RETURN_IF_ERROR(files.sums->WriteAt(
      0, EncodeHeader(replica.block_id, checksum.type(), checksum.chunk_bytes())));
  ASSIGN_OR_RETURN(files.data, volume.disk().Open(volume.DataPath(replica), OpenMode::kOverwrite));
  return files;
}

absl::StatusOr<ReplicaFiles> ReplicaFiles::OpenToRead(const Replica& replica) {
  const Volume& volume = *replica.volume;
  ReplicaFiles files;
  ASSIGN_OR_RETURN(files.sums, volume.disk().Open(volume.SumsPath(replica), OpenMode::kRead));
  ASSIGN_OR_RETURN(files.checksum, ReadHeader(*files.sums, replica.block_id));
  ASSIGN_OR_RETURN(files.data, volume.disk().Open(volume.DataPath(replica), OpenMode::kRead));
  return files;
}

absl::Status ReplicaFiles::ReadSums(int64_t offset, std::span<char> buffer) const {
  return sums->ReadExactlyAt(kHeaderBytes + checksum.SumBytes(offset), buffer);
}

absl::Status ReplicaFiles::WriteSums(int64_t offset, std::string_view bytes) const {
  return sums->WriteAt(kHeaderBytes + checksum.SumBytes(offset), bytes);
}

absl::StatusOr<int64_t> ReplicaFiles::IntactLength() const {
  ASSIGN_OR_RETURN(int64_t length, data->Size());
  if (checksum.type() == pb::CHECKSUM_NULL) return length;
  ASSIGN_OR_RETURN(const int64_t sums_size, sums->Size());
  length = std::min(length, (sums_size - kHeaderBytes) / 4 * checksum.chunk_bytes());

  std::string piece;
  std::string piece_sums;
  for (int64_t offset = 0; offset < length; offset += std::ssize(piece)) {
    piece.resize(std::min(checksum.RoundUp(kMiB), length - offset));
    piece_sums.resize(checksum.SumBytes(std::ssize(piece)));
    RETURN_IF_ERROR(data->ReadExactlyAt(offset, piece));
    RETURN_IF_ERROR(ReadSums(offset, piece_sums));
    const size_t intact = checksum.VerifiedPrefix(piece, piece_sums.data());
    if (intact == piece.size()) continue;
    const auto sum = LoadBigEndian<uint32_t>(&piece_sums[checksum.SumBytes(intact)]);
    return offset + intact +
           LongestPrefixWithSum(checksum, piece.substr(intact, checksum.chunk_bytes()), sum);
  }
  return length;
}

}  // namespace tusk::datanode
