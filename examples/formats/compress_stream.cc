// Compresses standard input to standard output: `echo Text | compress_stream gzip | gunzip`.
#include <array>
#include <iostream>

#include "common/bytes.h"
#include "io/codec/codec.h"

namespace {

absl::Status Compress(std::string_view codec_name) {
  ASSIGN_OR_RETURN(const tusk::io::Codec* const codec, tusk::io::CodecNamed(codec_name));
  const std::unique_ptr<tusk::io::Compressor> compressor = codec->TakeCompressor();
  std::array<char, 64 * tusk::kKiB> piece;
  std::string compressed;
  while (std::cin.read(piece.data(), piece.size()).gcount() > 0) {
    RETURN_IF_ERROR(
        compressor->Write(std::string_view(piece.data(), std::cin.gcount()), compressed));
    std::cout << compressed;
    compressed.clear();
  }
  if (std::ferror(stdin) != 0) return tusk::ErrnoError("cannot read standard input");
  RETURN_IF_ERROR(compressor->Finish(compressed));
  std::cout << compressed << std::flush;
  return std::cout ? absl::OkStatus() : tusk::ErrnoError("cannot write standard output");
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Compress(argv[1]) : absl::InvalidArgumentError("usage: compress_stream CODEC");
  if (!status.ok()) fmt::print(stderr, "{}\n", status);
  return status.ok() ? 0 : 1;
}
