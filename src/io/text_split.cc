#include "io/text_split.h"

#include "io/codec/lzo_index.h"
#include "io/codec/streams.h"

namespace tusk::io {
namespace {

// Whether the format and the delimiter let a reader start at a block.
bool CanStartAtABlock(const Codec& codec, std::string_view delimiter) {
  for (size_t size = 1; size < delimiter.size(); ++size) {
    if (delimiter.ends_with(delimiter.substr(0, size))) return false;
  }
  return codec.suffix() == ".bz2" || IsLzoFile(codec.suffix());
}

}  // namespace

absl::StatusOr<bool> IsSplittable(const fs::Location& file, std::string_view delimiter) {
  const Codec* const codec = CodecOfPath(file.path);
  if (codec == nullptr) return true;
  if (!CanStartAtABlock(*codec, delimiter)) return false;
  return IsLzoFile(file.path) ? HasLzoIndex(file) : true;
}

bool IsIndexFile(std::string_view path) {
  return path.ends_with(kLzoIndexSuffix) &&
         IsLzoFile(path.substr(0, path.size() - kLzoIndexSuffix.size()));
}

TextSplit::TextSplit(const fs::Location& path, fs::Reader& file, int64_t start, int64_t length,
                     LineReaderOptions options) {
  const Codec* const codec = CodecOfPath(path.path);
  if (codec == nullptr) {
    lines_.emplace(file, start, length, std::move(options));
    return;
  }
  const auto read_blocks = [&](auto blocks) {
    options.split_end = &blocks->split_end();
    options.follows_another_split = start > 0;
    decompressed_ = std::move(blocks);
  };
  if (start == 0 && (length >= file.length() || !CanStartAtABlock(*codec, options.delimiter))) {
    decompressed_ = Decompressing(*codec, file);
  } else if (IsLzoFile(path.path)) {
    read_blocks(std::make_unique<LzoSplitReader>(path, file, start, length));
  } else {
    read_blocks(std::make_unique<Bzip2SplitReader>(file, start, length));
  }
  lines_.emplace(*decompressed_, 0, INT64_MAX, std::move(options));
}

}  // namespace tusk::io
