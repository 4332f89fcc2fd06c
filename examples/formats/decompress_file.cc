// Decompresses a file with the codec that its suffix names: `decompress_file /logs/day.gz` writes
// /logs/day, on any file system.
#include "fs/file_util.h"
#include "fs/staged_output.h"
#include "io/codec/streams.h"

namespace {

absl::Status Decompress(std::string_view name) {
  ASSIGN_OR_RETURN(const auto configuration, tusk::Configuration::FromEnvironment());
  ASSIGN_OR_RETURN(const auto input, tusk::fs::FileSystems(configuration).Resolve(name));
  const tusk::io::Codec* const codec = tusk::io::CodecOfPath(input.path);
  if (codec == nullptr) {
    return tusk::Error(tusk::ErrorKind::kUnsupported, "{} has no codec's suffix", name);
  }
  // Staged, so that a damaged input leaves no short output.
  const tusk::fs::StagedOutput output(
      {input.fs, input.path.substr(0, input.path.size() - codec->suffix().size())});
  ASSIGN_OR_RETURN(const auto in, input.fs->Open(input.path));
  ASSIGN_OR_RETURN(const auto out, input.fs->Create(output.location().path, {}));
  const absl::Status copied = tusk::fs::Copy(*tusk::io::Decompressing(*codec, *in), *out);
  RETURN_IF_ERROR(tusk::WithContext(copied, "{}", name));
  return output.Commit(/*overwrite=*/false);
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Decompress(argv[1]) : absl::InvalidArgumentError("usage: decompress_file FILE");
  if (!status.ok()) fmt::print(stderr, "{}\n", status);
  return status.ok() ? 0 : 1;
}
