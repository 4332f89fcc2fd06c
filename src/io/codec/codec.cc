#include "io/codec/codec.h"

#include <algorithm>
#include <deque>

#include <absl/strings/match.h>

#include "common/text.h"
#include "io/codec/builtin.h"

namespace tusk::io {
namespace {

constexpr size_t kMaxIdleContexts = 16;

struct Registry {
  Registry() {
    for (const auto make : {DeflateSpec, GzipSpec, Bzip2Spec, ZstdSpec, SnappySpec, Lz4Spec}) {
      codecs.emplace_front(make());
    }
#ifdef TUSK_WITH_LZO
    codecs.emplace_front(LzopSpec());
    codecs.emplace_front(LzoSpec());
#else
    for (const auto& [name, suffix] : {std::pair("Lzop", ".lzo"), {"Lzo", ".lzo_deflate"}}) {
      codecs.emplace_front(Codec::Spec{fmt::format("com.hadoop.compression.lzo.{}Codec", name),
                                       suffix, std::make_unique<MissingLzo>,
                                       std::make_unique<MissingLzo>});
    }
#endif
  }

  // Keeps LZO files from being read as plain text.
  struct MissingLzo final : Compressor, Decompressor {
    static absl::Status Refuse() {
      return Error(ErrorKind::kUnsupported, "this build has no LZO; build with -DTUSK_WITH_LZO=ON");
    }
    absl::Status Write(std::string_view /*data*/, std::string& /*out*/) override {
      return Refuse();
    }
    absl::Status Finish(std::string& /*out*/) override { return Refuse(); }
    absl::Status Step(std::string_view& /*in*/, std::span<char>& /*out*/) override {
      return Refuse();
    }
    bool IsBetweenStreams() const override { return true; }
  };

  template <typename Matches>
  const Codec* Find(Matches matches) {
    const std::lock_guard lock(mutex);
    const auto found = std::ranges::find_if(codecs, matches);
    return found == codecs.end() ? nullptr : &*found;
  }

  std::mutex mutex;
  std::deque<Codec> codecs;  // The newest first.
};

Registry& Codecs() {
  static auto* const registry = new Registry;
  return *registry;
}

template <typename Context>
std::unique_ptr<Context> Take(std::mutex& mutex, std::vector<std::unique_ptr<Context>>& idle,
                              const std::function<std::unique_ptr<Context>()>& make) {
  std::unique_lock lock(mutex);
  if (idle.empty()) {
    lock.unlock();
    return make();
  }
  std::unique_ptr<Context> context = std::move(idle.back());
  idle.pop_back();
  return context;
}

}  // namespace

std::unique_ptr<Compressor> Codec::TakeCompressor() const {
  return Take(mutex_, compressors_, spec_.make_compressor);
}

std::unique_ptr<Decompressor> Codec::TakeDecompressor() const {
  return Take(mutex_, decompressors_, spec_.make_decompressor);
}

void Codec::GiveBack(std::unique_ptr<Compressor> compressor) const {
  const std::lock_guard lock(mutex_);
  if (compressors_.size() < kMaxIdleContexts) compressors_.push_back(std::move(compressor));
}

void Codec::GiveBack(std::unique_ptr<Decompressor> decompressor) const {
  const std::lock_guard lock(mutex_);
  if (decompressors_.size() < kMaxIdleContexts) decompressors_.push_back(std::move(decompressor));
}

absl::Status Codec::Compress(std::string_view data, std::string& out) const {
  std::unique_ptr<Compressor> compressor = TakeCompressor();
  RETURN_IF_ERROR(compressor->Write(data, out));
  RETURN_IF_ERROR(compressor->Finish(out));
  GiveBack(std::move(compressor));
  return absl::OkStatus();
}

absl::Status Codec::Decompress(std::string_view data, std::string& out, size_t limit) const {
  std::unique_ptr<Decompressor> decompressor = TakeDecompressor();
  size_t filled = 0;
  while (!data.empty() || !decompressor->IsBetweenStreams()) {
    if (filled == out.size()) {
      // At most one byte past the limit, which shows that the limit is passed.
      out.resize(std::min(limit, std::max({2 * filled, 4 * data.size(), size_t{255}})) + 1);
    }
    std::span<char> room = std::span(out).subspan(filled);
    const std::pair before(data.size(), room.size());
    RETURN_IF_ERROR(decompressor->Step(data, room));
    filled = out.size() - room.size();
    if (filled > limit) return Damaged(fmt::format("it expands to over {} bytes", limit));
    if (before == std::pair(data.size(), room.size()) && !decompressor->IsBetweenStreams()) {
      return Damaged("the compressed data is cut short");
    }
  }
  out.resize(filled);
  GiveBack(std::move(decompressor));
  return absl::OkStatus();
}

const Codec& RegisterCodec(Codec::Spec spec) {
  const std::lock_guard lock(Codecs().mutex);
  return Codecs().codecs.emplace_front(std::move(spec));
}

absl::StatusOr<const Codec*> CodecNamed(std::string_view name) {
  const auto equals = [](std::string_view a, std::string_view b) {
    return absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b));
  };
  // Hadoop has a second name for its default codec.
  for (const std::string_view alias :
       {"org.apache.hadoop.io.compress.DeflateCodec", "DeflateCodec", "deflate"}) {
    if (equals(name, alias)) name = "DefaultCodec";
  }
  const Codec* const found = Codecs().Find([&](const Codec& codec) {
    const std::string_view last = Split(codec.class_name(), '.').back();
    return codec.class_name() == name || equals(last, name) ||
           equals(last, fmt::format("{}Codec", name));
  });
  if (found != nullptr) return found;
  return Error(
      ErrorKind::kUnsupported,
      "there is no codec {}; use deflate, gzip, bzip2, snappy, lz4, zstandard, lzop or lzo", name);
}

const Codec* CodecOfPath(std::string_view path) {
  return Codecs().Find([&](const Codec& codec) {
    return !codec.suffix().empty() && absl::EndsWithIgnoreCase(ToAbsl(path), codec.suffix());
  });
}

}  // namespace tusk::io
