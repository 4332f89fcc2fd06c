#include "io/codec/lzo_index.h"

#include <algorithm>

#include "fs/file_util.h"
#include "fs/staged_output.h"
#include "io/codec/lzop_format.h"

namespace tusk::io {
namespace {

constexpr int64_t kLengthBytes = sizeof(uint32_t);
constexpr int64_t kEntryBytes = sizeof(int64_t);

fs::Location IndexOf(const fs::Location& file) {
  return {file.fs, fmt::format("{}{}", file.path, kLzoIndexSuffix)};
}

uint32_t ChecksumFlags(std::string_view header) {
  return LoadBigEndian<uint32_t>(&header[lzop::kMagic.size() + lzop::kFlagsOffset]) &
         lzop::kBlockChecksums;
}

absl::Status Misfit(const fs::Location& file, std::string_view cause) {
  return Error(ErrorKind::kCorrupt,
               "the index {} does not fit its file ({}); rebuild it with `tusk lzo-index {}`",
               IndexOf(file).path, cause, file.Uri());
}

// Checks that the block after the one at `block` starts at `next`, and returns the former's end.
absl::StatusOr<int64_t> CheckStep(const fs::Location& path, LzopBlocks& blocks, int64_t block,
                                  int64_t next) {
  const absl::StatusOr<int64_t> end = blocks.EndOf(block);
  const absl::StatusOr<int64_t> found = end.ok() ? blocks.NextFrom(*end) : end;
  if (Is(found.status(), ErrorKind::kCorrupt)) return Misfit(path, MessageOf(found.status()));
  RETURN_IF_ERROR(found.status());
  if (*found == next) return *end;
  return Misfit(path, fmt::format("the block at byte {} leads to {}, not {}", block, *found, next));
}

// The offset of each block, and then the file's length. Checks their order, the first and the last.
absl::StatusOr<std::vector<int64_t>> LoadIndex(const fs::Location& path, LzopBlocks& blocks,
                                               int64_t file_length) {
  const fs::Location index = IndexOf(path);
  const absl::StatusOr<fs::FileStatus> status = index.fs->Stat(index.path);
  if (Is(status.status(), ErrorKind::kNotFound)) return Misfit(path, "it is missing");
  RETURN_IF_ERROR(status.status());
  // A block takes more room than its entry.
  if (status->length % kEntryBytes != 0 || status->length > file_length) {
    return Misfit(path, fmt::format("it has {} bytes", status->length));
  }
  const absl::StatusOr<std::string> bytes = fs::ReadAll(index);
  if (Is(bytes.status(), ErrorKind::kChecksum)) return Misfit(path, MessageOf(bytes.status()));
  RETURN_IF_ERROR(bytes.status());
  std::vector<int64_t> offsets;
  for (size_t at = 0; at + kEntryBytes <= bytes->size(); at += kEntryBytes) {
    offsets.push_back(LoadBigEndian<int64_t>(bytes->data() + at));
  }
  offsets.push_back(file_length);
  if (std::ranges::adjacent_find(offsets, std::greater_equal()) != offsets.end()) {
    return Misfit(path, "its offsets are out of order, or beyond the file's end");
  }
  ASSIGN_OR_RETURN(const int64_t first, blocks.NextFrom(0));
  if (first != offsets.front()) return Misfit(path, "it does not start at the first block");
  if (offsets.size() > 1) {
    RETURN_IF_ERROR(CheckStep(path, blocks, offsets[offsets.size() - 2], file_length).status());
  }
  return offsets;
}

absl::StatusOr<std::string> BuildIndex(fs::Reader& file) {
  ASSIGN_OR_RETURN(LzopBlocks blocks, LzopBlocks::Open(file));
  std::string index;
  for (int64_t offset = 0;;) {
    ASSIGN_OR_RETURN(const int64_t block, blocks.NextFrom(offset));
    if (block == file.length()) return index;
    AppendBigEndian(index, block);
    ASSIGN_OR_RETURN(offset, blocks.EndOf(block));
  }
}

}  // namespace

bool IsLzoFile(std::string_view path) {
  const Codec* const codec = CodecOfPath(path);
  return codec != nullptr && codec->suffix() == lzop::kSuffix;
}

absl::StatusOr<int64_t> WriteLzoIndex(const fs::Location& file) {
  ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> reader, file.fs->Open(file.path));
  const absl::StatusOr<std::string> index = BuildIndex(*reader);
  RETURN_IF_ERROR(WithContext(index.status(), "cannot index {}", file.path));
  const fs::StagedOutput staged(IndexOf(file));
  RETURN_IF_ERROR(fs::WriteAll(staged.location(), *index));
  RETURN_IF_ERROR(staged.Commit(/*overwrite=*/true));
  return std::ssize(*index) / kEntryBytes;
}

