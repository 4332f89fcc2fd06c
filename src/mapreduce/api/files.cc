#include "mapreduce/api/files.h"

#include "common/keys/mapreduce.h"
#include "io/codec/streams.h"
#include "mapreduce/api/failure.h"

namespace tusk {

const io::Codec* OutputFile::codec() const {
  if (!configuration_.Get(keys::kCompressOutput)) return nullptr;
  return OrThrow(io::CodecNamed(configuration_.Get(keys::kOutputCodec)));
}

std::unique_ptr<fs::Writer> OutputFile::Create(std::string_view suffix) const {
  return creator_(name_ + std::string(suffix));
}

std::unique_ptr<fs::Writer> OutputFile::CreateCompressed(std::string_view suffix) const {
  const io::Codec* const chosen = codec();
  if (chosen == nullptr) return Create(suffix);
  return io::Compressing(*chosen, Create(std::string(suffix) + chosen->suffix()));
}

}  // namespace tusk
