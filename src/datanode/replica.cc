#include "datanode/replica.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "common/bytes.h"
#include "common/crc.h"
#include "common/text.h"
#include "datanode/volume.h"

namespace tusk::datanode {
namespace {

using transfer::ChunkChecksum;

constexpr std::string_view kMagic = "TKCS";
constexpr uint16_t kFormatVersion = 1;
constexpr int64_t kHeaderBytes = 24;
constexpr int64_t kAnchorBytes = 12;
constexpr int64_t kSumsOffset = kHeaderBytes + kAnchorBytes;
constexpr int64_t kPieceBytes = kMiB;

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

// The longest prefix that the CRCs of the chunks vouch for.
absl::StatusOr<int64_t> SummedLength(const ReplicaFiles& files, int64_t data_size) {
  const ChunkChecksum& checksum = files.checksum;
  ASSIGN_OR_RETURN(const int64_t sums_size, files.sums->Size());
  const int64_t length =
      std::clamp<int64_t>((sums_size - kSumsOffset) / 4 * checksum.chunk_bytes(), 0, data_size);
  std::string piece;
  std::string piece_sums;
  for (int64_t offset = 0; offset < length; offset += std::ssize(piece)) {
    piece.resize(std::min(checksum.RoundUp(kPieceBytes), length - offset));
    piece_sums.resize(checksum.SumBytes(std::ssize(piece)));
    RETURN_IF_ERROR(files.data->ReadExactlyAt(offset, piece));
    RETURN_IF_ERROR(files.ReadSums(offset, piece_sums));
    const size_t intact = checksum.VerifiedPrefix(piece, piece_sums.data());
    if (intact == piece.size()) continue;
    const auto sum = LoadBigEndian<uint32_t>(&piece_sums[checksum.SumBytes(intact)]);
    return offset + intact +
           LongestPrefixWithSum(checksum, piece.substr(intact, checksum.chunk_bytes()), sum);
  }
  return length;
}

absl::StatusOr<Prefix> ComputePrefix(const ReplicaFiles& files, int64_t length) {
  const int64_t start = files.checksum.RoundDown(length);
  std::string chunk(length - start, '\0');
  RETURN_IF_ERROR(files.data->ReadExactlyAt(start, chunk));
  return Prefix{length, files.checksum.Extend(0, chunk)};
}

bool EndsInShortChunk(const ChunkChecksum& checksum, int64_t length) {
  return checksum.type() != pb::CHECKSUM_NULL && length != checksum.RoundDown(length);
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

bool Supersedes(const Replica& a, const Replica& b) {
  return std::tuple(a.generation_stamp, a.finalized(), a.length) >
         std::tuple(b.generation_stamp, b.finalized(), b.length);
}

absl::StatusOr<ReplicaFiles> ReplicaFiles::Create(const Replica& replica,
                                                  const ChunkChecksum& checksum) {
  Volume& volume = *replica.volume;
  RETURN_IF_ERROR(volume.MakeFolderFor(replica));
  ReplicaFiles files{.checksum = checksum};
  ASSIGN_OR_RETURN(files.sums, volume.disk().Open(volume.SumsPath(replica), OpenMode::kOverwrite));
  std::string start = EncodeHeader(replica.block_id, checksum.type(), checksum.chunk_bytes());
  start.resize(kSumsOffset);
  RETURN_IF_ERROR(files.sums->WriteAt(0, start));
  ASSIGN_OR_RETURN(files.data, volume.disk().Open(volume.DataPath(replica), OpenMode::kOverwrite));
  return files;
}

absl::StatusOr<ReplicaFiles> ReplicaFiles::Open(const Replica& replica, OpenMode mode) {
  const Volume& volume = *replica.volume;
  ReplicaFiles files;
  ASSIGN_OR_RETURN(files.sums, volume.disk().Open(volume.SumsPath(replica), mode));
  ASSIGN_OR_RETURN(files.checksum, ReadHeader(*files.sums, replica.block_id));
  ASSIGN_OR_RETURN(files.data, volume.disk().Open(volume.DataPath(replica), mode));
  return files;
}

absl::Status ReplicaFiles::ReadSums(int64_t offset, std::span<char> buffer) const {
  return sums->ReadExactlyAt(kSumsOffset + checksum.SumBytes(offset), buffer);
}

absl::Status ReplicaFiles::WriteSums(int64_t offset, std::string_view bytes) const {
  return sums->WriteAt(kSumsOffset + checksum.SumBytes(offset), bytes);
}

absl::Status ReplicaFiles::WriteAnchor(Prefix prefix) const {
  std::string anchor;
  AppendBigEndian(anchor, prefix.length);
  AppendBigEndian(anchor, prefix.last_sum);
  return sums->WriteAt(kHeaderBytes, anchor);
}

absl::Status ReplicaFiles::CutTo(Prefix prefix) const {
  RETURN_IF_ERROR(data->Truncate(prefix.length));
  RETURN_IF_ERROR(sums->Truncate(kSumsOffset + checksum.SumBytes(prefix.length)));
  if (!EndsInShortChunk(checksum, prefix.length)) return absl::OkStatus();
  std::string sum;
  AppendBigEndian(sum, prefix.last_sum);
  return WriteSums(checksum.RoundDown(prefix.length), sum);
}

absl::Status ReplicaFiles::Sync() const {
  // With both files under way, one commit of the file system's journal covers the two.
  sums->StartWriteback(0, 0);
  RETURN_IF_ERROR(data->Sync());
  return sums->Sync();
}

absl::StatusOr<Prefix> ReplicaFiles::UntornPrefix() const {
  ASSIGN_OR_RETURN(const int64_t data_size, data->Size());
  if (checksum.type() == pb::CHECKSUM_NULL) return Prefix{.length = data_size};
  ASSIGN_OR_RETURN(const int64_t summed, SummedLength(*this, data_size));

  std::array<char, kAnchorBytes> anchor{};
  RETURN_IF_ERROR(sums->ReadAt(kHeaderBytes, anchor).status());
  const int64_t durable = std::min(LoadBigEndian<int64_t>(anchor.data()), data_size);
  // No crash tears these bytes, so a mismatch among them is damage, for verification to find.
  if (durable > summed) return Prefix{durable, LoadBigEndian<uint32_t>(&anchor[8])};
  return ComputePrefix(*this, summed);
}

absl::StatusOr<OpenReplica> OpenReplica::Open(const Replica& replica, OpenMode mode) {
  OpenReplica open{.replica = replica};
  ASSIGN_OR_RETURN(open.files, ReplicaFiles::Open(replica, mode));
  // An append may overwrite it while this is being read.
  if (replica.finalized() && EndsInShortChunk(open.files.checksum, replica.length)) {
    std::array<char, 4> sum{};
    RETURN_IF_ERROR(open.files.ReadSums(open.files.checksum.RoundDown(replica.length), sum));
    open.replica.EndAt({replica.length, LoadBigEndian<uint32_t>(sum.data())});
  }
  return open;
}

absl::Status OpenReplica::ReadSums(int64_t offset, int64_t size, std::span<char> sums) const {
  if (sums.empty()) return absl::OkStatus();
  if (!EndsInShortChunk(files.checksum, offset + size)) return files.ReadSums(offset, sums);
  StoreBigEndian(sums.last(4).data(), replica.last_sum);
  return files.ReadSums(offset, sums.first(sums.size() - 4));
}

absl::StatusOr<transfer::Packet> OpenReplica::ReadVerified(int64_t offset, int64_t size,
                                                           transfer::PacketBuffer& buffer) const {
  size = std::min(files.checksum.RoundUp(size), replica.length - offset);
  const std::span<char> bytes = buffer.Take(size + files.checksum.SumBytes(size));
  RETURN_IF_ERROR(files.data->ReadExactlyAt(offset, bytes.first(size)));
  RETURN_IF_ERROR(ReadSums(offset, size, bytes.subspan(size)));
  const std::string_view view(bytes.data(), bytes.size());
  const transfer::Packet packet{
      .offset = offset, .sums = view.substr(size), .data = view.substr(0, size)};
  const size_t intact = files.checksum.VerifiedPrefix(packet.data, packet.sums.data());
  if (intact == packet.data.size()) return packet;
  return Error(ErrorKind::kChecksum, "{} fails its checksum at byte {}",
               files.data->path().native(), offset + intact);
}

absl::Status OpenReplica::VerifyFrom(int64_t offset) const {
  transfer::PacketBuffer buffer;
  while (offset < replica.length) {
    ASSIGN_OR_RETURN(const transfer::Packet piece, ReadVerified(offset, kPieceBytes, buffer));
    offset += std::ssize(piece.data);
  }
  return absl::OkStatus();
}

absl::StatusOr<Prefix> OpenReplica::PrefixOf(int64_t length) const {
  if (!EndsInShortChunk(files.checksum, length)) return Prefix{.length = length};
  transfer::PacketBuffer buffer;
  ASSIGN_OR_RETURN(const transfer::Packet chunk,
                   ReadVerified(files.checksum.RoundDown(length), 1, buffer));
  return Prefix{length, files.checksum.Extend(0, chunk.data.substr(0, length - chunk.offset))};
}

}  // namespace tusk::datanode
