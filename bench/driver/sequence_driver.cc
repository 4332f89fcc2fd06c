// Writes and reads local SequenceFiles, as SequenceDriver.java does with Hadoop's classes. Record N
// is the LongWritable N and a Text cut from the file that the argument names. Each line of standard
// input is "VERB PATH CODEC RECORDS VALUE_BYTES", and gets a number in answer.
//
//   write   in blocks, unless CODEC is "none"; the count of records
//   read    the sum of the keys, and of each value's length and last byte
//   digest  the CRC32 of the values, plus that sum
#include <iostream>

#include "common/crc.h"
#include "fs/file_util.h"
#include "io/sequence_file/reader.h"
#include "io/sequence_file/writer.h"
#include "io/writable/scalars.h"

namespace tusk::io {
namespace {

absl::StatusOr<int64_t> Write(const fs::Location& file, const std::string& codec, int64_t records,
                              size_t value_bytes, std::string_view text) {
  SequenceWriteOptions options;
  options.header.key_class = LongWritable::kClassName;
  options.header.value_class = Text::kClassName;
  if (codec != "none") {
    options.header.compression = SequenceCompression::kBlock;
    ASSIGN_OR_RETURN(options.header.codec, CodecNamed(codec));
  }
  ASSIGN_OR_RETURN(auto writer, SequenceWriter::Create(file, options));
  size_t offset = 0;
  for (int64_t number = 0; number < records; ++number, offset += value_bytes) {
    if (offset + value_bytes > text.size()) offset = 0;
    RETURN_IF_ERROR(writer.Append(LongWritable{number}, Text{text.substr(offset, value_bytes)}));
  }
  RETURN_IF_ERROR(writer.Close());
  return records;
}

absl::StatusOr<int64_t> Read(const fs::Location& file, bool digest) {
  ASSIGN_OR_RETURN(const auto in, file.fs->Open(file.path));
  ASSIGN_OR_RETURN(auto reader, SequenceReader::Open(*in, file.path));
  int64_t sum = 0;
  uint32_t crc = 0;
  while (true) {
    ASSIGN_OR_RETURN(const bool more, reader.Next());
    if (!more) return sum + crc;
    ASSIGN_OR_RETURN(const auto key, Deserialize<LongWritable>(reader.key()));
    ASSIGN_OR_RETURN(const auto text, Deserialize<Text>(reader.value()));
    sum += key.value + std::ssize(text.value) + text.value.back();
    if (digest) crc = Crc32(text.value, crc);
  }
}

absl::Status Serve(std::string_view text_path) {
  fs::FileSystems file_systems{Configuration()};
  ASSIGN_OR_RETURN(const fs::Location text_file, file_systems.Resolve(text_path));
  ASSIGN_OR_RETURN(const std::string text, fs::ReadAll(text_file));
  std::string verb;
  std::string path;
  std::string codec;
  for (int64_t records = 0, bytes = 0; std::cin >> verb >> path >> codec >> records >> bytes;) {
    ASSIGN_OR_RETURN(const fs::Location file, file_systems.Resolve(path));
    ASSIGN_OR_RETURN(const int64_t answer, verb == "write"
                                               ? Write(file, codec, records, bytes, text)
                                               : Read(file, verb == "digest"));
    std::cout << answer << '\n' << std::flush;
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tusk::io

int main(int argc, char** argv) {
  TUSK_CHECK(argc == 2);
  const absl::Status status = tusk::io::Serve(argv[1]);
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
