// For libraries that compress only whole blocks, which a frame of lengths makes into a stream.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/bytes.h"
#include "io/codec/builtin.h"

namespace tusk::io {

// The most that one piece may hold, compressed or not. It bounds what a length field can allocate.
inline constexpr size_t kMaxPieceBytes = 64 * kMiB;

// Cuts its input into blocks of one size.
class BlockCompressor : public Compressor {
 public:
  explicit BlockCompressor(size_t block_bytes) : block_bytes_(block_bytes) {}

  absl::Status Write(std::string_view data, std::string& out) final;
  absl::Status Finish(std::string& out) final;

 private:
  // Each appends to `out`. A block is not empty.
  virtual void WriteBlock(std::string_view block, bool is_first, std::string& out) = 0;
  virtual void WriteEnd(bool is_empty, std::string& out) = 0;

  const size_t block_bytes_;
  std::string pending_;
  bool is_empty_ = true;
};

// Gathers the fields that a format asks for, one by one, and hands out what they decode to.
class BlockDecompressor : public Decompressor {
 public:
  explicit BlockDecompressor(size_t first_field_bytes) : wanted_(first_field_bytes) {}

  absl::Status Step(std::string_view& in, std::span<char>& out) override;
  bool IsBetweenStreams() const override { return field_.empty() && ready_.empty() && MayEnd(); }

 protected:
  // For OnField: room for decoded bytes, which go out once they are given to Deliver. It is the
  // caller's own buffer if they fit there.
  char* Room(size_t size);
  void Deliver(size_t size) { ready_ = {room_, size}; }

 private:
  // Returns the size of the next field, which is above 0.
  virtual absl::StatusOr<size_t> OnField(std::string_view field) = 0;
  virtual bool MayEnd() const = 0;

  size_t wanted_;
  std::string field_;
  std::span<char> out_;  // Of the current Step.
  std::string decoded_;
  char* room_ = nullptr;  // The start of one of those two.
  std::string_view ready_;
};

// A library, for Hadoop's framing: each block is its length, and then pieces, each behind its own.
struct RawFormat {
  size_t block_bytes;  // The most that Hadoop's reader takes with its default buffer.
  // `to` has room for a quarter more, and 128 bytes. Returns the size.
  size_t (*compress)(std::string_view block, std::span<char> to);
  // Returns the size, or nothing if the piece is malformed or does not fit.
  std::optional<size_t> (*decompress)(std::string_view piece, std::span<char> to);
};
Codec::Spec FramedSpec(std::string class_name, std::string suffix, const RawFormat& format);

inline size_t CompressedBound(size_t size) { return size + size / 4 + 128; }

}  // namespace tusk::io
