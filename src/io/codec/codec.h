// Compression, in the framing of Hadoop's codecs.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/errors.h"

namespace tusk::io {

// Writes one stream after another. Not thread-safe.
class Compressor {
 public:
  virtual ~Compressor() = default;

  // Each appends to `out`. After Finish, the next Write begins a new stream.
  virtual absl::Status Write(std::string_view data, std::string& out) = 0;
  virtual absl::Status Finish(std::string& out) = 0;
};

// Reads any number of streams, end to end, in bounded memory. Not thread-safe.
class Decompressor {
 public:
  virtual ~Decompressor() = default;

  // Drops what it takes from the front of `in`, and what it fills from the front of `out`, which is
  // not empty. It does one or the other unless it needs more input. Bad input is kCorrupt.
  virtual absl::Status Step(std::string_view& in, std::span<char>& out) = 0;
  // Whether the input may end here.
  virtual bool IsBetweenStreams() const = 0;
};

// Thread-safe. It keeps the contexts that it has made, since some cost more to set up than to use.
class Codec {
 public:
  struct Spec {
    std::string class_name;  // As a SequenceFile's header and Hadoop's settings name it.
    std::string suffix;      // With its dot.
    std::function<std::unique_ptr<Compressor>()> make_compressor;
    std::function<std::unique_ptr<Decompressor>()> make_decompressor;
  };

  explicit Codec(Spec spec) : spec_(std::move(spec)) {}

  const std::string& class_name() const { return spec_.class_name; }
  const std::string& suffix() const { return spec_.suffix; }

  // Appends one whole stream to `out`.
  absl::Status Compress(std::string_view data, std::string& out) const;
  // Replaces `out` by what the whole streams in `data` hold. More than `limit` bytes is kCorrupt.
  absl::Status Decompress(std::string_view data, std::string& out, size_t limit) const;

  // A context, idle or new. Give it back only between streams.
  std::unique_ptr<Compressor> TakeCompressor() const;
  std::unique_ptr<Decompressor> TakeDecompressor() const;
  void GiveBack(std::unique_ptr<Compressor> compressor) const;
  void GiveBack(std::unique_ptr<Decompressor> decompressor) const;

 private:
  const Spec spec_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Compressor>> compressors_;
  mutable std::vector<std::unique_ptr<Decompressor>> decompressors_;
};

// These are thread-safe, and their codecs last as long as the process.

// Takes precedence over any earlier codec with that name or suffix.
const Codec& RegisterCodec(Codec::Spec spec);
// By class name, or by its last part in any case, with or without "Codec": "gzip", "GzipCodec".
absl::StatusOr<const Codec*> CodecNamed(std::string_view name);
// By the suffix, in any case. Null if the path has no codec's.
const Codec* CodecOfPath(std::string_view path);

}  // namespace tusk::io
