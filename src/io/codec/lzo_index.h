// hadoop-lzo's index, which lets a .lzo file be read in parts: FILE.lzo.index holds the offset of
// each block, as a big-endian 64-bit number.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/codec/streams.h"

namespace tusk::io {

inline constexpr std::string_view kLzoIndexSuffix = ".index";

// Whether the path has the suffix of the lzop codec.
bool IsLzoFile(std::string_view path);

// Writes the index of the .lzo `file`, or atomically replaces it, and returns the number of blocks.
// It reads only the blocks' lengths, so it does not find damage within them.
absl::StatusOr<int64_t> WriteLzoIndex(const fs::Location& file);

// Whether the .lzo `file` has an index. One that plainly does not fit the file is kCorrupt.
absl::StatusOr<bool> HasLzoIndex(const fs::Location& file);

// Steps from block to block of a .lzo file, and across streams that are joined end to end.
class LzopBlocks {
 public:
  // `file` must outlive the result, which moves its position.
  static absl::StatusOr<LzopBlocks> Open(fs::Reader& file);

  // The first block at or after `offset`, which is 0 or a block's end; or else the file's length.
  absl::StatusOr<int64_t> NextFrom(int64_t offset);
  absl::StatusOr<int64_t> EndOf(int64_t block);
  // The bytes last until the next call.
  absl::StatusOr<std::string_view> Read(int64_t offset, size_t size);

  // Of the first stream. Empty if the file is.
  const std::string& header() const { return header_; }

 private:
  explicit LzopBlocks(fs::Reader& file) : file_(&file) {}

  absl::StatusOr<std::string_view> ReadHeader(int64_t offset);

  fs::Reader* file_;
  std::string header_;
  std::string buffer_;  // The file's bytes from `buffer_offset_`.
  int64_t buffer_offset_ = 0;
};

// The bytes of an indexed .lzo file from the first block that starts at or after `start`. Each
// block that it passes, and the one after, is checked against the index. So if splits that cover a
// file all succeed, the whole index is right. `file` must outlive it.
class LzoSplitReader final : public SequentialReader {
 public:
  LzoSplitReader(const fs::Location& path, fs::Reader& file, int64_t start, int64_t length);

  absl::StatusOr<size_t> Read(std::span<char> buffer) override;

  // The position of the first byte from a block that starts after the split. It is INT64_MAX until
  // reading gets there.
  const int64_t& split_end() const { return split_end_; }

 private:
  absl::Status Begin(int64_t start);
  absl::Status Fill(std::span<char>& room);
  absl::Status LoadBlock();

  const fs::Location path_;
  fs::Reader& file_;
  const int64_t end_;
  std::optional<LzopBlocks> blocks_;
  std::vector<int64_t> offsets_;  // Of each block, and then of the file's end.
  size_t next_ = 0;               // In `offsets_`.
  std::unique_ptr<Decompressor> decompressor_;
  std::string block_;
  int64_t block_offset_ = 0;
  std::string_view unread_;
  int64_t split_end_ = INT64_MAX;
  absl::Status status_;
};

}  // namespace tusk::io