absl::StatusOr<bool> HasLzoIndex(const fs::Location& file) {
  ASSIGN_OR_RETURN(const bool exists, fs::Exists(IndexOf(file)));
  if (!exists) return false;
  ASSIGN_OR_RETURN(const std::unique_ptr<fs::Reader> reader, file.fs->Open(file.path));
  absl::StatusOr<LzopBlocks> blocks = LzopBlocks::Open(*reader);
  const absl::Status loaded =
      blocks.ok() ? LoadIndex(file, *blocks, reader->length()).status() : blocks.status();
  RETURN_IF_ERROR(WithContext(loaded, "cannot split {}", file.path));
  return true;
}

absl::StatusOr<LzopBlocks> LzopBlocks::Open(fs::Reader& file) {
  LzopBlocks blocks(file);
  if (file.length() == 0) return blocks;
  ASSIGN_OR_RETURN(blocks.header_, blocks.ReadHeader(0));
  // The codec checks the header, and says so if this build has no LZO.
  std::string nothing;
  RETURN_IF_ERROR(CodecOfPath(lzop::kSuffix)
                      ->Decompress(blocks.header_ + std::string(kLengthBytes, '\0'), nothing, 0));
  return blocks;
}

// Keeps what it has from `offset` on, so that reading blocks in order never seeks.
absl::StatusOr<std::string_view> LzopBlocks::Read(int64_t offset, size_t size) {
  if (offset < buffer_offset_ || offset > buffer_offset_ + std::ssize(buffer_)) {
    buffer_.clear();
  } else {
    buffer_.erase(0, offset - buffer_offset_);
  }
  buffer_offset_ = offset;
  const int64_t held = std::ssize(buffer_);
  if (buffer_.size() < size && std::cmp_less_equal(offset + size, file_->length())) {
    if (file_->position() != offset + held) RETURN_IF_ERROR(file_->Seek(offset + held));
    buffer_.resize(size);
    const absl::StatusOr<size_t> got = file_->Read(std::span(buffer_).subspan(held));
    buffer_.resize(held + got.value_or(0));
    RETURN_IF_ERROR(got.status());
  }
  if (buffer_.size() >= size) return std::string_view(buffer_).substr(0, size);
  return Damaged(fmt::format("the lzop data is cut short at byte {}", file_->length()));
}

absl::StatusOr<std::string_view> LzopBlocks::ReadHeader(int64_t offset) {
  ASSIGN_OR_RETURN(const std::string_view magic, Read(offset, lzop::kMagic.size()));
  if (magic != lzop::kMagic) {
    return Damaged(fmt::format("there is no lzop header at byte {}", offset));
  }
  ASSIGN_OR_RETURN(const std::string_view fixed,
                   Read(offset, lzop::kMagic.size() + lzop::kFixedHeaderBytes));
  return Read(offset, fixed.size() + static_cast<uint8_t>(fixed.back()) + sizeof(uint32_t));
}

