#include "io/text_split.h"

#include "io/codec/streams.h"

namespace tusk::io {

bool IsSplittable(std::string_view path, std::string_view delimiter) {
  const Codec* const codec = CodecOfPath(path);
  if (codec == nullptr) return true;
  for (size_t size = 1; size < delimiter.size(); ++size) {
    if (delimiter.ends_with(delimiter.substr(0, size))) return false;
  }
  return codec->suffix() == ".bz2";
}

TextSplit::TextSplit(std::string_view path, fs::Reader& file, int64_t start, int64_t length,
                     LineReaderOptions options) {
  const Codec* const codec = CodecOfPath(path);
  if (codec == nullptr) {
    lines_.emplace(file, start, length, std::move(options));
    return;
  }
  if (start == 0 && (length >= file.length() || !IsSplittable(path, options.delimiter))) {
    decompressed_ = Decompressing(*codec, file);
  } else {
    auto blocks = std::make_unique<Bzip2SplitReader>(file, start, length);
    options.split_end = &blocks->split_end();
    options.follows_another_split = start > 0;
    decompressed_ = std::move(blocks);
  }
  options.progress_of = &file;
  lines_.emplace(*decompressed_, 0, INT64_MAX, std::move(options));
}

}  // namespace tusk::io
