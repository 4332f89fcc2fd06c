// Compressed files, as readers and writers of the bytes that they hold.
#pragma once

#include <cstdint>
#include <memory>

#include "fs/file_system.h"
#include "io/codec/codec.h"

namespace tusk::io {

// Decompressed bytes can be read only in order, and their length is not known beforehand.
class SequentialReader : public fs::Reader {
 public:
  absl::Status Seek(int64_t position) final;
  int64_t position() const final { return position_; }
  int64_t length() const final { return INT64_MAX; }

 protected:
  int64_t position_ = 0;
};

// From the position of `file`, which must outlive the result. A file that is damaged or cut short
// is kCorrupt, with the offset near the fault.
std::unique_ptr<fs::Reader> Decompressing(const Codec& codec, fs::Reader& file);

// Closing it closes `file`. A flush ends one stream and begins another.
std::unique_ptr<fs::Writer> Compressing(const Codec& codec, std::unique_ptr<fs::Writer> file);

// The bytes of a bzip2 file from the first block that starts at or after `start`. `file` must
// outlive it.
class Bzip2SplitReader final : public SequentialReader {
 public:
  Bzip2SplitReader(fs::Reader& file, int64_t start, int64_t length);

  absl::StatusOr<size_t> Read(std::span<char> buffer) override;

  // The position of the first byte from a block that starts after the split. It is INT64_MAX until
  // reading gets there.
  const int64_t& split_end() const { return split_end_; }

 private:
  // A block starts with a 48-bit number, and so does a stream's end. Neither is aligned to a byte.
  struct Marker {
    int64_t bit = -1;  // -1 if there is none.
    bool is_block = false;
  };

  absl::Status NextBlock();
  absl::Status FindFirstBlock();
  absl::Status SkipStreamEnds();
  absl::Status DecodeBlock();
  absl::StatusOr<Marker> FindMarker(int64_t from_bit, int64_t before_bit);
  // Whether the file reaches `offset`. Keeps the bytes before it in `window_`.
  absl::StatusOr<bool> LoadUpTo(int64_t offset);
  std::string StreamOf(int64_t from_bit, int64_t to_bit) const;

  fs::Reader& file_;
  const int64_t start_;
  const int64_t end_;
  const absl::Status seek_status_;
  std::string window_;
  int64_t window_offset_;
  bool has_begun_ = false;
  Marker next_;
  std::string block_;
  std::string_view unread_;
  int64_t split_end_ = INT64_MAX;
};

}  // namespace tusk::io