absl::StatusOr<int64_t> LzopBlocks::NextFrom(int64_t offset) {
  for (bool in_stream = offset > 0; in_stream || offset < file_->length(); in_stream = !in_stream) {
    if (in_stream) {
      ASSIGN_OR_RETURN(const std::string_view length, Read(offset, kLengthBytes));
      if (LoadBigEndian<uint32_t>(length.data()) != 0) break;
      offset += kLengthBytes;
      continue;
    }
    ASSIGN_OR_RETURN(const std::string_view header, ReadHeader(offset));
    // A split knows only the first header.
    if (ChecksumFlags(header) != ChecksumFlags(header_)) {
      return Damaged(
          fmt::format("the stream at byte {} has other checksums than the first, so it must be a "
                      "file of its own",
                      offset));
    }
    offset += std::ssize(header);
  }
  return offset;
}

absl::StatusOr<int64_t> LzopBlocks::EndOf(int64_t block) {
  ASSIGN_OR_RETURN(const std::string_view lengths, Read(block, 2 * kLengthBytes));
  const absl::StatusOr<size_t> body =
      lzop::BlockBodyBytes(ChecksumFlags(header_), LoadBigEndian<uint32_t>(lengths.data()),
                           LoadBigEndian<uint32_t>(&lengths[kLengthBytes]));
  RETURN_IF_ERROR(WithContext(body.status(), "at byte {}", block));
  return block + std::ssize(lengths) + static_cast<int64_t>(*body);
}

LzoSplitReader::LzoSplitReader(const fs::Location& path, fs::Reader& file, int64_t start,
                               int64_t length)
    : path_(path),
      file_(file),
      end_(start + std::min(length, INT64_MAX - start)),
      decompressor_(CodecOfPath(lzop::kSuffix)->TakeDecompressor()) {
  status_ = Begin(start);
}

absl::Status LzoSplitReader::Begin(int64_t start) {
  ASSIGN_OR_RETURN(blocks_, LzopBlocks::Open(file_));
  ASSIGN_OR_RETURN(offsets_, LoadIndex(path_, *blocks_, file_.length()));
  next_ = std::lower_bound(offsets_.begin(), offsets_.end() - 1, start) - offsets_.begin();
  // The split at 0 has the first line, even if it has no block.
  if (start > 0 && offsets_[next_] >= end_) next_ = offsets_.size() - 1;
  unread_ = blocks_->header();
  // Here rather than in Read, where a caller would count the leap as bytes read.
  return blocks_->Read(offsets_[next_], next_ + 1 < offsets_.size() ? kLengthBytes : 0).status();
}

absl::StatusOr<size_t> LzoSplitReader::Read(std::span<char> buffer) {
  std::span<char> room = buffer;
  if (status_.ok()) status_ = Fill(room);
  RETURN_IF_ERROR(status_);
  return buffer.size() - room.size();
}

absl::Status LzoSplitReader::Fill(std::span<char>& room) {
  while (!room.empty()) {
    const bool had_input = !unread_.empty();
    const size_t room_before = room.size();
    RETURN_IF_ERROR(WithContext(decompressor_->Step(unread_, room),
                                "cannot decompress the block at byte {}", block_offset_));
    position_ += static_cast<int64_t>(room_before - room.size());
    if (had_input || room.size() != room_before) continue;
    if (next_ + 1 == offsets_.size()) break;
    RETURN_IF_ERROR(LoadBlock());
  }
  return absl::OkStatus();
}

// Checks the block against the index before any of it is decoded.
absl::Status LzoSplitReader::LoadBlock() {
  block_offset_ = offsets_[next_++];
  if (block_offset_ >= end_) split_end_ = std::min(split_end_, position_);
  // With the next block's first length, which is what CheckStep mostly needs.
  const int64_t wanted = std::min(offsets_[next_] + kLengthBytes, file_.length()) - block_offset_;
  ASSIGN_OR_RETURN(block_,
                   blocks_->Read(block_offset_, std::min<size_t>(wanted, 2 * kMaxPieceBytes)));
  ASSIGN_OR_RETURN(const int64_t end, CheckStep(path_, *blocks_, block_offset_, offsets_[next_]));
  unread_ = std::string_view(block_).substr(0, end - block_offset_);
  return absl::OkStatus();
}

}  // namespace tusk::io
